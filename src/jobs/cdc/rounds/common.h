#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "changes/source.h"
#include "jobs/cdc/rounds/key_range.h"
#include "jobs/executor.h"
#include "jobs/task_memory.h"
#include "merge/order.h"
#include "merge/shuffle.h"
#include "parquet/reader.h"
#include "rows/key_text.h"

// This header holds what the rounds of a merge share. docs/architecture.md follows a change through them.

namespace lakehand::cdc {

// Beside its data columns, a row saved in scratch has kSlotColumn, which is its number in its split.
inline const std::string kSlotColumn = "_hoodie_slot";
// Some saved rows also have kUnchangedColumn, which holds Changes::unchanged.
inline const std::string kUnchangedColumn = "_hoodie_unchanged";

// Where a table gives its rows lasting ids, a new row that replaces a stored one has that row's id in kRowIdColumn.
inline const std::string kRowIdColumn = "_row_id";
inline constexpr std::int64_t kNoRowId = -1;

// Rules hold the settings by which a merge reads change files, makes record keys and orders changes.
struct Rules {
  changes::Source source;
  KeyFormat key;
};
LH_JSON_STRUCT(Rules, source, key)

// An InheritedId is the lasting id that a new row takes over from the stored row of its key.
struct InheritedId {
  merge::RowId row;
  std::int64_t id = 0;
  auto operator<=>(const InheritedId&) const = default;
};

// A RowList refers to `count` items in a blob in scratch, from the one at index `first` on. They are merge::RowId
// values, but InheritedId values in a member that is called `inherited_ids`.
struct RowList {
  std::string blob;
  std::int64_t first = 0;
  std::int64_t count = 0;
  // No item's split lies outside these two.
  std::uint32_t least_split = 0;
  std::uint32_t greatest_split = UINT32_MAX;
};
LH_JSON_STRUCT(RowList, blob, first, count, least_split, greatest_split)

// A StoredFile refers to a file of a table. `dropped` lists the rows to leave out when the file is rewritten.
struct StoredFile {
  std::string path;
  std::int64_t size_bytes = 0;
  std::vector<RowList> dropped;
  Json entry;  // The entry is whatever else the table's format must know in order to read the file.
};
LH_JSON_STRUCT(StoredFile, path, size_bytes, dropped, entry)

// Returns the order of each row (merge/order.h). A missing column counts as null.
Result<ArrayPtr> OrdersOf(const Rules& rules, const BatchPtr& rows);

// Returns the `columns` argument of merge::CompareOrders, for a table with this `schema`.
std::vector<merge::OrderColumn> OrderColumnsOf(const Rules& rules, const SchemaPtr& schema);

}  // namespace lakehand::cdc
