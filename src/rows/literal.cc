#include "rows/literal.h"

#include <utility>

#include "rows/arrow_result.h"
#include "rows/placed_value.h"
#include "rows/row_text.h"
#include "rows/values_impl.h"

namespace lakehand {
namespace {

// Returns the value as a scalar of `type`, or null if it has another form or lies outside the type's range.
Result<std::shared_ptr<arrow::Scalar>> ScalarOf(const Literal& value, const TypePtr& type) {
  const arrow::Type::type id = type->id();
  const ValueKind kind = ValueKindOf(*type);
  if (const auto* flag = std::get_if<bool>(&value); flag && kind == ValueKind::kBoolean) {
    return std::make_shared<arrow::BooleanScalar>(*flag);
  }
  if (const auto* number = std::get_if<double>(&value)) {
    if (id == arrow::Type::FLOAT) return std::make_shared<arrow::FloatScalar>(static_cast<float>(*number));
    if (id == arrow::Type::DOUBLE) return std::make_shared<arrow::DoubleScalar>(*number);
  }
  if (const auto* whole = std::get_if<std::int64_t>(&value)) {
    const bool is_whole = arrow::is_signed_integer(id) || arrow::is_temporal(id);
    const bool fits = type->bit_width() == 64 || (type->bit_width() == 32 && std::in_range<std::int32_t>(*whole));
    if (is_whole && fits) return AsResult(arrow::MakeScalar(type, *whole));
  }
  if (const auto* digits = std::get_if<__int128>(&value); digits && id == arrow::Type::DECIMAL128) {
    const arrow::Decimal128 decimal(static_cast<std::int64_t>(*digits >> 64), static_cast<std::uint64_t>(*digits));
    if (decimal.FitsInPrecision(static_cast<const arrow::DecimalType&>(*type).precision())) {
      return std::make_shared<arrow::Decimal128Scalar>(decimal, type);
    }
  }
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    const bool fits = id != arrow::Type::FIXED_SIZE_BINARY || std::ssize(*bytes) == type->byte_width();
    if ((kind == ValueKind::kText || kind == ValueKind::kBytes) && fits) {
      return AsResult(arrow::MakeScalar(type, arrow::Buffer::FromString(*bytes)));
    }
  }
  return std::shared_ptr<arrow::Scalar>();
}

}  // namespace

std::weak_ordering CompareLiterals(const Literal& a, const Literal& b) {
  if (a.index() != b.index()) return a.index() <=> b.index();
  return std::visit([&]<typename Value>(const Value& value) { return CompareValues(value, std::get<Value>(b)); }, a);
}

Result<NullableLiteral> LiteralAt(const arrow::Array& column, std::int64_t row) {
  NullableLiteral literal;
  if (column.IsNull(row)) return literal;
  LH_TRY(VisitValues(column, [&](const auto& value_at) {
    if constexpr (std::is_same_v<decltype(value_at(row)), std::string_view>) {
      literal.emplace(std::string(value_at(row)));
    } else {
      literal.emplace(value_at(row));
    }
    return Status();
  }));
  return literal;
}

Result<ArrayPtr> RepeatLiteral(const NullableLiteral& value, const TypePtr& type, std::int64_t rows) {
  if (!value) return AsResult(arrow::MakeArrayOfNull(type, rows));
  if (type->id() == arrow::Type::EXTENSION) {
    const TypePtr& stored = static_cast<const arrow::ExtensionType&>(*type).storage_type();
    return arrow::ExtensionType::WrapArray(type, LH_TRY(RepeatLiteral(value, stored, rows)));
  }
  const auto scalar = LH_TRY(ScalarOf(*value, type));
  if (!scalar) return Fail(ErrorKind::kCorrupt, "a value does not fit the type {}", type->ToString());
  return AsResult(arrow::MakeArrayFromScalar(*scalar, rows));
}

Result<Literal> ParseLiteral(std::string_view text, const TypePtr& type) {
  PlacedValue value = LH_TRY(PlaceValue(text, *type));
  if (value.place == PlacedValue::Place::kAt) return std::move(value.literal);
  return Fail(ErrorKind::kUsage, "'{:.80}' does not fit the type {}", text, type->ToString());
}

Result<std::string> LiteralText(const Literal& value, const TypePtr& type) {
  const ArrayPtr column = LH_TRY(RepeatLiteral(value, type, 1));
  return ValueText(*column, 0);
}

}  // namespace lakehand
