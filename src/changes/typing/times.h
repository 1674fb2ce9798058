#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/written_time.h"
#include "changes/source.h"

namespace lakehand::changes {

// A TimeReader reads dates and times in a pipeline's time zones and date order. Errors quote the text.
class TimeReader {
 public:
  // Returns the reader for `source`. Fails with kUsage if one of its time zones is unknown.
  static Result<TimeReader> For(const Source& source);

  // Parses a date or a time. If `text` is neither, `expected` completes the error's message "... is not ".
  [[nodiscard]] Result<WrittenTime> Parse(std::string_view text, std::string_view expected) const;
  // Returns `time` in microseconds since 1970 UTC. A time without an offset is read in the pipeline's zones.
  [[nodiscard]] std::int64_t Micros(const WrittenTime& time) const;
  // Returns the date in `text` as days since 1970. Fails with kCorrupt if it has a time of day other than midnight.
  [[nodiscard]] Result<std::int32_t> Days(std::string_view text) const;
  // Returns the midnight that starts `day` in the pipeline's zone, in microseconds since 1970. A date stands for that
  // moment, so that its row lands in that very day.
  [[nodiscard]] std::int64_t StartOfDay(std::int32_t day) const;
  // Returns whether times without an offset may be misread: the feed is DMS's, which most likely writes UTC, the
  // pipeline's zone is another, and Source::text_timezone is not set.
  [[nodiscard]] bool zone_may_be_wrong() const { return zone_may_be_wrong_; }

 private:
  // `day_zone_` and `text_zone_` are null for UTC, which spares loading the zone database.
  const std::chrono::time_zone* day_zone_ = nullptr;
  const std::chrono::time_zone* text_zone_ = nullptr;
  std::string date_order_;
  bool zone_may_be_wrong_ = false;
};

}  // namespace lakehand::changes
