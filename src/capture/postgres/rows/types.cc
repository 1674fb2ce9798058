#include "capture/postgres/rows/types.h"

#include <algorithm>
#include <array>

#include <arrow/api.h>
#include <fmt/ranges.h>

#include "changes/names.h"
#include "changes/typing/declared_types.h"
#include "changes/typing/stored_types.h"

namespace lakehand::postgres {
namespace {

// The built-in types have the same oids on every server.
constexpr Oid kBoolOid = 16;
constexpr Oid kByteaOid = 17;
constexpr Oid kInt8Oid = 20;
constexpr Oid kInt2Oid = 21;
constexpr Oid kInt4Oid = 23;
constexpr Oid kOidOid = 26;
constexpr Oid kFloat4Oid = 700;
constexpr Oid kFloat8Oid = 701;
constexpr Oid kDateOid = 1082;
constexpr Oid kTimeOid = 1083;
constexpr Oid kTimestampOid = 1114;
constexpr Oid kTimestamptzOid = 1184;
constexpr Oid kNumericOid = 1700;
constexpr Oid kUuidOid = 2950;
// These are "char", name, text, json, char, varchar and jsonb.
constexpr std::array<Oid, 7> kTextOids{18, 19, 25, 114, 1042, 1043, 3802};

// Less 4, a modifier has the precision above its low 16 bits. A negative scale reads as one beyond any precision.
TypePtr TypeOfNumeric(std::int32_t modifier) {
  if (modifier < 4) return arrow::utf8();
  return changes::StoredDecimal((modifier - 4) / 0x10000, (modifier - 4) % 0x10000).value_or(arrow::utf8());
}

TypePtr TypeOfElement(const ValueType& type, bool is_exact) {
  switch (type.oid) {
    case kBoolOid:
      return arrow::boolean();
    case kInt2Oid:
    case kInt4Oid:
      return arrow::int32();
    case kInt8Oid:
    case kOidOid:
      return arrow::int64();
    case kFloat4Oid:
      return arrow::float32();
    case kFloat8Oid:
      return arrow::float64();
    case kNumericOid:
      return TypeOfNumeric(type.modifier);
    case kByteaOid:
      return arrow::binary();
    case kDateOid:
      return arrow::date32();
    case kTimestamptzOid:
      return changes::StoredTimeType();
    case kTimestampOid:
      return is_exact ? changes::LocalTimestampType() : changes::StoredTimeType();
    case kTimeOid:
      return is_exact ? changes::TimeOfDayType() : arrow::utf8();
    case kUuidOid:
      return is_exact ? changes::UuidType() : arrow::utf8();
    default:
      return arrow::utf8();
  }
}

bool IsDeclaredAsString(const changes::DeclaredColumn* declared) {
  if (declared == nullptr) return false;
  const auto type = changes::ParseDeclaredType(declared->type);
  return type && (*type)->id() == arrow::Type::STRING;
}

// `name` is the column's name after any rename.
CapturedColumn PlanCapturedColumn(const ValueType& type, std::string_view name, const changes::Source& source) {
  const changes::DeclaredColumn* declared = changes::FindDeclared(source, name);
  CapturedColumn column;
  column.name = changes::AsConfigured(name, source).value_or(changes::StoredName(name, source));
  column.delimiter = type.delimiter;
  column.is_opaque = IsOpaque(type);
  if (IsDeclaredAsString(declared)) {
    column.type = arrow::utf8();
    column.takes_placeholder = true;
    column.is_opaque = column.is_opaque || type.is_array || TypeOfElement(type, false)->id() != arrow::Type::STRING ||
                       type.oid == kTimeOid;
    return column;
  }
  // A hash must not depend on the table's format.
  const bool is_exact = source.exact_types && !changes::HasName(source.hashed, name);
  column.type = TypeOfElement(type, is_exact);
  if (type.is_array) column.type = arrow::list(arrow::field("element", column.type));
  column.is_time_as_text = type.oid == kTimeOid && !is_exact;
  column.takes_placeholder = declared == nullptr && arrow::is_binary_like(column.type->id());
  return column;
}

}  // namespace

TypePtr CapturedTypeOf(const Column& column, const changes::Source& source) {
  return PlanCapturedColumn(column.type, changes::Renamed(column.name, source), source).type;
}

bool IsOpaque(const ValueType& type) {
  if (type.is_enum || std::ranges::contains(kTextOids, type.oid)) return false;
  return TypeOfElement(type, true)->id() == arrow::Type::STRING;
}

Result<RowLayout> LayOutRows(std::span<const Column> columns, const changes::Source& source) {
  std::vector<std::string> siblings;
  for (const Column& column : columns) siblings.push_back(column.name);
  RowLayout layout;
  arrow::FieldVector given;
  arrow::FieldVector fields;
  for (std::size_t place = 0; place < columns.size(); ++place) {
    const std::string_view name = changes::Renamed(columns[place].name, source, siblings);
    if (changes::HasName(source.excluded, name, source)) continue;
    CapturedColumn& column = layout.columns.emplace_back(PlanCapturedColumn(columns[place].type, name, source));
    column.place = place;
    given.push_back(arrow::field(std::string(name), column.type));
    fields.push_back(arrow::field(column.name, column.type));
  }
  LH_TRY(changes::CheckNamesDiffer(given,
                                   [&](std::string_view name) { return changes::ColumnName(name, nullptr, source); }));
  for (const std::string& name : source.key) {
    const auto found = changes::FindByName(layout.columns, name, source, &CapturedColumn::name);
    if (found == layout.columns.end()) {
      return Fail(ErrorKind::kUsage, "the key column '{}' is missing; the columns are {}", name,
                  fmt::join(siblings, ", "))
          .WithHint("Correct the table's key. If the column has another name now, map it under source.rename.");
    }
    layout.key.push_back(found->place);
  }
  layout.schema = arrow::schema(std::move(fields));
  return layout;
}

}  // namespace lakehand::postgres
