#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "base/arrow_fwd.h"
#include "base/result.h"

namespace lakehand {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BatchPtr = std::shared_ptr<arrow::RecordBatch>;
using SchemaPtr = std::shared_ptr<arrow::Schema>;
using TypePtr = std::shared_ptr<arrow::DataType>;

// Receives rows in order. Its failure ends the reading.
using BatchSink = std::function<Status(const BatchPtr&)>;

// The column of that name or, failing that, of that name in another letter case.
std::optional<int> FindColumn(const SchemaPtr& schema, std::string_view name);

// Casts without loss, or fails with kCorrupt. Struct members match by name, ignoring case; missing ones become null.
Result<ArrayPtr> Conform(const ArrayPtr& array, const TypePtr& type);
// The same for each column of `schema`. Other columns of `batch` are left out.
Result<BatchPtr> Conform(const BatchPtr& batch, const SchemaPtr& schema);

Result<BatchPtr> TakeRows(const BatchPtr& batch, std::span<const std::uint32_t> rows);
// `dropped` is sorted, and numbers the batch's rows from `first_row`; numbers outside the batch are ignored.
Result<BatchPtr> DropRows(const BatchPtr& batch, std::span<const std::uint32_t> dropped, std::int64_t first_row);
// The numbers in `sorted` that belong to `rows` rows starting at `first_row`.
std::span<const std::uint32_t> RowsWithin(std::span<const std::uint32_t> sorted, std::int64_t first_row,
                                          std::int64_t rows);

// In bytes. A slice counts only its own part of the buffers.
std::int64_t SizeInMemory(const ArrayPtr& array);
std::int64_t SizeInMemory(const BatchPtr& batch);

}  // namespace lakehand
