#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "changes/caveats.h"
#include "changes/log_point.h"

namespace lakehand::changes {

// The rows of one of Debezium's initial snapshots. They share a position.
struct SnapshotRows {
  LogPoint start;
  std::int64_t rows = 0;
  bool has_first = false;  // the row that is marked as the table's first
  bool has_last = false;
  bool is_unmarked = false;  // nothing shows that it is not an incremental one
};
LH_JSON_STRUCT(SnapshotRows, start, rows, has_first, has_last, is_unmarked)

// The first and last position of some records that follow each other in a file.
struct PositionRange {
  std::string first;
  std::string last;
};
LH_JSON_STRUCT(PositionRange, first, last)

// The columns that a feed had at some time, by their stored names.
struct ColumnList {
  std::vector<std::string> names;
  std::vector<std::string> with_default;  // for which the source's older rows have, or may have, a value
  std::string position;                   // of the newest change that had these columns
};
LH_JSON_STRUCT(ColumnList, names, with_default, position)

// Observations are what a reader saw in a file beside its rows. Changes before Source::since count only in `outdated`.
struct Observations {
  Caveats caveats;
  std::int64_t outdated = 0;

  std::string oldest_position;  // of the rows whose position is anchored
  std::string change_position;  // the greatest of a row that is no part of a full load
  std::string load_position;    // the greatest of a row that is
  std::int64_t newest_us = 0;

  std::vector<LogPoint> truncates;
  SnapshotRows snapshot;                     // the newest
  std::vector<LogPoint> drops;               // DMS's drop-table
  std::vector<PositionRange> change_ranges;  // DMS's changes between its load rows
  std::vector<LogPoint> load_starts;         // the first of each series of DMS's load rows
  std::vector<ColumnList> column_lists;      // each once, the one seen last at the end

  // Takes in those of a later part or file.
  void Add(const Observations& later);
  void Add(ColumnList columns);
  void Add(const SnapshotRows& rows);
};
LH_JSON_STRUCT(Observations, caveats, outdated, oldest_position, change_position, load_position, newest_us, truncates,
               snapshot, drops, change_ranges, load_starts, column_lists)

}  // namespace lakehand::changes
