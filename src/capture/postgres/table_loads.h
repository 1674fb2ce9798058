#pragma once

#include <functional>
#include <span>
#include <string>

#include "capture/postgres/snapshot.h"
#include "capture/postgres/stream.h"

namespace lakehand::postgres {

// A LoadCommitted is told how the load of a table has ended. Its calls never overlap.
using LoadCommitted = std::function<void(const std::string& name, bool is_loaded)>;

// Discards the files of the named tables, loads them from the snapshot, and commits each as it ends. One whose load
// fails gets a stop. One that the snapshot lacks, or that is not published there, is left as it is.
Status LoadNamedTables(const Env& env, const Settings& settings, const Snapshot& snapshot,
                       std::span<const std::string> sorted_names, capture::Recorder& recorder,
                       const LoadCommitted& committed);

}  // namespace lakehand::postgres
