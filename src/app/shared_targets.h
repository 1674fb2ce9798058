#pragma once

#include <vector>

#include "app/pipeline_group.h"

namespace lakehand::app {

// Puts an error in place of the pipeline of each table that has another's name in a catalog, or whose folder is
// another's, holds it or lies inside it.
void RefuseSharedTargets(std::vector<GroupTable>& tables);

}  // namespace lakehand::app
