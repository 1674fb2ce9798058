#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "iceberg/spec/schema.h"

namespace lakehand::iceberg {

// A SchemaChange is one way in which a column, or a part of a nested one, differs between two schemas.
struct SchemaChange {
  enum class Kind : std::uint8_t { kAdded, kDropped, kRenamed, kRetyped, kMadeOptional, kMadeRequired, kMoved };

  Kind kind = Kind::kAdded;
  std::int64_t field_id = 0;
  std::string column;  // The column has its dotted name in the later schema or, if it was dropped, in the earlier one.
  // `before` and `after` are the dotted names of a renamed column, and the types of one that was added, dropped or
  // retyped. One that does not apply is empty.
  std::string before;
  std::string after;
};

// Returns the changes from `before` to `after`. Columns are matched by field id, so a rename is one change, and a
// column that was dropped and added again is two. The parts of an added or dropped column are not listed, and the
// columns that count as moved are the fewest that explain the new order.
std::vector<SchemaChange> CompareSchemas(const Schema& before, const Schema& after);

}  // namespace lakehand::iceberg
