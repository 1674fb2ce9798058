#include "jobs/cdc/ledger_files.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "changes/envelope/log_position.h"
#include "storage/path.h"

namespace lakehand::cdc {
namespace {

std::optional<std::int64_t> MicrosInName(const changes::Source& source, const LedgerEntry& entry) {
  const std::optional<Time> time = changes::TimeInName(source, entry.path);
  return time ? std::optional(time->time_since_epoch().count()) : std::nullopt;
}

// Files that were ordered by their time of writing have rows in the table with that time, which is later than the one
// in their name. WrittenTimes puts a new file's time above those of the files named before it, and below the others.
class WrittenTimes {
 public:
  WrittenTimes(const changes::Source& source, std::span<const LedgerEntry* const> applied) {
    for (const LedgerEntry* entry : applied) {
      if (!GaveTimeOfWriting(source, *entry)) continue;
      std::int64_t& written_us = by_name_[MicrosInName(source, *entry).value_or(0)];
      written_us = std::max(written_us, entry->modified_us);
    }
    std::int64_t latest_us = 0;
    for (auto& [name_us, written_us] : by_name_) written_us = latest_us = std::max(latest_us, written_us);
  }

  [[nodiscard]] std::int64_t Place(std::int64_t name_us) const {
    const auto later = by_name_.upper_bound(name_us);
    std::int64_t time_us = name_us;
    if (later != by_name_.begin()) {
      const auto& [earlier_name_us, written_us] = *std::prev(later);
      // A microsecond for each millisecond between the names keeps the new files in their order.
      time_us = std::max(name_us, written_us + (earlier_name_us == 0 ? 0 : (name_us - earlier_name_us) / 1000));
    }
    return later == by_name_.end() ? time_us : std::min(time_us, later->second - 1);
  }

 private:
  std::map<std::int64_t, std::int64_t> by_name_;  // The key is 0 for the files whose name has no time.
};

}  // namespace

std::vector<const ObjectInfo*> FindListed(std::span<const LedgerEntry> entries,
                                          const std::vector<ObjectInfo>& listing) {
  std::unordered_map<std::string_view, const ObjectInfo*> by_path;
  for (const ObjectInfo& file : listing) by_path[file.path] = &file;
  std::vector<const ObjectInfo*> listed(entries.size());
  // `replaced_by` maps a path to the content hash of a later, other file at that path.
  std::unordered_map<std::string_view, std::string_view> replaced_by;
  for (std::size_t index = entries.size(); index-- > 0;) {
    const LedgerEntry& entry = entries[index];
    const auto file = by_path.find(entry.path);
    const auto later = replaced_by.find(entry.path);
    const bool is_replaced = later != replaced_by.end() && later->second != entry.content_hash;
    if (file != by_path.end() && file->second->size_bytes >= entry.size_bytes && !is_replaced)
      listed[index] = file->second;
    if (entry.from_bytes == 0 && entry.status != LedgerStatus::kSkipped)
      replaced_by.try_emplace(entry.path, entry.content_hash);
  }
  return listed;
}

MergeInput InputOf(const Pipeline& pipeline, const LedgerEntry& entry, const ObjectInfo& listed, std::uint32_t run) {
  const Time time{Duration(entry.has_positions() ? entry.file_time_us : entry.modified_us)};
  return {.file = {JoinPath(pipeline.source_location, entry.path), listed.size_bytes, time, listed.etag},
          .run = run,
          .from_bytes = entry.from_bytes,
          .until_bytes = listed.size_bytes > entry.size_bytes ? entry.size_bytes : 0};
}

bool EndsBefore(const LedgerEntry& entry, const changes::LogPoint& point) {
  if (point.empty()) return false;
  // A file cannot hold what happened after it was written, even by a clock that is well off.
  if (!entry.has_positions()) return entry.modified_us < point.time_us - (60 * kMinuteUs);
  if (!point.position.empty() && !entry.newest_position().empty()) {
    const bool may_have_been_open = changes::IsSnapshotPosition(point.position) &&
                                    changes::IsUnanchoredPosition(entry.change_position) &&
                                    entry.newest_us >= point.time_us - kMinuteUs;
    return !may_have_been_open && entry.newest_position() < point.position && !point.IsLongBefore(entry.newest_us);
  }
  if (point.time_us != 0 && entry.newest_us != 0) return entry.newest_us < point.time_us;
  return !point.places.empty() && entry.path < point.places.front().path;
}

bool OrdersByFileTime(const changes::Source& source) {
  return std::ranges::contains(source.order_by, changes::kSourceTime);
}

bool GaveTimeOfWriting(const changes::Source& source, const LedgerEntry& entry) {
  const bool has_written_time = !entry.has_positions() || entry.file_time_us == entry.modified_us;
  return has_written_time && entry.changes != 0 && !changes::IsLoadFile(source, entry.path);
}

void SetFileTimes(const changes::Source& source, std::span<const LedgerEntry* const> applied,
                  std::span<LedgerEntry* const> arriving) {
  // 0 would say that the entry has no positions.
  for (LedgerEntry* entry : arriving) entry->file_time_us = entry->modified_us == 0 ? 1 : entry->modified_us;
  if (source.format != changes::Format::kDms || !OrdersByFileTime(source)) return;
  const WrittenTimes written(source, applied);
  std::int64_t first_change_us = kLatestUs;
  for (LedgerEntry* entry : arriving) {
    const auto name_us = MicrosInName(source, *entry);
    if (!name_us) continue;
    entry->file_time_us = written.Place(*name_us);
    first_change_us = std::min(first_change_us, entry->file_time_us);
  }
  // A load comes before its changes, even where a copy of the source has given it a later time.
  for (LedgerEntry* entry : arriving) {
    if (changes::IsLoadFile(source, entry->path)) entry->file_time_us = std::min(entry->file_time_us, first_change_us);
  }
}

}  // namespace lakehand::cdc
