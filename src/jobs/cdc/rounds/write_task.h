#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "jobs/cdc/rounds/common.h"
#include "merge/row_slices.h"
#include "parquet/reader.h"

// Each table format has a write round of its own. This header holds what they share.

namespace lakehand::cdc {

// A WriteTask writes stored rows, less the dropped ones, and then new rows. They go into one file, or more if that
// grows too large.
struct WriteTask {
  int index = 0;
  std::string partition;
  std::vector<StoredFile> copied;  // `copied` lists the stored files whose rows are written first.
  std::vector<merge::RowSlice> slices;
  // `superseded` lists the rows of `slices` that are not to be written. It may list rows of other tasks too.
  std::vector<RowList> superseded;
  std::vector<RowList> inherited_ids;  // These list InheritedId values, perhaps for other tasks too.
  bool even_if_empty = false;          // With `even_if_empty`, the task writes a file even if it has no row.
};
LH_JSON_STRUCT(WriteTask, index, partition, copied, slices, superseded, inherited_ids, even_if_empty)

// Returns the sorted numbers of the file's dropped rows.
Result<std::vector<std::uint32_t>> ReadDroppedRows(Scratch& scratch, const StoredFile& file);

// Returns whether to re-encode a stored row group, which joins it to the rows that follow, rather than copy it.
// `new_rows` rows follow the file's last one.
bool IsWorthJoining(const std::vector<parquet::RowGroupInfo>& groups, int row_group, std::int64_t new_rows);

// Passes the task's new rows to `sink` in order, without the superseded ones. Small slices with the same columns and
// the same `from_load` come as one batch, with the last of them. A batch has the columns that its change file had, in
// that file's types, and some more that are no data. It has kRowIdColumn if one of its rows inherits an id.
Status ForEachNewSlice(Scratch& scratch, const WriteTask& task,
                       const std::function<Status(const merge::RowSlice& slice, const BatchPtr& rows)>& sink);

}  // namespace lakehand::cdc
