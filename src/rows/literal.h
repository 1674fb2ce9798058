#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "rows/batches.h"

namespace lakehand {

// A Literal is one value of a primitive column, in the form in which values are compared. It does not know its type.
//   bool          a boolean
//   std::int64_t  an integer; a date in days; a time or a timestamp in the unit of its column
//   double        a float or a double
//   __int128      a decimal's digits, at the scale of its column
//   std::string   text, or the bytes of a binary, fixed or UUID value
using Literal = std::variant<bool, std::int64_t, double, __int128, std::string>;
// An absent value is a null.
using NullableLiteral = std::optional<Literal>;

// The C library that we build against gives std::isnan the type int, so these say what is meant.
constexpr bool IsNaN(double value) { return __builtin_isnan(value) != 0; }
inline bool IsNaN(const NullableLiteral& value) {
  const double* number = value ? std::get_if<double>(&*value) : nullptr;
  return number != nullptr && IsNaN(*number);
}

// Orders two values of one column. Strings compare as unsigned bytes. As in SQL engines, -0.0 equals 0.0, and NaN
// equals itself and is greater than every number.
std::weak_ordering CompareLiterals(const Literal& a, const Literal& b);

// Returns one value of a primitive column.
Result<NullableLiteral> LiteralAt(const arrow::Array& column, std::int64_t row);
// Returns a column of `type` that holds `value` in each of its `rows`. Fails with kCorrupt if the value does not fit.
Result<ArrayPtr> RepeatLiteral(const NullableLiteral& value, const TypePtr& type, std::int64_t rows);
// Reads a value as a user types it: 12.50, 2025-02-12, 2025-02-12 08:30:00, true, a UUID. Fails with kUsage.
Result<Literal> ParseLiteral(std::string_view text, const TypePtr& type);
// Returns the value as `cat` prints it.
Result<std::string> LiteralText(const Literal& value, const TypePtr& type);

}  // namespace lakehand
