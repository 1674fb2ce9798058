#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/env.h"
#include "jobs/diff/change_lines.h"

// This header compares two multisets of rows, and knows no table format.

namespace lakehand::diff {

enum class Side : std::uint8_t { kFrom, kTo };

// A Part is some rows of one side, all in one partition. Parts are read in parallel.
struct Part {
  Side side = Side::kFrom;
  std::string partition;
  std::function<Status(const BatchSink&)> read;
};

// A Comparison says what to compare. Rows that are known to be on both sides may be left out of both.
struct Comparison {
  SchemaPtr schema;            // Every batch has this schema, which has at least one column.
  std::vector<FieldPath> key;  // Without a key there are no updates.
  std::vector<Part> parts;
};

struct Counts {
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;

  [[nodiscard]] std::int64_t sum() const { return inserted + updated + deleted; }
  Counts& operator+=(const Counts& other);
};

struct PartitionCounts {
  std::string partition;
  Counts counts;
};

struct RowChanges {
  Counts total;
  // The partitions are those with a change, in the order of their names. An update counts in its new row's partition.
  std::vector<PartitionCounts> partitions;
  // An ambiguous key has differing rows on both sides, and several on one. They count as deletes and inserts.
  std::int64_t ambiguous_keys = 0;
};

// Equal rows of the two sides cancel, whatever their partitions. A key that then has exactly one row on each side is an
// update, and every other row is a delete or an insert. If `sink` is set, it is given each change, in the order of the
// key and then of the row, once every part has been read.
Result<RowChanges> FindChanges(const Env& env, const Comparison& comparison, const ChangeSink& sink);
// Works like FindChanges, but gives the changes as lines, and warns of ambiguous keys.
Result<RowChanges> CompareRows(const Env& env, const Comparison& comparison, const LineSink& lines);

}  // namespace lakehand::diff
