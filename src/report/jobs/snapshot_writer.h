#pragma once

#include <string>

#include "base/json.h"
#include "iceberg/spec/metadata.h"

namespace lakehand::report {

// Returns who made the snapshot, as in "trino 434, user ann". It is empty if the summary does not tell.
std::string SnapshotWriterText(const iceberg::Snapshot& snapshot);
Json SnapshotWriterJson(const iceberg::Snapshot& snapshot);

}  // namespace lakehand::report
