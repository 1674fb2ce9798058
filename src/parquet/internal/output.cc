#include "parquet/internal/output.h"

#include <arrow/api.h>

#include "rows/arrow_result.h"

namespace lakehand::parquet {

Result<ArrayPtr> Repeat(const Constant& value, const TypePtr& type, std::int64_t rows) {
  const auto scalar = std::visit([](const auto& held) { return arrow::MakeScalar(held); }, value);
  return Conform(LH_TRY(arrow::MakeArrayFromScalar(*scalar, rows)), type);
}

Status Output::AddChunks(std::span<const Chunk> chunks) const {
  for (const Chunk& chunk : chunks) LH_TRY(file->Add(chunk));
  return {};
}

ColumnEncoder Output::EncoderOf(int column) const {
  std::vector<const ::parquet::ColumnDescriptor*> leaves;
  for (const int leaf : columns[column].leaves) leaves.push_back(file->schema().Column(leaf));
  return {schema->field(column), std::move(leaves), options};
}

Result<std::vector<Chunk>> Output::EncodeConstant(int column, const Constant& value, std::int64_t rows) const {
  const auto& field = schema->field(column);
  if (options.splice && IsStoredAsIs(value, *field->type())) {
    const Chunk chunk = LH_TRY(ConstantChunk(*file->schema().Column(columns[column].leaves.front()), value, rows));
    return std::vector<Chunk>{chunk};
  }
  constexpr std::int64_t kStepRows = 8192;
  const ArrayPtr values = LH_TRY(Repeat(value, field->type(), std::min(rows, kStepRows)).In(field->name()));
  ColumnEncoder encoder = EncoderOf(column);
  for (std::int64_t left = rows; left > 0; left -= kStepRows) LH_TRY(encoder.Add(values->Slice(0, left)));
  return encoder.Finish();
}

Status Output::AddNulls(int column, std::int64_t rows) const {
  LH_CHECK(schema->field(column)->nullable());
  for (const int leaf : columns[column].leaves)
    LH_TRY(file->Add(LH_TRY(NullChunk(*file->schema().Column(leaf), rows))));
  return {};
}

}  // namespace lakehand::parquet
