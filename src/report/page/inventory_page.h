#pragma once

#include <string>

#include "jobs/inventory/inventory.h"

namespace lakehand {

// One HTML file that needs nothing else. `findings` come from a request with history.
std::string InventoryPage(const inventory::Request& request, const inventory::Findings& findings, Time now);

}  // namespace lakehand
