#pragma once

#include <string_view>

#include "base/time.h"

namespace lakehand {

// Parses a time as a person types it: a date, which means its start; a time, which is in UTC unless it has an offset;
// or a duration such as 3d, which means that long before `now`. Fails with kUsage.
Result<Time> ParseTimeArgument(std::string_view text, Time now);

}  // namespace lakehand
