#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "changes/source.h"
#include "changes/typing/written_time.h"

namespace lakehand::changes {

// Reads dates and times in a pipeline's time zones and date order. Errors quote the text.
class TimeReader {
 public:
  static Result<TimeReader> For(const Source& source);

  // `expected` completes "... is not ".
  [[nodiscard]] Result<WrittenTime> Parse(std::string_view text, std::string_view expected) const;
  [[nodiscard]] std::int64_t Micros(const WrittenTime& time) const;
  [[nodiscard]] Result<std::int32_t> Days(std::string_view text) const;
  // A date stands for its midnight in the pipeline's zone, so that its row lands in that very day.
  [[nodiscard]] std::int64_t StartOfDay(std::int32_t day) const;
  // DMS most likely writes UTC, so the pipeline's zone may be the wrong one for its times.
  [[nodiscard]] bool doubts_its_zone() const { return doubts_its_zone_; }

 private:
  // Each is null for UTC, which spares loading the zone database.
  const std::chrono::time_zone* day_zone_ = nullptr;
  const std::chrono::time_zone* text_zone_ = nullptr;
  std::string date_order_;
  bool doubts_its_zone_ = false;
};

}  // namespace lakehand::changes
