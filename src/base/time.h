#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"

namespace lakehand {

using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;
using Date = std::chrono::sys_days;

inline constexpr std::int64_t kMinuteUs = 60'000'000;
// This is the start of the year 10000, which no time that we read may reach.
inline constexpr std::int64_t kYear10000Ms = 253'402'300'800'000;

// A Timer repeats a task until it is destroyed. The destructor waits for a call that is under way, so the thread that
// destroys it must hold no lock that the task takes.
class Timer {
 public:
  virtual ~Timer() = default;
};

// A Clock tells the time, sleeps and runs timers. It is thread-safe. Tests replace it, so that they decide what time it
// is and never wait.
class Clock {
 public:
  virtual ~Clock() = default;
  [[nodiscard]] virtual Time Now() const = 0;
  virtual void Sleep(Duration duration) = 0;
  // Calls `task` after each `interval`, which counts from the end of the last call. The default implementation calls it
  // on a thread of its own, by real time.
  virtual std::unique_ptr<Timer> Every(Duration interval, std::function<void()> task);
};

Clock& SystemClock();

// Formats a time as 2025-02-12T08:30:00Z, with a fraction of a second if it has one.
std::string FormatTime(Time time);
// Formats a time as FormatTime does, but without the fraction.
inline std::string FormatSecond(Time time) { return FormatTime(std::chrono::floor<std::chrono::seconds>(time)); }
// Formats a date as 2025-02-12.
std::string FormatDate(Date date);

// ParseDate, ParseTime and ParseDuration read arguments and settings, so they fail with kUsage.

// Parses a date such as 2025-02-12.
Result<Date> ParseDate(std::string_view text);
// Parses a date or an ISO 8601 time. The time is in UTC unless it has an offset.
Result<Time> ParseTime(std::string_view text);
// Parses a duration such as 500ms, 30s, 15m, 24h, 3d, 2w or 1h30m.
Result<Duration> ParseDuration(std::string_view text);

}  // namespace lakehand
