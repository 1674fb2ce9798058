#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "capture/database.h"
#include "jobs/diff/comparison.h"

namespace lakehand::cdc {

// DatabaseRows are the rows of a database's table, in the names and types in which they can be compared with bronze's.
class DatabaseRows {
 public:
  // `stored` has bronze's columns, or is null.
  DatabaseRows(capture::TableSnapshot snapshot, changes::Source source, SchemaPtr stored);

  // Chooses the columns to compare, and must be called first. Without `compares_opaque`, another producer has spelt
  // bronze's values. Fails with kUsage if the database lacks a column of the key.
  Status ChooseColumns(bool compares_opaque);

  [[nodiscard]] const SchemaPtr& schema() const { return schema_; }
  // Returns the indices in schema() of the key's columns.
  [[nodiscard]] const std::vector<int>& key() const { return key_; }
  // Returns the `to` side of a comparison. This object must outlive the parts.
  std::vector<diff::Part> Parts();

  // The remaining methods are for when the parts have been read.
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  // Returns false for a column of schema() with a value that does not convert. It is null in some of the rows.
  [[nodiscard]] bool IsCompared(int column) const { return columns_[column].converts; }
  [[nodiscard]] std::vector<std::string> ColumnsLeftOut() const;

 private:
  struct Column {
    int index = 0;  // This is the column's index in the snapshot.
    bool converts = true;
  };

  [[nodiscard]] Result<BatchPtr> IngestColumn(const BatchPtr& rows, int index) const;
  [[nodiscard]] Result<ArrayPtr> ValuesOf(const BatchPtr& rows, int column) const;
  Result<BatchPtr> Convert(const BatchPtr& rows);

  capture::TableSnapshot snapshot_;
  changes::Source source_;
  SchemaPtr stored_;
  TypePtr known_;  // This is `stored_` as a struct.
  SchemaPtr schema_;
  std::vector<int> key_;
  std::vector<std::string> left_out_;  // These columns are not in `schema_`.
  std::mutex mutex_;                   // The mutex guards Column::converts while the parts are read.
  std::vector<Column> columns_;        // There is one for each field of `schema_`.
  std::atomic<std::int64_t> rows_ = 0;
};

}  // namespace lakehand::cdc
