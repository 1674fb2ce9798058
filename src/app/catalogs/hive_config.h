#pragma once

#include <string>
#include <vector>

#include "app/catalogs/catalog_config.h"
#include "catalog/hive/options.h"

namespace lakehand::cli {

// The keys of a catalog of type `hive`, beside the common ones.
std::vector<std::string> HiveKeys();

// All but the warehouse. Failures are kUsage.
Result<hive::Options> ReadHiveOptions(const Session& session, const CatalogConfig& config);

}  // namespace lakehand::cli
