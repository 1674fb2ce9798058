#include <algorithm>

#include <arrow/api.h>

#include "changes/captured/file.h"
#include "changes/captured/layout.h"
#include "changes/hashing.h"
#include "parquet/writer.h"
#include "rows/arrow_result.h"

namespace lakehand::changes {
namespace {

// Parquet has no struct without members, as JSON's {} is. A member of the null type never reaches a table.
TypePtr WithoutEmptyStructs(const TypePtr& type) {
  arrow::FieldVector fields;
  for (const auto& field : type->fields()) fields.push_back(field->WithType(WithoutEmptyStructs(field->type())));
  if (type->id() == arrow::Type::MAP) return std::make_shared<arrow::MapType>(fields.front());
  if (type->id() == arrow::Type::LIST) return arrow::list(fields.front());
  if (type->id() != arrow::Type::STRUCT) return type;
  if (fields.empty()) fields.push_back(arrow::field("_lakehand_empty", arrow::null()));
  return arrow::struct_(fields);
}

ArrayPtr OpCodesOf(const CapturedRows& batch) {
  std::vector<std::int32_t> codes(batch.ops.size());
  for (std::size_t row = 0; row < codes.size(); ++row) {
    CapturedOp op{batch.ops[row]};
    if (op.op == Op::kSnapshot && !batch.marks.empty()) op.mark = batch.marks[row];
    codes[row] = static_cast<std::int32_t>(std::ranges::find(kCapturedOps, op) - kCapturedOps.begin());
  }
  return std::make_shared<arrow::Int32Array>(std::ssize(batch.ops), arrow::Buffer::FromVector(std::move(codes)));
}

Result<BatchPtr> RowsToStore(const CapturedRows& batch, const Source& source, const arrow::FieldVector& markers) {
  BatchPtr rows = LH_TRY(WithHashedColumns(batch.rows, source));
  const std::array<ArrayPtr, kMarkerCount> values{OpCodesOf(batch), batch.positions, batch.times, batch.unchanged};
  for (std::size_t marker = 0; marker < values.size(); ++marker) {
    if (values[marker]) rows = LH_TRY(rows->AddColumn(rows->num_columns(), markers[marker]->name(), values[marker]));
  }
  return rows;
}

CapturedFooter FooterOfBatches(const Source& source, std::span<const CapturedRows> batches) {
  Observations seen;
  for (const CapturedRows& batch : batches) {
    seen.caveats.Add(batch.caveats);
    for (ColumnList list : batch.column_lists) {
      if (list.position.empty() && batch.positions && !batch.ops.empty()) {
        list.position = static_cast<const arrow::StringArray&>(*batch.positions).GetString(std::ssize(batch.ops) - 1);
      }
      seen.Add(std::move(list));
    }
  }
  CapturedFooter footer = CapturedFooter::For(source, batches.front().rows->schema());
  footer.caveats = std::move(seen.caveats);
  footer.column_lists = std::move(seen.column_lists);
  return footer;
}

}  // namespace

bool FitInOneFile(const CapturedRows& first, const CapturedRows& later) {
  const SchemaPtr& file = first.rows->schema();
  const SchemaPtr& own = later.rows->schema();
  if (own == file) return true;
  const auto fits = [&](const std::shared_ptr<arrow::Field>& column) {
    const auto held = file->GetFieldByName(column->name());
    return held != nullptr && (column->type()->id() == arrow::Type::NA || column->type()->Equals(*held->type()));
  };
  // An upsert that lacks a column is older than that column, and gets its default rather than null.
  const auto removes = [](Op op) { return op == Op::kDelete || IsCapturedEvent(op); };
  return std::ranges::all_of(own->fields(), fits) &&
         (own->num_fields() == file->num_fields() || std::ranges::all_of(later.ops, removes));
}

Result<std::int64_t> WriteCapturedFile(ObjectStore& store, const std::string& path, const Source& source,
                                       std::span<const CapturedRows> batches) {
  const CapturedFooter footer = FooterOfBatches(source, batches);
  const SchemaPtr& data = batches.front().rows->schema();
  arrow::FieldVector fields;
  for (const auto& column : data->fields()) {
    const bool is_hashed = std::ranges::contains(footer.hashed, column->name());
    fields.push_back(arrow::field(column->name(), is_hashed ? arrow::utf8() : WithoutEmptyStructs(column->type())));
  }
  const arrow::FieldVector markers = MarkerFields(data);
  fields.insert(fields.end(), markers.begin(), markers.end());
  const SchemaPtr schema = arrow::schema(std::move(fields));

  // Small row groups let one file be read in several parts.
  const parquet::WriterOptions options{
      .delta_encodings = false, .row_group_bytes = 4 << 20, .without_statistics = schema->field_names()};
  const auto writer = LH_TRY(parquet::Writer::Create(store, path, schema, options));
  for (const CapturedRows& batch : batches) {
    LH_CHECK(batch.rows->num_rows() == std::ssize(batch.ops));
    if (batch.ops.empty()) continue;
    const BatchPtr rows = LH_TRY(RowsToStore(batch, source, markers).In(path));
    LH_TRY(writer->Append(rows));
  }
  const std::map<std::string, std::string> key_values{{kCapturedFooterKey, DumpJson(Json(footer))}};
  return LH_TRY(writer->Finish(key_values)).size_bytes;
}

}  // namespace lakehand::changes
