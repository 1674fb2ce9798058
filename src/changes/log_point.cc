#include "changes/log_point.h"

#include <algorithm>
#include <tuple>

#include "base/numbers.h"
#include "base/text.h"
#include "changes/envelope/log_position.h"
#include "storage/path.h"

namespace lakehand::changes {

bool LogPoint::Follows(std::string_view change_position, std::int64_t change_us, std::string_view path,
                       std::int64_t offset) const {
  const auto arrived_later = [&](bool otherwise) {
    if (places.empty()) return otherwise;  // This is the usual case, and it is asked of every row.
    const auto place = std::ranges::find(places, KafkaPartitionOf(path),
                                         [](const FilePlace& own) { return KafkaPartitionOf(own.path); });
    if (place == places.end()) return otherwise;
    return std::tuple(path, offset) < std::tuple(std::string_view(place->path), place->offset);
  };
  if (!position.empty() && !change_position.empty()) {
    if (change_position == position) return !is_load && arrived_later(false);
    if (change_position > position || IsLongBefore(change_us)) return false;
    if (!IsSnapshotPosition(position) || !IsUnanchoredPosition(change_position)) return true;
    return arrived_later(!places.empty() && change_us < time_us);
  }
  if (time_us != 0 && change_us != 0 && change_us != time_us) return change_us < time_us;
  return !is_load && arrived_later(false);
}

bool LogPoint::IsLongBefore(std::int64_t change_us) const {
  constexpr std::int64_t kTenMinutesUs = 600'000'000;
  return time_us != 0 && change_us - kTenMinutesUs > time_us;
}

bool LogPoint::Follows(const LogPoint& other) const {
  const FilePlace place = other.places.empty() ? FilePlace() : other.places.front();
  return Follows(other.position, other.time_us, place.path, place.offset);
}

std::string_view KafkaPartitionOf(std::string_view path) {
  constexpr std::string_view kFolder = "partition=";
  if (const auto parts = Split(BaseName(path), '+'); parts.size() >= 3 && IsPlainInteger(parts[parts.size() - 2])) {
    return parts[parts.size() - 2];
  }
  const std::string_view folder = BaseName(ParentOf(path));
  return folder.starts_with(kFolder) ? folder.substr(kFolder.size()) : std::string_view();
}

}  // namespace lakehand::changes
