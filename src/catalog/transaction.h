#pragma once

#include <functional>
#include <optional>

#include "base/env.h"
#include "catalog/commit.h"
#include "iceberg/update/metadata_edit.h"

namespace lakehand::catalog {

// An EditBuilder returns the edit to commit to `table`, or nullopt if there is nothing to do. `table` is null for a
// table that the edit must create. The builder is called again with the table's new state after each lost race, and
// must then check that its work still holds. An error ends the attempts.
using EditBuilder = std::function<Result<std::optional<iceberg::MetadataEdit>>(const LoadedTable* table)>;

// Builds an edit and commits it. This is the one loop through which jobs change a table's metadata. `loaded` is the
// table as the caller read it, or nullopt if the name was free.
//
// If another writer has committed first, it waits a moment, loads the table and builds again, a few times at most. It
// never tries again after an unknown outcome. It deletes the metadata file of each attempt that was rejected, and
// nothing else: the builder's own files may be deleted only if the state is kRejected. The state is kCommitted also if
// there was nothing to do.
CommitResult CommitWithRetry(const Env& env, const TableRef& table, std::optional<LoadedTable> loaded,
                             const EditBuilder& build);

}  // namespace lakehand::catalog
