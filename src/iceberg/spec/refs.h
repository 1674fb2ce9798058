#pragma once

#include <string>
#include <string_view>

#include "base/env.h"
#include "iceberg/spec/metadata.h"

namespace lakehand::iceberg {

// A TableVersion is a table's rows at one point, with the schema in which engines read them.
struct TableVersion {
  const Snapshot* snapshot = nullptr;  // The snapshot is null if the table has none. It points into the metadata.
  Schema schema;
  std::string doubt;  // If the REF was a time that may have been meant otherwise, this says why.
};

// Returns the current snapshot, with the current schema.
TableVersion CurrentVersion(const TableMetadata& table);

// Resolves a REF: a snapshot id, the name of a branch or a tag, or a time (base/time_argument.h), in that order, which
// is Spark's. A time means the snapshot that was current then, going by the snapshot log. A branch has the current
// schema, and the others have that of their snapshot if the table keeps it. The result always has a snapshot. Fails
// with kUsage if `ref` names none, and the hint then says what the table has. Errors do not name the table.
Result<TableVersion> ResolveRef(const TableMetadata& table, std::string_view ref, Time now);
// Resolves a REF that a user gave, and warns of any doubt.
Result<TableVersion> ResolveRef(const Env& env, const TableMetadata& table, std::string_view ref);

}  // namespace lakehand::iceberg
