#include "iceberg/write/flat_rows.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/record_batch.h>

#include "iceberg/spec/types.h"
#include "rows/arrow_result.h"

namespace lakehand::iceberg {
namespace {

constexpr std::size_t kBatchRows = 2048;

Result<SchemaPtr> FlatArrowSchema(const Schema& schema) {
  for (const Field& field : schema.fields) {
    LH_CHECK(field.type == "string" || field.type == "long" || field.type == "timestamptz");
  }
  return ArrowSchema(schema);
}

FlatValue ValueAt(const arrow::Array& column, std::int64_t row) {
  if (column.IsNull(row)) return {};
  if (column.type_id() == arrow::Type::STRING) return static_cast<const arrow::StringArray&>(column).GetString(row);
  return column.data()->GetValues<std::int64_t>(1)[row];
}

template <typename Value, typename Builder>
Result<ArrayPtr> BuildColumn(Builder builder, const std::vector<FlatRow>& rows, std::size_t column) {
  for (const FlatRow& row : rows) {
    const Value* value = std::get_if<Value>(&row[column]);
    LH_TRY(value == nullptr ? builder.AppendNull() : builder.Append(*value));
  }
  return LH_TRY(builder.Finish());
}

Result<ArrayPtr> BuildColumn(const TypePtr& type, const std::vector<FlatRow>& rows, std::size_t column) {
  if (type->id() == arrow::Type::STRING) return BuildColumn<std::string>(arrow::StringBuilder(), rows, column);
  if (type->id() == arrow::Type::INT64) return BuildColumn<std::int64_t>(arrow::Int64Builder(), rows, column);
  return BuildColumn<std::int64_t>(arrow::TimestampBuilder(type, arrow::default_memory_pool()), rows, column);
}

}  // namespace

Status ReadFlatRows(ObjectStore& store, const std::string& path, const Schema& schema, const FlatRowSink& sink,
                    std::optional<std::int64_t> size_bytes) {
  const auto reader = LH_TRY(parquet::Reader::Open(store, path, size_bytes));
  const SchemaPtr arrow_schema = LH_TRY(FlatArrowSchema(schema));
  return reader->ScanAll(arrow_schema, [&](const BatchPtr& batch) -> Status {
    const auto& columns = batch->columns();
    for (std::int64_t index = 0; index < batch->num_rows(); ++index) {
      FlatRow row;
      row.reserve(columns.size());
      for (const ArrayPtr& column : columns) row.push_back(ValueAt(*column, index));
      LH_TRY(sink(row));
    }
    return {};
  });
}

Result<FlatRowWriter> FlatRowWriter::Create(ObjectStore& store, const std::string& path, const Schema& schema) {
  // For a long time, Spark's vectorised Iceberg reader could not read delta encodings.
  const parquet::WriterOptions options{.codec = parquet::Codec::kZstd, .delta_encodings = false};
  SchemaPtr arrow_schema = LH_TRY(FlatArrowSchema(schema));
  auto file = LH_TRY(parquet::Writer::Create(store, path, arrow_schema, options));
  return FlatRowWriter(std::move(arrow_schema), std::move(file));
}

Status FlatRowWriter::Append(FlatRow row) {
  LH_CHECK(std::ssize(row) == schema_->num_fields());
  pending_.push_back(std::move(row));
  return pending_.size() < kBatchRows ? Status() : Flush();
}

Status FlatRowWriter::Flush() {
  if (pending_.empty()) return {};
  std::vector<ArrayPtr> columns;
  for (const auto& field : schema_->fields())
    columns.push_back(LH_TRY(BuildColumn(field->type(), pending_, columns.size())));
  const BatchPtr batch = arrow::RecordBatch::Make(schema_, std::ssize(pending_), std::move(columns));
  pending_.clear();
  return file_->Append(batch);
}

Result<parquet::FileSummary> FlatRowWriter::Finish() {
  LH_TRY(Flush());
  return file_->Finish();
}

}  // namespace lakehand::iceberg
