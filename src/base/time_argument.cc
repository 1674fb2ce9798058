#include "base/time_argument.h"

#include <string>

#include "base/text.h"

namespace lakehand {

Result<Time> ParseTimeArgument(std::string_view text, Time now) {
  std::string spelt = Upper(Trim(text));
  const auto without = [&](std::string_view suffix) {
    return Trim(std::string_view(spelt).substr(0, spelt.size() - (spelt.ends_with(suffix) ? suffix.size() : 0)));
  };
  if (const auto age = ParseDuration(without("AGO"))) return now - *age;

  // Trino and Athena print " UTC" after a time, and others put a space before its offset.
  spelt = std::string(without("UTC"));
  const std::size_t space = spelt.rfind(' ');
  if (space != std::string::npos && (spelt[space + 1] == '+' || spelt[space + 1] == '-')) spelt.erase(space, 1);
  if (const auto time = ParseTime(spelt)) return *time;
  return Fail(ErrorKind::kUsage,
              "'{}' is not a time such as 2025-02-12 or 2025-02-12T08:30:00Z, or a duration such as 2h or 3d", text);
}

}  // namespace lakehand
