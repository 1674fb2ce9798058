#pragma once

#include <string>
#include <vector>

#include "app/catalogs/catalog_config.h"
#include "catalog/glue/glue_catalog.h"

namespace lakehand::cli {

// The keys of a catalog of type glue, beside those that every catalog has.
std::vector<std::string> GlueKeys();
// All but the warehouse.
Result<glue::Options> ReadGlueOptions(const CatalogConfig& config);

}  // namespace lakehand::cli
