#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

#include "iceberg/write/overwrite.h"
#include "jobs/inventory/rows.h"
#include "merge/sorted_runs.h"

namespace lakehand::inventory {

// Returns how many rows fill a data file of an inventory that has `inventory_rows`. Smaller files would make a change
// cheaper to write, but every run that finds one looks into each file.
std::int64_t RowsOfFullFile(std::int64_t inventory_rows);

// SortedRows gathers the rows that a run writes, and brings each table's together, so that the next change of a table
// touches one file. It holds about a quarter of the memory limit, and spills the rest. `env` must outlive it.
class SortedRows {
 public:
  explicit SortedRows(const Env& env);

  // Adds a row of the table `key`. A table's rows keep their order. It is thread-safe.
  Status Add(const TableKey& key, const iceberg::FlatRow& row);
  // Appends the rows to `overwrite`, and ends each full file between two tables. No file is less than half full, unless
  // it is the only one. `earlier_rows` is the size of the inventory before this run.
  Status WriteTo(iceberg::Overwrite& overwrite, std::int64_t earlier_rows) &&;

 private:
  const Env& env_;
  std::unique_ptr<Scratch> scratch_;
  std::atomic<std::int64_t> rows_ = 0;
  std::mutex mutex_;  // Within Add, `mutex_` guards `sorter_`.
  merge::BucketSorter sorter_;
};

}  // namespace lakehand::inventory
