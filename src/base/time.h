#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace lakehand {

using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;
using Date = std::chrono::sys_days;

inline constexpr std::int64_t kMinuteUs = 60'000'000;

// Thread-safe. Tests replace it, so that they decide what time it is and never wait.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual Time Now() const = 0;
  virtual void Sleep(Duration duration) = 0;
};

Clock& SystemClock();

std::string FormatTime(Time time);  // 2025-02-12T08:30:00Z, with a fraction if it has one
std::string FormatDate(Date date);  // 2025-02-12

// For arguments and settings: failures are kUsage.
Result<Date> ParseDate(std::string_view text);          // 2025-02-12
Result<Time> ParseTime(std::string_view text);          // a date, or ISO 8601; UTC unless it has an offset
Result<Duration> ParseDuration(std::string_view text);  // 500ms, 30s, 15m, 24h, 3d, 2w, 1h30m

}  // namespace lakehand
