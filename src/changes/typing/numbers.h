#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lakehand::changes {

// A decimal number, exactly: `digits` times ten to the `exponent`.
struct Number {
  bool is_negative = false;
  std::string digits;  // without zeros at either end, so empty for zero
  int exponent = 0;

  bool operator==(const Number&) const = default;
};

// Takes a sign, a point and an exponent, as in +5.0656e+05.
std::optional<Number> ParseNumber(std::string_view text);
// The number times ten to the `scale`, if that is whole and has at most `precision` digits, of 38 at most.
std::optional<__int128> Unscaled(const Number& number, int precision, int scale);

// Any spelling of a whole number that fits, such as 12.0.
std::optional<std::int64_t> ParseLong(std::string_view text);
// The nearest double. Takes NaN and the infinities too.
std::optional<double> ParseDouble(std::string_view text);
// Whether a double gives back every digit of this number.
bool SurvivesAsDouble(std::string_view text);

// Whether it has digits alone, perhaps behind a minus sign.
bool IsPlainInteger(std::string_view text);
// Whether it has hexadecimal digits alone, in either letter case.
bool IsHexadecimal(std::string_view text);
// Whether it is written as a code rather than an amount, so that a number would lose something: 007, +4930, 12E3.
bool LooksLikeCode(std::string_view text);

// Rewrites 1.234,5 or 1 234,5 (with the mark ',') or 1,234.5 (with '.') as 1234.5. Empty if thousands are set apart
// in the wrong places.
std::optional<std::string> WithDecimalPoint(std::string_view text, char decimal_mark);

}  // namespace lakehand::changes
