#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "changes/source.h"
#include "hudi/record_key.h"
#include "jobs/executor.h"
#include "jobs/task_memory.h"
#include "merge/key_run.h"
#include "merge/order.h"
#include "parquet/reader.h"

// What the rounds of a merge share. docs/architecture.md follows a change through them.

namespace lakehand::cdc {

// Beside its data columns, a stashed row has its record key and this: its number in its source.
inline const std::string kSlotColumn = "_hoodie_slot";
// Some also have Changes::unchanged.
inline const std::string kUnchangedColumn = "_hoodie_unchanged";

// How rows are read, told apart and ordered.
struct Rules {
  changes::Source source;
  hudi::KeyFormat key;
};
LH_JSON_STRUCT(Rules, source, key)

// merge::RowId values in scratch.
struct RowList {
  std::string blob;
  std::int64_t first = 0;
  std::int64_t count = 0;
};
LH_JSON_STRUCT(RowList, blob, first, count)

struct StoredFile {
  std::string path;
  std::int64_t size_bytes = 0;
  std::vector<RowList> dropped;
};
LH_JSON_STRUCT(StoredFile, path, size_bytes, dropped)

// The least and greatest value of the first key column, which rule out row groups. Integers are written so that they
// sort as text. Unknown if the column is of another type, or has a null.
struct KeyRange {
  bool known = true;
  bool is_text = false;
  std::vector<std::string> ends;  // none while no key has been seen

  void Include(const arrow::Array& column);
  void Include(const KeyRange& other);
  [[nodiscard]] bool MayOverlap(const std::optional<pq::Bounds>& bounds) const;
};
LH_JSON_STRUCT(KeyRange, known, is_text, ends)

// The order of each row (merge/order.h). A missing column counts as null.
Result<ArrayPtr> OrdersOf(const Rules& rules, const BatchPtr& rows);

// For merge::CompareOrders. `schema` is the table's.
std::vector<merge::OrderColumn> OrderColumnsOf(const Rules& rules, const SchemaPtr& schema);

// All of them, sorted.
Result<std::vector<merge::RowId>> ReadRowLists(Scratch& scratch, const std::vector<RowList>& lists);

}  // namespace lakehand::cdc
