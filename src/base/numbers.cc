#include "base/numbers.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include <fmt/format.h>

namespace lakehand {
namespace {

constexpr int kMostExponent = 9999;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

std::string_view WithoutPlus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

std::string_view WithoutSign(std::string_view text) {
  return text.starts_with('+') || text.starts_with('-') ? text.substr(1) : text;
}

template <typename T>
std::optional<T> ParseAll(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

// Returns the length of the thousands separator that `text` starts with, or 0 if there is none.
std::size_t GroupMarkBytes(std::string_view text, char decimal_mark) {
  for (const std::string_view mark : {decimal_mark == ',' ? "." : ",", " ", "'", "\u00a0", "\u202f"}) {
    if (text.starts_with(mark)) return mark.size();
  }
  return 0;
}

}  // namespace

std::optional<Number> ParseNumber(std::string_view text) {
  Number number{.is_negative = text.starts_with('-')};
  text = WithoutSign(text);
  bool has_point = false;
  bool has_digit = false;
  for (; !text.empty() && text[0] != 'e' && text[0] != 'E'; text.remove_prefix(1)) {
    if (text[0] == '.' && !has_point) {
      has_point = true;
      continue;
    }
    if (!IsDigit(text[0])) return std::nullopt;
    has_digit = true;
    if (text[0] != '0' || !number.digits.empty()) number.digits += text[0];
    if (has_point) --number.exponent;
  }
  const auto exponent = text.empty() ? 0 : ParseAll<int>(WithoutPlus(text.substr(1)));
  if (!has_digit || !exponent || *exponent > kMostExponent || *exponent < -kMostExponent) return std::nullopt;
  if (number.digits.empty()) return Number();
  number.exponent += *exponent;
  for (; number.digits.back() == '0'; ++number.exponent) number.digits.pop_back();
  return number;
}

std::optional<__int128> Unscaled(const Number& number, int precision, int scale) {
  if (number.digits.empty()) return 0;
  const int zeros = number.exponent + scale;
  if (zeros < 0 || std::ssize(number.digits) + zeros > precision) return std::nullopt;
  __int128 value = 0;
  for (const char digit : number.digits) value = (value * 10) + (digit - '0');
  for (int zero = 0; zero < zeros; ++zero) value *= 10;
  return number.is_negative ? -value : value;
}

std::optional<std::int64_t> ParseLong(std::string_view text) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (const auto plain = ParseAll<std::int64_t>(text)) return plain;
  const auto number = ParseNumber(text);
  const auto whole = number ? Unscaled(*number, Limits::digits10 + 1, 0) : std::nullopt;
  if (!whole || *whole < Limits::min() || *whole > Limits::max()) return std::nullopt;
  return static_cast<std::int64_t>(*whole);
}

std::optional<double> ParseDouble(std::string_view text) { return ParseAll<double>(WithoutPlus(text)); }

bool SurvivesAsDouble(std::string_view text) {
  const auto value = ParseDouble(text);
  if (!value || !std::isfinite(*value)) return false;
  if (text.size() <= std::numeric_limits<double>::digits10) return true;
  const auto number = ParseNumber(text);
  if (!number) return false;
  if (number->digits.size() <= std::numeric_limits<double>::digits10) return true;
  return ParseNumber(fmt::format("{}", *value)) == number ||
         ParseNumber(fmt::format("{:.{}e}", *value, number->digits.size() - 1)) == number;
}

bool IsPlainInteger(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return !text.empty() && std::ranges::all_of(text, IsDigit);
}

bool IsHexadecimal(std::string_view text) {
  return text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

bool LooksLikeCode(std::string_view text) {
  const std::string_view bare = WithoutSign(text);
  if (bare.size() > 1 && bare[0] == '0' && IsDigit(bare[1])) return true;
  const auto* other = std::ranges::find_if_not(bare, IsDigit);
  if (other == bare.end()) return text.starts_with('+');
  return (*other == 'e' || *other == 'E') && other + 1 != bare.end() && IsDigit(other[1]);
}

std::optional<std::string> WithDecimalPoint(std::string_view text, char decimal_mark) {
  std::string plain(text.substr(0, text.size() - WithoutSign(text).size()));
  text = WithoutSign(text);
  for (bool is_first = true;; is_first = false) {
    const std::size_t digits = std::ranges::find_if_not(text, IsDigit) - text.begin();
    const std::size_t mark = GroupMarkBytes(text.substr(digits), decimal_mark);
    if (is_first ? mark > 0 && (digits == 0 || digits > 3 || text[0] == '0') : digits != 3) return std::nullopt;
    plain += text.substr(0, digits);
    text.remove_prefix(digits + mark);
    if (mark == 0) break;
  }
  if (text.starts_with(decimal_mark)) return plain.append(".").append(text.substr(1));
  return plain.append(text);
}

}  // namespace lakehand
