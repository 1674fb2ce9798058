#include "jobs/cdc/target/iceberg/rounds/write_shaper.h"

#include <algorithm>
#include <array>

#include <arrow/api.h>

#include "iceberg/rows/absent_values.h"
#include "iceberg/rows/required_values.h"
#include "iceberg/rows/row_lineage.h"

namespace lakehand::cdc {
namespace {

Error RequiredValueRefusal(const Error& missing, const arrow::Field& column) {
  const bool is_nested = column.type()->num_fields() > 0;
  return (is_nested ? missing.In(fmt::format("column '{}'", column.name())) : missing)
      .As(ErrorKind::kUnsupported)
      .WithHint(
          "Let the table take nulls there, with another engine's ALTER TABLE ... ALTER COLUMN ... DROP NOT NULL, and "
          "run the command again.");
}

parquet::ColumnFill InheritedLineageFill(const iceberg::Field& field, const iceberg::ManifestEntry& entry) {
  return [field, &entry](const ArrayPtr& stored, std::int64_t first_row) -> Result<ArrayPtr> {
    const BatchPtr column = arrow::RecordBatch::Make(arrow::schema({arrow::field(field.name, stored->type())}),
                                                     stored->length(), arrow::ArrayVector{stored});
    const BatchPtr filled = LH_TRY(iceberg::WithInheritedLineage(column, std::span(&field, 1), entry, first_row));
    return filled->column(0);
  };
}

}  // namespace

Result<RowShaper> RowShaper::Create(const iceberg::DataFileFormat& format,
                                    const std::map<std::string, std::int32_t>& constants,
                                    const std::vector<std::string>& defaulted) {
  RowShaper shaper;
  shaper.fields_ = format.schema.fields;
  shaper.schema_ = LH_TRY(iceberg::ArrowSchema(format.schema));
  shaper.file_schema_ = format.arrow_schema;
  arrow::FieldVector nullable;
  arrow::FieldVector stored;
  for (int column = 0; column < shaper.schema_->num_fields(); ++column) {
    const std::shared_ptr<arrow::Field>& field = shaper.schema_->field(column);
    nullable.push_back(field->WithNullable(true));
    if (const auto constant = constants.find(field->name()); constant != constants.end()) {
      if (field->type()->id() != arrow::Type::INT32) {
        return Fail(ErrorKind::kUnsupported, "its column '{}' has the type {}, and not int", field->name(),
                    iceberg::TypeText(shaper.fields_[column]));
      }
      shaper.constants_[column] = LH_TRY(RepeatLiteral(Literal(std::int64_t{constant->second}), field->type(), 1));
    } else if (std::ranges::contains(defaulted, field->name())) {
      shaper.defaults_[column] = LH_TRY(iceberg::AbsentValue(shaper.fields_[column], field->type(), {}));
    } else {
      stored.push_back(nullable.back());
    }
  }
  shaper.nullable_ = arrow::schema(std::move(nullable));
  shaper.stored_columns_ = arrow::schema(std::move(stored));
  return shaper;
}

Result<BatchPtr> RowShaper::Shape(const BatchPtr& rows) const {
  const BatchPtr conformed = LH_TRY(Conform(rows, nullable_));
  arrow::ArrayVector columns = conformed->columns();
  for (const auto& [column, value] : constants_) columns[column] = LH_TRY(iceberg::RepeatRow(value, rows->num_rows()));
  ColumnFinder in_rows(rows->schema());
  for (const auto& [column, value] : defaults_) {
    if (in_rows.Find(fields_[column].name)) continue;
    columns[column] = LH_TRY(iceberg::RepeatRow(value, rows->num_rows()));
  }
  for (int column = 0; column < schema_->num_fields(); ++column) {
    const arrow::Field& field = *schema_->field(column);
    if (field.nullable() && field.type()->num_fields() == 0) continue;
    Result<ArrayPtr> checked = iceberg::WithRequiredValues(field, columns[column]);
    if (!checked) return RequiredValueRefusal(checked.error(), field);
    columns[column] = *std::move(checked);
  }
  return arrow::RecordBatch::Make(schema_, rows->num_rows(), std::move(columns));
}

parquet::ColumnFills RowShaper::FillsFor(const parquet::Reader& file, int row_group,
                                         const iceberg::ManifestEntry& entry) const {
  parquet::ColumnFills fills;
  for (const auto& [column, row] : defaults_) {
    fills[file_schema_->field(column)->name()] = [value = row](const ArrayPtr& stored, std::int64_t /*first_row*/) {
      return iceberg::RepeatRow(value, stored->length());
    };
  }
  for (const iceberg::Field& field : fields_) {
    if (!iceberg::IsLineageField(field.id) || !entry.first_row_id) continue;
    const std::optional<int> stored = FindColumn(file.schema(), field.name);
    if (stored && !file.ValuesIn(row_group, std::array{*stored}).may_have_nulls) continue;
    fills[field.name] = InheritedLineageFill(field, entry);
  }
  return fills;
}

}  // namespace lakehand::cdc
