#include "merge/evolution.h"

#include <unordered_map>

#include <arrow/api.h>

#include "base/text.h"
#include "rows/hive_type.h"

namespace lakehand::merge {
namespace {

using arrow::Type;

const TypePtr& ElementOf(const TypePtr& list_or_map) {
  const TypePtr& child = list_or_map->field(0)->type();
  return list_or_map->id() == Type::MAP ? child->field(1)->type() : child;
}

TypePtr WithElement(const TypePtr& list_or_map, const TypePtr& element) {
  if (list_or_map->id() == Type::LIST) return arrow::list(arrow::field("element", element));
  return arrow::map(static_cast<const arrow::MapType&>(*list_or_map).key_type(), element);
}

bool Widens(const TypePtr& from, const TypePtr& to) {
  return from->id() == Type::NA || (from->id() == Type::INT32 && to->id() == Type::INT64) ||
         (from->id() == Type::FLOAT && to->id() == Type::DOUBLE);
}

// Returns whether the column's type holds every incoming value exactly, without widening.
bool Fits(const TypePtr& incoming, const TypePtr& column) {
  const auto* from = dynamic_cast<const arrow::DecimalType*>(incoming.get());
  const auto* to = dynamic_cast<const arrow::DecimalType*>(column.get());
  if (from != nullptr && to != nullptr) {
    return from->scale() <= to->scale() && from->precision() - from->scale() <= to->precision() - to->scale();
  }
  return incoming->Equals(column) || Widens(incoming, column) ||
         (incoming->id() == Type::INT32 && column->id() == Type::DOUBLE);
}

// Returns a decimal type that holds both `a` and `b`, or null if one is not a decimal or it would need over 38 digits.
TypePtr CommonDecimal(const TypePtr& a, const TypePtr& b) {
  const auto* x = dynamic_cast<const arrow::DecimalType*>(a.get());
  const auto* y = dynamic_cast<const arrow::DecimalType*>(b.get());
  if (x == nullptr || y == nullptr) return nullptr;
  const int scale = std::max(x->scale(), y->scale());
  const int precision = scale + std::max(x->precision() - x->scale(), y->precision() - y->scale());
  return precision <= arrow::Decimal128Type::kMaxPrecision ? arrow::decimal128(precision, scale) : nullptr;
}

bool ReadsAs(const TypePtr& stored, const TypePtr& wanted) {
  if (stored->id() != wanted->id() || !arrow::is_nested(stored->id())) {
    return stored->Equals(wanted) || Widens(stored, wanted);
  }
  if (stored->id() != Type::STRUCT) return ReadsAs(ElementOf(stored), ElementOf(wanted));
  ColumnFinder wanted_members(arrow::schema(wanted->fields()));
  for (const auto& field : stored->fields()) {
    const std::optional<int> same = wanted_members.Find(field->name());
    if (same && !ReadsAs(field->type(), wanted->field(*same)->type())) return false;
  }
  return true;
}

TypePtr WithFallback(const TypePtr& type, const TypePtr& fallback) {
  if (type->id() == Type::NA) return fallback;
  if (type->id() != fallback->id() || !arrow::is_nested(type->id())) return type;
  if (type->id() != Type::STRUCT) return WithElement(type, WithFallback(ElementOf(type), ElementOf(fallback)));
  arrow::FieldVector fields = type->fields();
  ColumnFinder fallback_members(arrow::schema(fallback->fields()));
  for (auto& field : fields) {
    if (const std::optional<int> same = fallback_members.Find(field->name()))
      field = field->WithType(WithFallback(field->type(), fallback->field(*same)->type()));
  }
  return arrow::struct_(fields);
}

Result<TypePtr> EvolveType(const TypePtr& stored, const TypePtr& incoming, const std::string& column);

Result<arrow::FieldVector> EvolveFields(arrow::FieldVector fields, const arrow::FieldVector& incoming,
                                        const std::string& prefix) {
  std::unordered_map<std::string, std::size_t> places;
  for (std::size_t place = 0; place < fields.size(); ++place) places.try_emplace(Lower(fields[place]->name()), place);
  for (const auto& field : incoming) {
    const auto [same, is_new] = places.try_emplace(Lower(field->name()), fields.size());
    if (is_new) {
      fields.push_back(arrow::field(field->name(), field->type()));
    } else {
      auto& known = fields[same->second];
      known = known->WithType(LH_TRY(EvolveType(known->type(), field->type(), prefix + field->name())));
    }
  }
  return fields;
}

Result<TypePtr> EvolveType(const TypePtr& stored, const TypePtr& incoming, const std::string& column) {
  if (Fits(incoming, stored)) return stored;
  if (Widens(stored, incoming)) return incoming;
  if (TypePtr decimal = CommonDecimal(stored, incoming)) return decimal;
  if (stored->id() == Type::STRUCT && incoming->id() == Type::STRUCT) {
    return arrow::struct_(LH_TRY(EvolveFields(stored->fields(), incoming->fields(), column + ".")));
  }
  const auto key_of = [](const TypePtr& map) { return static_cast<const arrow::MapType&>(*map).key_type(); };
  if (stored->id() == incoming->id() &&
      (stored->id() == Type::LIST || (stored->id() == Type::MAP && Fits(key_of(incoming), key_of(stored))))) {
    return WithElement(stored, LH_TRY(EvolveType(ElementOf(stored), ElementOf(incoming), column)));
  }
  return Fail(ErrorKind::kUnsupported, "column '{}' would change from {} to {}", column, ColumnTypeName(*stored),
              ColumnTypeName(*incoming));
}

// Returns `type` without its parts of the null type, or null if nothing is left.
TypePtr Typed(const TypePtr& type) {
  if (type->id() == Type::NA) return nullptr;
  if (type->id() == Type::LIST || type->id() == Type::MAP) {
    const TypePtr element = Typed(ElementOf(type));
    return element ? WithElement(type, element) : nullptr;
  }
  if (type->id() != Type::STRUCT) return type;
  arrow::FieldVector fields;
  for (const auto& field : type->fields()) {
    if (const TypePtr typed = Typed(field->type())) fields.push_back(arrow::field(field->name(), typed));
  }
  return fields.empty() ? nullptr : arrow::struct_(fields);
}

}  // namespace

Result<SchemaPtr> Evolve(const SchemaPtr& table, const SchemaPtr& incoming) {
  return arrow::schema(LH_TRY(EvolveFields(table ? table->fields() : arrow::FieldVector(), incoming->fields(), "")));
}

bool NeedsRewriting(const SchemaPtr& stored, const SchemaPtr& wanted) {
  return stored && !ReadsAs(arrow::struct_(stored->fields()), arrow::struct_(wanted->fields()));
}

SchemaPtr WithFallbackTypes(const SchemaPtr& schema, const SchemaPtr& fallback_types) {
  return arrow::schema(
      WithFallback(arrow::struct_(schema->fields()), arrow::struct_(fallback_types->fields()))->fields());
}

SchemaPtr WithoutUntyped(const SchemaPtr& schema) {
  const TypePtr typed = Typed(arrow::struct_(schema->fields()));
  return arrow::schema(typed ? typed->fields() : arrow::FieldVector());
}

}  // namespace lakehand::merge
