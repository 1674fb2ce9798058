#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace lakehand::changes {

// Where a record lies in the source.
struct FilePlace {
  std::string path;  // relative to the source
  std::int64_t offset = 0;

  auto operator<=>(const FilePlace&) const = default;
};
LH_JSON_STRUCT(FilePlace, path, offset)

// A LogPoint divides a feed's changes into those before it and the others. A truncate is one, and so is the start of a
// full load.
struct LogPoint {
  std::string position;      // empty if the feed has none
  std::int64_t time_us = 0;  // 0 if the feed has none
  // Its first record in each Kafka partition. These decide what position and time leave open.
  std::vector<FilePlace> places;
  bool is_load = false;  // then the records at its own position belong to it

  [[nodiscard]] bool empty() const { return position.empty() && time_us == 0 && places.empty(); }
  // Whether a change comes before this point. Where nothing tells, it does not.
  [[nodiscard]] bool Follows(std::string_view change_position, std::int64_t change_us, std::string_view path,
                             std::int64_t offset) const;
  [[nodiscard]] bool Follows(const LogPoint& other) const;
  // A change that is so much later, and yet has a lower position, comes from a new server whose log has started again.
  [[nodiscard]] bool IsLongBefore(std::int64_t change_us) const;
};
LH_JSON_STRUCT(LogPoint, position, time_us, places, is_load)

// The number of the Kafka partition in a path that a sink has made, such as partition=2/orders+2+0000000100.json.
// Empty for any other path.
std::string_view KafkaPartitionOf(std::string_view path);

}  // namespace lakehand::changes
