#pragma once

#include <cstdint>

#include "base/env.h"
#include "iceberg/spec/metadata.h"
#include "storage/object_store.h"

namespace lakehand::refs {

// Checks that the snapshot's manifests can be read, and that its data and delete files exist. Returns the number of
// those files. Fails with kNotFound, naming the file, if one is gone.
Result<std::int64_t> CheckSnapshotFiles(const Env& env, ObjectStore& store, const iceberg::TableMetadata& table,
                                        const iceberg::Snapshot& snapshot);

}  // namespace lakehand::refs
