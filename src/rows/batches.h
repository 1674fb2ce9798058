#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/arrow_fwd.h"
#include "base/result.h"

namespace lakehand {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
using SchemaPtr = std::shared_ptr<arrow::Schema>;
using TypePtr = std::shared_ptr<arrow::DataType>;

// A BatchSink receives batches of rows in order. If it fails, the reading ends.
using BatchSink = std::function<Status(const BatchPtr&)>;

// A FieldPath is the index of a column, and then those of any struct members inside it.
using FieldPath = std::vector<int>;

// Returns the values at `path`, one for each row. `column` is the one at which the path starts. A member of a null
// struct is null.
Result<ArrayPtr> ValuesAtPath(const ArrayPtr& column, const FieldPath& path);

// Returns the index of the column called `name` or, failing that, of one whose name differs only in letter case.
// Returns nullopt if there is neither.
std::optional<int> FindColumn(const SchemaPtr& schema, std::string_view name);

// A ColumnFinder serves a loop that calls FindColumn for each of many names. FindColumn searches the whole schema for a
// name that is absent or in another case, and this does not.
class ColumnFinder {
 public:
  // A null `schema` has no columns.
  explicit ColumnFinder(SchemaPtr schema) : schema_(std::move(schema)) {}

  std::optional<int> Find(std::string_view name);

 private:
  SchemaPtr schema_;
  std::unordered_map<std::string, int> by_lower_name_;  // It is filled when it is first needed.
};

// Casts `array` to `type`. Fails with kCorrupt if that cannot be done without loss. Struct members are matched by name,
// ignoring case, and missing ones become null. An extension type counts as its storage. To and from text, 16 fixed
// bytes are a UUID.
Result<ArrayPtr> Conform(const ArrayPtr& array, const TypePtr& type);
// Returns `batch` with the columns of `schema`, each found by name and cast as the other Conform casts an array. A
// missing column becomes null, and other columns of `batch` are left out. Fails with kCorrupt if a required column
// holds a null.
Result<BatchPtr> Conform(const BatchPtr& batch, const SchemaPtr& schema);

// Returns the rows of `batch` whose indices are in `rows`, in that order.
Result<BatchPtr> TakeRows(const BatchPtr& batch, std::span<const std::uint32_t> rows);
// Returns `batch` without the rows whose numbers are in `dropped`, which must be sorted. The batch's rows are numbered
// from `first_row`, and numbers outside the batch are ignored.
Result<BatchPtr> DropRows(const BatchPtr& batch, std::span<const std::uint32_t> dropped, std::int64_t first_row);
// Returns the part of `sorted` whose row numbers lie among the `rows` rows that start at `first_row`.
std::span<const std::uint32_t> RowsWithin(std::span<const std::uint32_t> sorted, std::int64_t first_row,
                                          std::int64_t rows);

// Returns the bytes that an array or a batch takes in memory. A slice counts only its own part of the buffers.
std::int64_t SizeInMemory(const ArrayPtr& array);
std::int64_t SizeInMemory(const BatchPtr& batch);

}  // namespace lakehand
