#include "base/time_argument.h"

#include <algorithm>
#include <string>

#include "base/text.h"

namespace lakehand {

namespace {

// Returns `text` with each unit that is spelt out as its first letter.
std::string WithShortUnits(std::string text) {
  for (const std::string_view unit : {"seconds", "second", "secs", "sec", "minutes", "minute", "mins", "min", "hours",
                                      "hour", "days", "day", "weeks", "week"}) {
    if (const std::size_t at = text.find(unit); at != std::string::npos) text.erase(at + 1, unit.size() - 1);
  }
  return text;
}

}  // namespace

Result<Duration> ParseAge(std::string_view text) {
  Result<Duration> age = ParseDuration(WithShortUnits(Lower(text)));
  if (!age) return ParseDuration(text);
  if (!Trim(text).ends_with('M')) return age;
  return Fail(ErrorKind::kUsage, "'{}' may mean minutes or months", text)
      .WithHint("Write minutes with a small m, and a month as 30d.");
}

Result<Time> ParseTimeArgument(std::string_view text, Time now) {
  std::string spelt = Upper(Trim(text));
  const auto without = [&](std::string_view suffix) {
    return Trim(std::string_view(spelt).substr(0, spelt.size() - (spelt.ends_with(suffix) ? suffix.size() : 0)));
  };
  const Result<Duration> age = ParseAge(Trim(text).substr(0, without("AGO").size()));
  if (age) return now - *age;
  if (!age.error().hint.empty()) return age.error();

  // Trino and Athena print " UTC" after a time, and others put a space before its offset.
  spelt = std::string(without("UTC"));
  const std::size_t space = spelt.rfind(' ');
  if (space != std::string::npos && (spelt[space + 1] == '+' || spelt[space + 1] == '-')) spelt.erase(space, 1);
  std::ranges::replace(spelt, '/', '-');
  if (const auto time = ParseTime(spelt)) return *time;
  return Fail(ErrorKind::kUsage,
              "'{}' is not a time such as 2025-02-12 or 2025-02-12T08:30:00Z, or a duration such as 15m, 2h or 3d",
              text);
}

bool IsInNamedSecond(Time later, Time time) { return std::chrono::floor<std::chrono::seconds>(later) == time; }

}  // namespace lakehand
