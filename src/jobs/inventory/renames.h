#pragma once

#include <span>

#include "jobs/inventory/inventory.h"
#include "jobs/inventory/outputs.h"

namespace lakehand::inventory {

// Sets `renamed_from` and `renamed_to` wherever a table's UUID has left one name since the `earlier` states, and has
// come to one other.
void MarkRenames(const States& earlier, std::span<InventoriedTable> tables);

}  // namespace lakehand::inventory
