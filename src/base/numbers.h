#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lakehand {

// A Number holds a decimal number exactly, as `digits` times ten to the `exponent`.
struct Number {
  bool is_negative = false;
  std::string digits;  // The digits have no zeros at either end, so they are empty for zero.
  int exponent = 0;

  bool operator==(const Number&) const = default;
};

// Parses a number that may have a sign, a point and an exponent, as in +5.0656e+05. Returns nullopt for other text.
std::optional<Number> ParseNumber(std::string_view text);
// Returns the number times ten to the `scale`, or nullopt unless that is whole and has at most `precision` digits.
// `precision` must be at most 38.
std::optional<__int128> Unscaled(const Number& number, int precision, int scale);

// Parses any spelling of a whole number, such as 12.0. Returns nullopt for other text, or if the number does not fit.
std::optional<std::int64_t> ParseLong(std::string_view text);
// Returns the double nearest to `text`, or nullopt if it is not a number. It accepts NaN and the infinities too.
std::optional<double> ParseDouble(std::string_view text);
// Returns whether a double gives back every digit of the number in `text`.
bool SurvivesAsDouble(std::string_view text);

// Divides by a positive `divisor`, and rounds down rather than towards zero.
constexpr std::int64_t FloorDivide(std::int64_t value, std::int64_t divisor) {
  return (value / divisor) - (value % divisor < 0 ? 1 : 0);
}

// Returns whether `text` has only digits, perhaps after a minus sign.
bool IsPlainInteger(std::string_view text);
// Returns whether `text` has only hexadecimal digits, in either letter case.
bool IsHexadecimal(std::string_view text);
// Returns whether `text` is written as a code rather than an amount, so that a number would lose something: 007, +4930,
// 12E3.
bool LooksLikeCode(std::string_view text);

// Rewrites 1.234,5 or 1 234,5 (with the mark ',') or 1,234.5 (with '.') as 1234.5. Returns nullopt if the thousands
// separators are in the wrong places.
std::optional<std::string> WithDecimalPoint(std::string_view text, char decimal_mark);

}  // namespace lakehand
