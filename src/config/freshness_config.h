#pragma once

#include <vector>

#include "config/setting.h"
#include "jobs/inventory/inventory.h"

namespace lakehand::cli {

Result<std::vector<inventory::FreshnessRule>> ReadFreshness(const Setting& setting);

}  // namespace lakehand::cli
