#pragma once

// A captured file is a Parquet file of changes that are already typed (docs/formats/captured-files.md).

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "changes/change_file.h"

namespace lakehand::changes {

// CapturedRows holds changes of one table, in source order. Each array and list has one element for each row, unless it
// is said to be null or empty.
struct CapturedRows {
  // The columns have the names and types of Changes::rows. They are renamed, lack the excluded ones, and are not yet
  // hashed. There may be no row, to pass on the columns or the caveats, and no column, for an event.
  BatchPtr rows;
  // A truncate or a dropped table is a row whose values do not count. A row that has changed its key is a kInsert, at
  // the position of the kDelete of its old key.
  std::vector<Op> ops;
  std::vector<SnapshotMark> marks;  // This is empty unless an op is kSnapshot.
  // These three are as in Changes, except that every row has a time and a position. `unchanged` may be null.
  ArrayPtr times;
  ArrayPtr positions;
  ArrayPtr unchanged;
  Caveats caveats;
  std::vector<ColumnList> column_lists;
};

// Returns whether `later` can follow in a file that starts with `first`.
bool FitInOneFile(const CapturedRows& first, const CapturedRows& later);

// Hashes the source's hashed columns, writes `batches` as one file, and returns its size. There is at least one batch,
// and FitInOneFile holds for the first and each other.
Result<std::int64_t> WriteCapturedFile(ObjectStore& store, const std::string& path, const Source& source,
                                       std::span<const CapturedRows> batches);

// Reads a captured file as ReadChanges says. Renames, exclusions, hashes and declared types that were set after the
// file was written apply too, and none applies twice. A file without rows gives one empty batch, if it has columns.
Result<Observations> ReadCapturedChanges(const ChangeFile& file, Part part, const ChangeSink& sink);

// Returns what a table gets from `rows`, which are like CapturedRows::rows, once they are written and read again.
// `known` is a struct of the table's columns, or null.
Result<BatchPtr> AsIngested(const BatchPtr& rows, const Source& source, const TypePtr& known);

}  // namespace lakehand::changes
