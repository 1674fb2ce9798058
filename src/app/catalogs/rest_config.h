#pragma once

#include <memory>
#include <string>
#include <vector>

#include "app/catalogs/catalog_config.h"
#include "catalog/catalog.h"

namespace lakehand::cli {

// Globs of the settings of a catalog of type `rest`.
std::vector<std::string> RestKeys();
Result<std::shared_ptr<Catalog>> OpenRest(Session& session, const CatalogConfig& config);

}  // namespace lakehand::cli
