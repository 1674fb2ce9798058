#pragma once

// These helpers read the values of primitive columns. Include this header only from .cc files, since it includes
// Arrow's.

#include <array>
#include <compare>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <arrow/api.h>

#include "base/result.h"
#include "rows/literal.h"

namespace lakehand {

inline constexpr int kUuidBytes = 16;

inline bool IsUuidType(const arrow::DataType& type) {
  return type.id() == arrow::Type::EXTENSION &&
         static_cast<const arrow::ExtensionType&>(type).extension_name() == "arrow.uuid";
}

// Returns how many of `unit` make a second.
inline std::int64_t UnitsPerSecond(arrow::TimeUnit::type unit) {
  static constexpr std::array<std::int64_t, 4> kCounts{1, 1'000, 1'000'000, 1'000'000'000};
  return kCounts.at(unit);
}

inline __int128 DecimalAt(const arrow::Array& decimals, std::int64_t row) {
  __int128 value = 0;
  std::memcpy(&value, static_cast<const arrow::Decimal128Array&>(decimals).GetValue(row), sizeof value);
  return value;
}

// CompareValues orders two values as CompareLiterals does.
template <typename Value>
std::weak_ordering CompareValues(const Value& a, const Value& b) {
  return a <=> b;
}

inline std::weak_ordering CompareValues(double a, double b) {
  if (a < b) return std::weak_ordering::less;
  if (a > b) return std::weak_ordering::greater;
  return static_cast<int>(IsNaN(a)) <=> static_cast<int>(IsNaN(b));
}

template <typename Stored, typename Value = std::int64_t>
auto NumbersOf(const arrow::Array& column) {
  return [values = column.data()->GetValues<Stored>(1)](std::int64_t row) -> Value { return values[row]; };
}

template <typename Array>
auto ViewsOf(const arrow::Array& column) {
  return [&array = static_cast<const Array&>(column)](std::int64_t row) { return array.GetView(row); };
}

// Calls `visit` with a function from a row's number to its value, and returns the Status that it gives. The value has
// the form that it has in a Literal, but text is a view. That of a null is meaningless.
template <typename Visit>
Status VisitValues(const arrow::Array& column, const Visit& visit) {
  switch (column.type_id()) {
    case arrow::Type::BOOL:
      return visit(ViewsOf<arrow::BooleanArray>(column));
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
    case arrow::Type::TIME32:
      return visit(NumbersOf<std::int32_t>(column));
    case arrow::Type::INT64:
    case arrow::Type::TIME64:
    case arrow::Type::TIMESTAMP:
      return visit(NumbersOf<std::int64_t>(column));
    case arrow::Type::FLOAT:
      return visit(NumbersOf<float, double>(column));
    case arrow::Type::DOUBLE:
      return visit(NumbersOf<double, double>(column));
    case arrow::Type::DECIMAL128:
      return visit([&column](std::int64_t row) { return DecimalAt(column, row); });
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return visit(ViewsOf<arrow::BinaryArray>(column));
    case arrow::Type::FIXED_SIZE_BINARY:
      return visit(ViewsOf<arrow::FixedSizeBinaryArray>(column));
    case arrow::Type::EXTENSION:
      return VisitValues(*static_cast<const arrow::ExtensionArray&>(column).storage(), visit);
    default:
      return Fail(ErrorKind::kUnsupported, "values of the type {} cannot be compared", column.type()->ToString());
  }
}

}  // namespace lakehand
