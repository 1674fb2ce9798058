#pragma once

#include <string_view>

#include "base/time.h"

namespace lakehand {

// Parses a duration that says how old something is. Its unit may be a word, as in "5 minutes". It refuses a capital M,
// by which people mean months. Fails with kUsage.
Result<Duration> ParseAge(std::string_view text);

// Parses a time as a person types it: a date, which means its start; a time, which is in UTC unless it has an offset;
// or a duration such as 3d, which means that long before `now`. Fails with kUsage.
Result<Time> ParseTimeArgument(std::string_view text, Time now);

// Returns whether `later` lies in the second that `time` names. Times are printed without their fraction, so someone
// who has copied one may mean all of that second.
bool IsInNamedSecond(Time later, Time time);

}  // namespace lakehand
