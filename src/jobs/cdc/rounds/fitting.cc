#include "jobs/cdc/rounds/fitting.h"

#include <arrow/api.h>

#include "changes/names.h"
#include "merge/evolution.h"
#include "rows/arrow_result.h"
#include "rows/hive_type.h"

namespace lakehand::cdc {
namespace {

using arrow::Type;

// Returns the type of `values`, with the null type wherever they have no value.
TypePtr TypeOfValues(const arrow::ArrayData& values) {
  const Type::type id = values.type->id();
  if (values.GetNullCount() == values.length) return arrow::null();
  if (id == Type::LIST) return arrow::list(arrow::field("element", TypeOfValues(*values.child_data[0])));
  if (id == Type::MAP) {
    return arrow::map(values.child_data[0]->child_data[0]->type, TypeOfValues(*values.child_data[0]->child_data[1]));
  }
  if (id != Type::STRUCT) return values.type;
  arrow::FieldVector members = values.type->fields();
  for (std::size_t i = 0; i < members.size(); ++i)
    members[i] = members[i]->WithType(TypeOfValues(*values.child_data[i]));
  return arrow::struct_(members);
}

bool IsNumber(const TypePtr& type) { return arrow::is_numeric(type->id()) || arrow::is_decimal(type->id()); }

bool DiffersOnlyInNumbersOrZones(const TypePtr& own, const TypePtr& table) {
  if (own->id() == Type::NA || (IsNumber(own) && IsNumber(table))) return true;
  if (own->id() == Type::TIMESTAMP && table->id() == Type::TIMESTAMP) return true;
  if (own->id() != table->id() || !arrow::is_nested(own->id())) return own->Equals(table);
  const SchemaPtr members = arrow::schema(table->fields());
  return std::ranges::all_of(own->fields(), [&](const auto& field) {
    const auto same = own->id() == Type::STRUCT ? FindColumn(members, field->name()) : std::optional(0);
    return same && DiffersOnlyInNumbersOrZones(field->type(), table->field(*same)->type());
  });
}

int ScaleOf(const TypePtr& type) {
  const auto* decimal = dynamic_cast<const arrow::DecimalType*>(type.get());
  return decimal == nullptr ? -1 : decimal->scale();
}

}  // namespace

Result<SchemaPtr> EvolveSchema(const SchemaPtr& table, const SchemaPtr& incoming) {
  Result<SchemaPtr> evolved = merge::Evolve(table, incoming);
  if (!evolved.Is(ErrorKind::kUnsupported)) return evolved;
  return evolved.error().WithHint(
      "Declare a type that holds the old values and the new ones in source.columns, such as string. If that is "
      "not the table's type, then run `lakehand cdc reload`.");
}

Status CheckSameKeyScale(const std::string& name, const TypePtr& table, const TypePtr& other) {
  if (ScaleOf(table) < 0 || ScaleOf(other) < 0 || ScaleOf(table) == ScaleOf(other)) return {};
  return Fail(ErrorKind::kUnsupported, "key column '{}' would change from {} to {}, and so would the text of its keys",
              name, HiveType(*table), HiveType(*other))
      .WithHint("Declare the wider type in source.columns, and run `lakehand cdc reload`.");
}

Result<ArrayPtr> SchemaFitter::FitColumn(const ArrayPtr& values, const std::shared_ptr<arrow::Field>& valued,
                                         const std::shared_ptr<arrow::Field>& stored) const {
  if (valued->type()->id() == Type::NA || stored->type()->Equals(valued->type())) return values;
  const std::string& name = valued->name();
  const auto evolved = EvolveSchema(arrow::schema({stored}), arrow::schema({valued}));
  Status fits = evolved ? Status() : evolved.error();
  if (fits && changes::HasName(key_, name))
    fits = CheckSameKeyScale(name, stored->type(), (*evolved)->field(0)->type());
  if (fits) return values;
  if (DiffersOnlyInNumbersOrZones(valued->type(), stored->type())) {
    if (auto cast = Conform(values, stored->type())) return cast;
  }
  return fits.error();
}

Result<BatchPtr> SchemaFitter::Fit(const BatchPtr& rows) {
  arrow::FieldVector valued = rows->schema()->fields();
  for (int i = 0; i < rows->num_columns(); ++i) {
    if (TypePtr type = TypeOfValues(*rows->column_data(i)); type != valued[i]->type())
      valued[i] = valued[i]->WithType(type);
  }
  if (std::ranges::equal(fitted_, valued, [](const auto& a, const auto& b) { return a->Equals(b); })) return rows;
  LH_TRY(format_.CheckStorable(rows->schema()));
  fitted_ = valued;
  ColumnFinder in_table(schema_);
  ColumnFinder in_fallbacks(fallback_types_);
  arrow::FieldVector fallback_types = fallback_types_ ? fallback_types_->fields() : arrow::FieldVector();
  arrow::FieldVector fields = rows->schema()->fields();
  arrow::ArrayVector columns = rows->columns();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const ArrayPtr values = columns[i];
    if (const auto stored = in_table.Find(fields[i]->name()))
      columns[i] = LH_TRY(FitColumn(values, valued[i], schema_->field(*stored)));
    if (columns[i] != values) {
      valued[i] = fields[i] = fields[i]->WithType(columns[i]->type());
      fitted_.clear();
    } else if (!valued[i]->Equals(fields[i]) && !in_fallbacks.Find(fields[i]->name())) {
      fallback_types.push_back(fields[i]);
    }
  }
  if (!fallback_types.empty()) fallback_types_ = arrow::schema(std::move(fallback_types));
  schema_ = LH_TRY(EvolveSchema(schema_, arrow::schema(std::move(valued))));
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), rows->num_rows(), std::move(columns));
}

}  // namespace lakehand::cdc
