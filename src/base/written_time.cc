#include "base/written_time.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>

#include "base/text.h"

namespace lakehand {
namespace {

constexpr std::array<std::string_view, 12> kMonths{"january",   "february", "march",    "april",
                                                   "may",       "june",     "july",     "august",
                                                   "september", "october",  "november", "december"};
constexpr std::array<std::string_view, 7> kWeekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                    "friday", "saturday", "sunday"};
constexpr int kAbsent = -1;

// A Cursor reads a text from left to right. Each Take function moves on only if it succeeds.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : rest_(text) {}

  [[nodiscard]] bool AtEnd() const { return rest_.empty(); }
  [[nodiscard]] char Next() const { return AtEnd() ? '\0' : rest_[0]; }
  [[nodiscard]] std::size_t Digits() const {
    return std::ranges::find_if(rest_, [](char c) { return c < '0' || c > '9'; }) - rest_.begin();
  }

  bool Take(char c) {
    if (AtEnd() || rest_[0] != c) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool TakeWord(std::string_view word) {
    if (rest_.size() < word.size() || !EqualsIgnoringCase(rest_.substr(0, word.size()), word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  int TakeNumber(std::size_t least_digits, std::size_t most_digits) {
    int number = 0;
    std::size_t digits = 0;
    for (; digits < std::min(most_digits, rest_.size()) && rest_[digits] >= '0' && rest_[digits] <= '9'; ++digits) {
      number = (number * 10) + (rest_[digits] - '0');
    }
    if (digits < least_digits) return kAbsent;
    rest_.remove_prefix(digits);
    return number;
  }

  // Takes one of `names`, whole or as its first three letters. Returns its number from 1, or kAbsent.
  int TakeName(std::span<const std::string_view> names) {
    for (int index = 0; index < std::ssize(names); ++index) {
      if (TakeWord(names[index]) || TakeWord(names[index].substr(0, 3))) return index + 1;
    }
    return kAbsent;
  }

  void Skip(std::string_view characters) {
    while (!AtEnd() && characters.contains(rest_[0])) rest_.remove_prefix(1);
  }

 private:
  std::string_view rest_;
};

struct Day {
  int year = kAbsent;
  int month = kAbsent;
  int day = kAbsent;
};

bool IsDateMark(char c) { return c == '-' || c == '/' || c == '.'; }

Day TakeYearFirst(Cursor& text, WrittenTime& time) {
  Day day{.year = text.TakeNumber(4, 4)};
  const char mark = text.Next();
  const std::size_t least_digits = IsDateMark(mark) && text.Take(mark) ? 1 : 2;
  day.month = text.TakeNumber(least_digits, 2);
  if (IsDateMark(mark) && !text.Take(mark)) return {};
  day.day = text.TakeNumber(least_digits, 2);
  time.is_iso = mark == '-';
  return day;
}

Day TakeMonthNameFirst(Cursor& text) {
  Day day{.month = text.TakeName(kMonths)};
  text.Skip(" .-");
  day.day = text.TakeNumber(1, 2);
  if (text.Digits() > 0) return {};
  text.Skip(" ,-");
  day.year = text.TakeNumber(4, 4);
  return day;
}

Day TakeNumberFirst(Cursor& text, std::string_view order, WrittenTime& time) {
  Day day{.day = text.TakeNumber(1, 2)};
  const char mark = text.Next();
  text.Skip(" -/.");
  if (text.Digits() == 0) {
    day.month = text.TakeName(kMonths);
    text.Skip(" ,-/.");
  } else {
    day.month = text.TakeNumber(1, 2);
    if (!IsDateMark(mark) || !text.Take(mark)) return {};
    // Those who write dates with points put the day first.
    const bool is_open = order.empty() && mark != '.';
    time.is_ambiguous = is_open && day.day <= 12 && day.month <= 12 && day.day != day.month;
    if (order == "mdy" || (is_open && day.month > 12)) std::swap(day.day, day.month);
  }
  day.year = text.TakeNumber(4, 4);
  return day;
}

bool TakeDate(Cursor& text, std::string_view order, WrittenTime& time) {
  if (text.Digits() == 0 && text.TakeName(kWeekdays) != kAbsent) text.Skip(", ");
  const std::size_t digits = text.Digits();
  Day day;
  if (digits == 0) day = TakeMonthNameFirst(text);
  if (digits == 1 || digits == 2) day = TakeNumberFirst(text, order, time);
  if (digits == 4 || digits == 8) day = TakeYearFirst(text, time);
  if (day.year == kAbsent || day.month == kAbsent || day.day == kAbsent) return false;
  const auto date = std::chrono::year(day.year) / day.month / day.day;
  if (!date.ok() || text.Digits() > 0) return false;
  time.local_us = std::chrono::sys_days(date).time_since_epoch().count() * kMicrosPerDay;
  return true;
}

std::int64_t TakeFraction(Cursor& text, WrittenTime& time) {
  constexpr std::size_t kNanoDigits = 9;
  const std::size_t digits = std::min(text.Digits(), kNanoDigits);
  int nanos = text.TakeNumber(0, digits);
  for (std::size_t missing = digits; missing < kNanoDigits; ++missing) nanos *= 10;
  time.is_cut = nanos % 1000 > 0;
  for (int digit = text.TakeNumber(1, 1); digit != kAbsent; digit = text.TakeNumber(1, 1)) time.is_cut |= digit > 0;
  time.extra_ns = nanos % 1000;
  return nanos / 1000;
}

bool TakeTimeOfDay(Cursor& text, WrittenTime& time) {
  const bool is_marked = text.Take('T') || text.Take('t');
  if (!is_marked) text.Skip(", ");
  int hour = text.TakeNumber(1, 2);
  const bool has_colons = text.Take(':');
  if (!has_colons && !is_marked) return false;
  const int minute = has_colons || text.Digits() > 0 ? text.TakeNumber(2, 2) : 0;
  const bool has_seconds = has_colons ? text.Take(':') : text.Digits() > 0;
  const int second = has_seconds ? text.TakeNumber(2, 2) : 0;
  if (has_seconds && (text.Take('.') || text.Take(','))) time.local_us += TakeFraction(text, time);
  text.Skip(" ");
  if (!text.TakeWord("\u202f")) text.TakeWord("\u00a0");  // Java, browsers and macOS put such a space before PM.
  if (const bool is_late = text.TakeWord("pm"); is_late || text.TakeWord("am")) {
    if (hour < 1 || hour > 12) return false;
    hour = (hour % 12) + (is_late ? 12 : 0);
  }
  if (std::min({hour, minute, second}) < 0 || hour > 23 || minute > 59 || second > 59) return false;
  time.local_us += ((((hour * 60) + minute) * 60) + second) * kMicrosPerSecond;
  time.has_time = true;
  return true;
}

bool TakeOffset(Cursor& text, WrittenTime& time) {
  text.Skip(" ");
  if (text.Take('Z') || text.Take('z') || text.TakeWord("utc") || text.TakeWord("gmt")) time.offset_us = 0;
  const bool is_west = text.Take('-');
  if (!is_west && !text.Take('+')) return true;
  const int hours = text.TakeNumber(1, 2);
  const int minutes = text.Take(':') || text.Digits() > 0 ? text.TakeNumber(2, 2) : 0;
  time.offset_us = kMicrosPerSecond * ((hours * 60) + minutes) * (is_west ? -60 : 60);
  return hours >= 0 && hours <= 18 && minutes >= 0 && minutes <= 59;
}

}  // namespace

std::optional<WrittenTime> ParseWrittenTime(std::string_view text, std::string_view date_order) {
  Cursor cursor(text);
  WrittenTime time;
  if (!TakeDate(cursor, date_order, time)) return std::nullopt;
  if (!cursor.AtEnd() && !TakeTimeOfDay(cursor, time)) return std::nullopt;
  if (!cursor.AtEnd() && !TakeOffset(cursor, time)) return std::nullopt;
  return cursor.AtEnd() ? std::optional(time) : std::nullopt;
}

}  // namespace lakehand
