#include "iceberg/spec/refs.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <unordered_map>

#include <fmt/ranges.h>

#include "base/text.h"
#include "base/time_argument.h"

namespace lakehand::iceberg {
namespace {

// Returns the hint for a REF that names nothing.
std::string RefsOnOffer(const TableMetadata& table) {
  constexpr std::size_t kMostNames = 8;
  if (table.snapshots().empty()) return "The table has no snapshot yet.";
  const std::vector<SnapshotRef> refs = table.Refs();
  std::vector<std::string> names;
  for (const SnapshotRef& ref : refs | std::views::take(kMostNames))
    names.push_back(fmt::format("{} {}", ref.type, ref.name));
  if (refs.size() > kMostNames) names.push_back(fmt::format("{} more", refs.size() - kMostNames));
  const Snapshot& oldest = *std::ranges::min_element(table.snapshots(), {}, &Snapshot::committed_at);
  return fmt::format("The table has {}{}snapshots from {} on; the oldest is {}. `lakehand history` lists them.",
                     fmt::join(names, ", "), names.empty() ? "" : ", and ", FormatTime(oldest.committed_at), oldest.id);
}

Result<TableVersion> VersionAtSnapshot(const TableMetadata& table, const Snapshot& snapshot) {
  if (snapshot.schema_id && snapshot.schema_id != table.schema().id) {
    for (Schema& schema : LH_TRY(table.Schemas())) {
      if (schema.id == snapshot.schema_id) return TableVersion{&snapshot, std::move(schema)};
    }
  }
  return TableVersion{&snapshot, table.schema()};
}

Result<TableVersion> VersionAtRef(const TableMetadata& table, const SnapshotRef& ref) {
  const Snapshot* snapshot = table.FindSnapshot(ref.snapshot_id);
  if (snapshot == nullptr) {
    return Fail(ErrorKind::kUsage, "the {} '{}' names snapshot {}, which the table no longer has", ref.type, ref.name,
                ref.snapshot_id)
        .WithHint(RefsOnOffer(table));
  }
  if (ref.type == "tag") return VersionAtSnapshot(table, *snapshot);
  return TableVersion{snapshot, table.schema()};
}

// Returns whether snapshots have expired that were committed after `earlier` and led up to `later`. Java's expiry cuts
// the log so that it has no such gap. PyIceberg's only removes the entries, and the parent ids that name them.
bool HasExpiredBetween(const TableMetadata& table, const Snapshot& earlier, const Snapshot& later) {
  std::unordered_map<std::int64_t, const Snapshot*> unvisited;
  for (const Snapshot& snapshot : table.snapshots()) unvisited.emplace(snapshot.id, &snapshot);
  const Snapshot* first = &later;
  while (first->committed_at > earlier.committed_at && first->parent_id) {
    const auto parent = unvisited.extract(*first->parent_id);
    if (parent.empty()) return true;
    first = parent.mapped();
  }
  if (first->committed_at <= earlier.committed_at) return false;
  // A table that is replaced also starts without a parent, but it skips no sequence number.
  if (first->sequence_number <= earlier.sequence_number) return false;
  const std::int64_t kept = std::ranges::count_if(table.snapshots(), [&](const Snapshot& snapshot) {
    return snapshot.sequence_number > earlier.sequence_number && snapshot.sequence_number < first->sequence_number;
  });
  return earlier.sequence_number + kept + 1 < first->sequence_number;
}

Result<TableVersion> VersionAtTime(const TableMetadata& table, Time time, Time now) {
  const std::vector<SnapshotLogEntry> log = table.SnapshotLog();
  const std::string then = FormatTime(time);
  if (log.empty()) {
    return Fail(ErrorKind::kUsage, "the table has no snapshot log to tell which snapshot was current at {}", then)
        .WithHint(RefsOnOffer(table));
  }
  // The writers' clocks may disagree, so the log need not be in the order of its times.
  const auto entry = std::ranges::find_last_if(log, [&](const SnapshotLogEntry& e) { return e.at <= time; }).begin();
  if (entry == log.end()) {
    return Fail(ErrorKind::kUsage, "{} is before the table's snapshot log begins", then)
        .WithHint(fmt::format("The log begins at {}, with snapshot {}. A time is in UTC unless it has an offset.",
                              FormatTime(log.front().at), log.front().snapshot_id));
  }
  const Snapshot* snapshot = table.FindSnapshot(entry->snapshot_id);
  if (snapshot == nullptr) {
    return Fail(ErrorKind::kUsage, "snapshot {} was current at {}, but it has expired", entry->snapshot_id, then)
        .WithHint(RefsOnOffer(table));
  }
  const auto next = entry + 1;
  if (next != log.end() && time > entry->at &&
      !std::ranges::contains(log.begin(), next, next->snapshot_id, &SnapshotLogEntry::snapshot_id)) {
    const Snapshot* following = table.FindSnapshot(next->snapshot_id);
    if (following != nullptr && HasExpiredBetween(table, *snapshot, *following)) {
      return Fail(ErrorKind::kUsage, "the snapshot that was current at {} may have expired", then)
          .WithHint(fmt::format("Snapshots are missing between {} of {} and {} of {}. Give one of those two ids.",
                                snapshot->id, FormatTime(entry->at), following->id, FormatTime(next->at)));
    }
  }
  TableVersion version = LH_TRY(VersionAtSnapshot(table, *snapshot));
  if (next != log.end() && IsInNamedSecond(next->at, time)) {
    version.doubt = fmt::format("{} means snapshot {}, since {} came only at {}. To mean that one, give its id", then,
                                snapshot->id, next->snapshot_id, FormatTime(next->at));
  } else if (time > now + std::chrono::minutes(1)) {  // The time may come from another machine's clock.
    version.doubt = fmt::format("{} is in the future. A time is in UTC unless it has an offset", then);
  }
  return version;
}

Error NoSuchSnapshot(const TableMetadata& table, std::int64_t id) {
  if (std::ranges::contains(table.snapshots(), std::optional(id), &Snapshot::parent_id) ||
      std::ranges::contains(table.SnapshotLog(), id, &SnapshotLogEntry::snapshot_id)) {
    return Fail(ErrorKind::kUsage, "snapshot {} has expired", id).WithHint(RefsOnOffer(table));
  }
  // An id may have lost its sign or its end in copying, or its last digits in a spreadsheet.
  constexpr std::size_t kDigitsThatSurvive = 14;
  constexpr std::size_t kLeastDigits = 6;
  const auto digits_of = [](std::int64_t number) { return std::to_string(number).substr(number < 0 ? 1 : 0); };
  const std::string start = digits_of(id).substr(0, kDigitsThatSurvive);
  for (const Snapshot& snapshot : table.snapshots()) {
    if (start.size() < kLeastDigits || !digits_of(snapshot.id).starts_with(start)) continue;
    return Fail(ErrorKind::kUsage, "there is no snapshot {}; did you mean {}?", id, snapshot.id)
        .WithHint(RefsOnOffer(table));
  }
  return Fail(ErrorKind::kUsage, "there is no snapshot {}: it has expired, or never was the table's", id)
      .WithHint(RefsOnOffer(table) + " A time is written as 2025-02-12T08:30:00Z.");
}

Error NoSuchRef(const TableMetadata& table, std::span<const SnapshotRef> refs, std::string_view text) {
  if (text == "main") {
    return Fail(ErrorKind::kUsage, "the branch 'main' has no snapshot").WithHint(RefsOnOffer(table));
  }
  std::vector<std::string> names;
  for (const SnapshotRef& ref : refs) names.push_back(ref.name);
  const std::optional<std::string> nearest = Nearest(text, names);
  return Fail(ErrorKind::kUsage, "'{}' is not a branch, a tag, a snapshot id or a time{}", text,
              nearest ? fmt::format("; did you mean '{}'?", *nearest) : " such as 2025-02-12T08:30:00Z or 2h")
      .WithHint(RefsOnOffer(table));
}

// Returns `text` without the spaces and the SQL quotes that may have been copied with it.
std::string_view BareRef(std::string_view text) {
  text = Trim(text);
  const bool quoted = text.size() > 2 && text.front() == text.back() && std::string_view("'\"`").contains(text.front());
  return quoted ? Trim(text.substr(1, text.size() - 2)) : text;
}

}  // namespace

TableVersion CurrentVersion(const TableMetadata& table) { return {table.current_snapshot(), table.schema()}; }

Result<TableVersion> ResolveRef(const TableMetadata& table, std::string_view ref, Time now) {
  const std::vector<SnapshotRef> refs = table.Refs();
  const std::string_view text = std::ranges::contains(refs, ref, &SnapshotRef::name) ? ref : BareRef(ref);
  const std::optional<std::int64_t> id = ParseInt(text);
  if (const Snapshot* snapshot = id ? table.FindSnapshot(*id) : nullptr) return VersionAtSnapshot(table, *snapshot);
  if (const auto named = std::ranges::find(refs, text, &SnapshotRef::name); named != refs.end())
    return VersionAtRef(table, *named);
  if (id) return NoSuchSnapshot(table, *id);
  const Result<Time> time = ParseTimeArgument(text, now);
  if (time) return VersionAtTime(table, *time, now);
  return time.error().hint.empty() ? NoSuchRef(table, refs, text) : time.error();
}

Result<TableVersion> ResolveRef(const Env& env, const TableMetadata& table, std::string_view ref) {
  TableVersion version = LH_TRY(ResolveRef(table, ref, env.clock.Now()));
  if (!version.doubt.empty()) env.events.Warn(version.doubt);
  return version;
}

}  // namespace lakehand::iceberg
