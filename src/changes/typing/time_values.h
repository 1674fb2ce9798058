#pragma once

// Reads one value as a date or a time. Its text is neither blank nor has spaces around it. Errors quote the value.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "changes/typing/column.h"

namespace lakehand::changes {

// The first day of the Gregorian calendar, 1582-10-15.
inline constexpr std::int64_t kFirstGregorianDay = -141'427;
// Beyond these, a count stands for an infinity. They are the milliseconds of PostgreSQL's JDBC driver.
inline constexpr std::int64_t kInfiniteCount = 9'223'372'036'825'200'000;
inline constexpr std::int64_t kInfiniteDays = 2'000'000'000;

// Each gives nothing for MySQL's zero date, and the first or last moment of the years 1 to 9999 for an infinity.
Result<std::optional<std::int32_t>> ReadDate(const Value& value, const Typing& typing);
Result<std::optional<std::int64_t>> ReadTimestamp(const Value& value, const Typing& typing);

// 1 or -1 for a text that stands for infinity or -infinity, and otherwise 0.
int InfinityOf(std::string_view text);
// Whether its month or day is zero, as in MySQL's 0000-00-00.
bool IsZeroDate(std::string_view text);

// Like 2025-02-12 08:30:00.000000Z. `nanos`, which is below 1000, adds three digits unless it is 0.
std::string TimestampText(std::int64_t micros, std::int64_t nanos);

}  // namespace lakehand::changes
