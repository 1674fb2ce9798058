#include "capture/postgres/rows/value_text.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "base/written_time.h"

namespace lakehand::postgres {
namespace {

constexpr std::int32_t kDayOfYear1 = -719'162;      // 0001-01-01
constexpr std::int32_t kLastDayOf9999 = 2'932'896;  // 9999-12-31
constexpr std::size_t kDateTextBytes = 10;
constexpr std::size_t kClockTextBytes = 8;
constexpr std::uint8_t kNoHexDigit = 0xff;

constexpr auto kHexDigitValues = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(kNoHexDigit);
  for (std::uint8_t digit = 0; digit < 16; ++digit) values[digit < 10 ? '0' + digit : 'a' + digit - 10] = digit;
  return values;
}();

// Appends digits to `number`, which has room for them.
template <typename Integer>
bool AppendDecimalDigits(std::string_view digits, Integer& number) {
  for (const char digit : digits) {
    if (digit < '0' || digit > '9') return false;
    number = (number * 10) + (digit - '0');
  }
  return true;
}

// Returns the number that a few digits spell, or -1 if any is no digit.
int NumberOfDigits(std::string_view digits) {
  int number = 0;
  return AppendDecimalDigits(digits, number) ? number : -1;
}

// Reads 2025-02-12.
bool ReadPlainDate(std::string_view text, std::int32_t& days) {
  if (text.size() != kDateTextBytes || text[4] != '-' || text[7] != '-') return false;
  const int year = NumberOfDigits(text.substr(0, 4));
  const int month = NumberOfDigits(text.substr(5, 2));
  const int day = NumberOfDigits(text.substr(8, 2));
  if (year < 1 || month < 1 || day < 1) return false;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return false;
  days = static_cast<std::int32_t>(std::chrono::sys_days(date).time_since_epoch().count());
  return true;
}

// Reads 08:30:00 and up to six digits of a fraction. The last time of a day is 24:00:00.
bool ReadPlainClock(std::string_view text, std::int64_t& time_us) {
  constexpr std::array<std::int64_t, 7> kMicrosOfLastDigit{0, 100'000, 10'000, 1'000, 100, 10, 1};
  if (text.size() < kClockTextBytes || text[2] != ':' || text[5] != ':') return false;
  const int hours = NumberOfDigits(text.substr(0, 2));
  const int minutes = NumberOfDigits(text.substr(3, 2));
  const int seconds = NumberOfDigits(text.substr(6, 2));
  if (hours < 0 || minutes < 0 || minutes > 59 || seconds < 0 || seconds > 59) return false;
  time_us = ((((hours * 60) + minutes) * 60) + seconds) * kMicrosPerSecond;
  if (text.size() > kClockTextBytes) {
    const std::string_view digits = text.substr(kClockTextBytes + 1);
    if (text[kClockTextBytes] != '.' || digits.empty() || digits.size() >= kMicrosOfLastDigit.size()) return false;
    const int fraction = NumberOfDigits(digits);
    if (fraction < 0) return false;
    time_us += fraction * kMicrosOfLastDigit[digits.size()];
  }
  return time_us <= kMicrosPerDay;
}

// Returns -1 for a date or timestamp before the year 1, 1 for one after the year 9999, and otherwise 0.
int SideOfRemoteTime(std::string_view text) {
  if (text == "-infinity" || text.ends_with(" BC")) return -1;
  const std::size_t year_digits = text.find_first_not_of("0123456789");
  return text == "infinity" || (year_digits > 4 && year_digits < text.size() && text[year_digits] == '-') ? 1 : 0;
}

template <typename Integer>
bool ReadUnscaledDigits(std::string_view whole, std::string_view fraction, int scale, __int128& unscaled) {
  Integer number = 0;
  if (!AppendDecimalDigits(whole, number) || !AppendDecimalDigits(fraction, number)) return false;
  for (auto digits = std::ssize(fraction); digits < scale; ++digits) number *= 10;
  unscaled = number;
  return true;
}

}  // namespace

Reading ReadDateText(std::string_view text, std::int32_t& days) {
  if (ReadPlainDate(text, days)) return Reading::kExact;
  const int side = SideOfRemoteTime(text);
  days = side < 0 ? kDayOfYear1 : kLastDayOf9999;
  return side == 0 ? Reading::kBad : Reading::kBeyond;
}

Reading ReadTimestampText(std::string_view text, std::int64_t& time_us) {
  if (text.ends_with("+00")) text.remove_suffix(3);
  std::int32_t days = 0;
  if (text.size() > kDateTextBytes && text[kDateTextBytes] == ' ' &&
      ReadPlainDate(text.substr(0, kDateTextBytes), days) && ReadPlainClock(text.substr(kDateTextBytes + 1), time_us)) {
    time_us += days * kMicrosPerDay;
    return Reading::kExact;
  }
  const int side = SideOfRemoteTime(text);
  time_us = side < 0 ? kDayOfYear1 * kMicrosPerDay : ((kLastDayOf9999 + 1) * kMicrosPerDay) - 1;
  return side == 0 ? Reading::kBad : Reading::kBeyond;
}

Reading ReadTimeText(std::string_view text, std::int64_t& time_us) {
  if (!ReadPlainClock(text, time_us)) return Reading::kBad;
  if (time_us < kMicrosPerDay) return Reading::kExact;
  time_us = kMicrosPerDay - 1;
  return Reading::kBeyond;
}

Reading ReadDecimalText(std::string_view text, int precision, int scale, __int128& unscaled) {
  constexpr int kDigitsOfALong = 18;
  const bool is_negative = text.starts_with('-');
  if (is_negative) text.remove_prefix(1);
  if (text == "NaN" || text == "Infinity") return Reading::kBeyond;
  const auto point = static_cast<std::size_t>(std::ranges::find(text, '.') - text.begin());
  std::string_view whole = text.substr(0, point);
  const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  if (whole.empty()) return Reading::kBad;
  if (whole == "0") whole = {};
  if (std::ssize(whole) > precision - scale || std::ssize(fraction) > scale) return Reading::kBad;
  const bool is_read = std::ssize(whole) + scale <= kDigitsOfALong
                           ? ReadUnscaledDigits<std::int64_t>(whole, fraction, scale, unscaled)
                           : ReadUnscaledDigits<__int128>(whole, fraction, scale, unscaled);
  if (!is_read) return Reading::kBad;
  if (is_negative) unscaled = -unscaled;
  return Reading::kExact;
}

bool ReadHexText(std::string_view digits, char* bytes) {
  unsigned seen = 0;
  for (std::size_t at = 0; at + 1 < digits.size(); at += 2) {
    const unsigned high = kHexDigitValues[static_cast<unsigned char>(digits[at])];
    const unsigned low = kHexDigitValues[static_cast<unsigned char>(digits[at + 1])];
    seen |= high | low;
    bytes[at / 2] = static_cast<char>((high << 4U) | low);
  }
  return seen != kNoHexDigit && digits.size() % 2 == 0;
}

bool ReadUuidText(std::string_view text, char* bytes) {
  return text.size() == 36 && text[8] == '-' && text[13] == '-' && text[18] == '-' && text[23] == '-' &&
         ReadHexText(text.substr(0, 8), bytes) && ReadHexText(text.substr(9, 4), bytes + 4) &&
         ReadHexText(text.substr(14, 4), bytes + 6) && ReadHexText(text.substr(19, 4), bytes + 8) &&
         ReadHexText(text.substr(24), bytes + 10);
}

ArrayText::ArrayText(std::string_view text, char delimiter, std::string& room)
    : rest_(text), delimiter_(delimiter), room_(room) {
  // An array that does not count from 1 starts with its bounds, as in [0:2]={7,8,9}.
  if (rest_.starts_with('[')) rest_.remove_prefix(rest_.find('=') + 1);
}

ArrayText::Step ArrayText::Next(std::string_view& element) {
  for (; !rest_.empty(); rest_.remove_prefix(1)) {
    const char mark = rest_.front();
    if (mark == '{') {
      if (++depth_ > 1) is_nested_ = true;
    } else if (depth_ == 0) {
      return Step::kBad;
    } else if (mark == '}') {
      if (--depth_ == 0) return rest_.size() == 1 ? Step::kEnd : Step::kBad;
    } else if (mark == '"') {
      return TakeQuoted(element);
    } else if (mark != delimiter_) {
      const auto end = std::ranges::find_if(rest_, [this](char c) { return c == delimiter_ || c == '}'; });
      element = rest_.substr(0, end - rest_.begin());
      rest_.remove_prefix(element.size());
      return element == "NULL" ? Step::kNull : Step::kElement;
    }
  }
  return Step::kBad;
}

ArrayText::Step ArrayText::TakeQuoted(std::string_view& element) {
  room_.clear();
  std::size_t start = 1;  // The bytes from `start` on are not yet in `room_`.
  for (std::size_t at = 1; at < rest_.size(); ++at) {
    if (rest_[at] == '\\') {
      room_.append(rest_.substr(start, at - start));
      start = ++at;
    } else if (rest_[at] == '"') {
      element = rest_.substr(start, at - start);
      if (start > 1) element = room_.append(element);
      rest_.remove_prefix(at + 1);
      return Step::kElement;
    }
  }
  return Step::kBad;
}

}  // namespace lakehand::postgres
