#include "jobs/cdc/rounds/column_defaults.h"

#include <unordered_map>

#include <arrow/api.h>
#include <arrow/extension/uuid.h>

#include "rows/arrow_result.h"

namespace lakehand::cdc {
namespace {

constexpr const char* kColumnDefaultKey = "lakehand.default";

}  // namespace

std::shared_ptr<arrow::Field> WithColumnDefault(const std::shared_ptr<arrow::Field>& column, const std::string& text) {
  return column->WithMetadata(arrow::key_value_metadata({kColumnDefaultKey}, {text}));
}

std::optional<std::string> ColumnDefaultOf(const arrow::Field& column) {
  const int index = column.metadata() ? column.metadata()->FindKey(kColumnDefaultKey) : -1;
  if (index < 0) return std::nullopt;
  return column.metadata()->value(index);
}

std::map<std::string, std::string> ColumnDefaultsOf(const SchemaPtr& schema) {
  std::map<std::string, std::string> defaults;
  if (!schema) return defaults;
  for (const auto& column : schema->fields()) {
    if (const auto text = ColumnDefaultOf(*column)) defaults.emplace(column->name(), *text);
  }
  return defaults;
}

Result<Literal> ParseColumnDefault(std::string_view text, const TypePtr& type) {
  return ParseLiteral(text, type->id() == arrow::Type::FIXED_SIZE_BINARY ? arrow::extension::uuid() : type);
}

SchemaPtr WithColumnDefaults(const SchemaPtr& schema, const SchemaPtr& stored,
                             std::span<const changes::ColumnList> lists) {
  std::unordered_map<std::string_view, const changes::ColumnList*> first_lists;
  for (const changes::ColumnList& list : lists) {
    for (const std::string& name : list.names) first_lists.try_emplace(name, &list);
  }
  ColumnFinder in_stored(stored);
  arrow::FieldVector columns = schema->fields();
  for (auto& column : columns) {
    if (const std::optional<int> index = in_stored.Find(column->name())) {
      const std::shared_ptr<arrow::Field>& before = stored->field(*index);
      if (before->type()->Equals(*column->type())) column = column->WithMetadata(before->metadata());
      continue;
    }
    const changes::ColumnList* first = first_lists[column->name()];
    if (first == nullptr) continue;
    const auto text = first->defaults.find(column->name());
    if (text != first->defaults.end() && ParseColumnDefault(text->second, column->type()).has_value()) {
      column = WithColumnDefault(column, text->second);
    }
  }
  return arrow::schema(std::move(columns));
}

Result<BatchPtr> WithDefaultedColumns(const BatchPtr& rows, const SchemaPtr& schema) {
  ColumnFinder in_rows(rows->schema());
  arrow::FieldVector fields = rows->schema()->fields();
  arrow::ArrayVector columns = rows->columns();
  for (const auto& [name, text] : ColumnDefaultsOf(schema)) {
    if (in_rows.Find(name)) continue;
    const TypePtr type = schema->GetFieldByName(name)->type();
    const Result<Literal> value = ParseColumnDefault(text, type);
    if (!value) continue;  // The column is being given another type.
    const ArrayPtr column = LH_TRY(RepeatLiteral(*value, type, rows->num_rows()));
    fields.push_back(arrow::field(name, column->type()));
    columns.push_back(column);
  }
  if (std::ssize(columns) == rows->num_columns()) return rows;
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), rows->num_rows(), std::move(columns));
}

}  // namespace lakehand::cdc
