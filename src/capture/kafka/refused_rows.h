#pragma once

#include <cstddef>
#include <map>

#include "changes/captured/file.h"

namespace lakehand::kafka {

// Returns the rows whose key or event time an ingest would refuse, by their index. One such row would hold up its whole
// captured file, and all later ones. Each error is kCorrupt. What a setting can mend later is left to the ingest.
std::map<std::size_t, Error> FindRefusedRows(const changes::CapturedRows& batch, const changes::Source& source);

}  // namespace lakehand::kafka
