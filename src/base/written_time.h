#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace lakehand {

inline constexpr std::int64_t kMicrosPerSecond = 1'000'000;
inline constexpr std::int64_t kMicrosPerDay = 86'400 * kMicrosPerSecond;

// A WrittenTime holds a date, perhaps with a time of day and an offset, as a text spells it.
struct WrittenTime {
  std::int64_t local_us = 0;  // The local time counts from 1970 on the writer's clock.
  int extra_ns = 0;           // These are the nanoseconds past `local_us`.
  std::optional<std::int64_t> offset_us;
  bool has_time = false;
  bool is_iso = false;        // An ISO date is written like 2025-02-12.
  bool is_ambiguous = false;  // An ambiguous date is like 02/03/2025, with no date order given.
  bool is_cut = false;        // The time is cut if the text is finer than microseconds.
};

// Parses a date with an optional time and offset, or returns nullopt. `date_order` is "dmy", "mdy" or empty.
// The accepted forms are like these:
//   Dates: 2025-02-12, 2025/2/12, 20250212, 12.02.2025, 2/12/2025, 12 Feb 2025, Wed, February 12, 2025.
//   Times: 08:30, 8:30:00.5 PM, T083000.
//   Offsets: Z, UTC, GMT, +01, -0500, UTC+05:30.
std::optional<WrittenTime> ParseWrittenTime(std::string_view text, std::string_view date_order);

}  // namespace lakehand
