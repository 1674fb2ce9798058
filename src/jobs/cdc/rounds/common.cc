#include "jobs/cdc/rounds/common.h"

#include <arrow/api.h>

#include "base/text.h"
#include "changes/names.h"
#include "merge/order.h"

namespace lakehand::cdc {

Result<ArrayPtr> OrdersOf(const Rules& rules, const BatchPtr& rows) {
  std::vector<ArrayPtr> columns;
  for (const std::string& name : rules.source.order_by) {
    const auto index = FindColumn(rows->schema(), name);
    ArrayPtr column = index ? rows->column(*index) : std::make_shared<arrow::NullArray>(rows->num_rows());
    // Times written as text need not sort as text.
    if (column->type_id() == arrow::Type::STRING && EqualsIgnoringCase(name, rules.source.event_time)) {
      column = LH_TRY(changes::AsTimes(column, rules.source).In(fmt::format("column '{}'", name)));
    }
    columns.push_back(std::move(column));
  }
  return merge::EncodeOrders(columns).In("order-by");
}

std::vector<merge::OrderColumn> OrderColumnsOf(const Rules& rules, const SchemaPtr& schema) {
  std::vector<merge::OrderColumn> columns;
  for (const std::string& name : rules.source.order_by) {
    const auto index = schema ? FindColumn(schema, name) : std::nullopt;
    TypePtr type = index ? schema->field(*index)->type() : arrow::null();
    if (type->id() == arrow::Type::STRING && EqualsIgnoringCase(name, rules.source.event_time)) type = arrow::int64();
    columns.push_back(merge::OrderColumn::Of(*type));
    columns.back().may_spell_values = type->id() == arrow::Type::STRING && name != changes::kSourcePosition &&
                                      changes::FindDeclared(rules.source, name) == nullptr;
  }
  if (std::ranges::none_of(columns, &merge::OrderColumn::may_spell_values)) columns.clear();
  return columns;
}

}  // namespace lakehand::cdc
