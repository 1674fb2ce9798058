#pragma once

#include <functional>
#include <optional>

#include "catalog/ownership.h"
#include "iceberg/update/metadata_edit.h"
#include "jobs/job.h"

// `rollback` and `tag` each move one ref of a table, in a commit that adds no snapshot and deletes no file. This file
// has what they share. docs/rollback.md has the rules.

namespace lakehand::refs {

// A Subject is the table whose refs a command changes.
struct Subject {
  catalog::TableRef table;
  catalog::OwnerCheck owner;
  // `is_copy` returns whether `copy` wrote this metadata file, and would keep it up to date. It may be unset.
  std::function<bool(const iceberg::MetadataFile&)> is_copy;
};

// A RefEditor makes its change in `edit`, and returns false if there is none to make. It is called again, with the
// table's new state, after a lost race.
using RefEditor = std::function<Result<bool>(const catalog::LoadedTable& table, iceberg::MetadataEdit& edit)>;

// Loads the table, checks that it may be written, and commits what `editor` does. A dry run stops before the commit.
// Errors name the table.
Status CommitRefs(const jobs::JobEnv& job, const Subject& subject, const RefEditor& editor);

}  // namespace lakehand::refs
