#include "merge/verdict.h"

#include <algorithm>
#include <tuple>

#include "changes/envelope/log_position.h"
#include "merge/order.h"

namespace lakehand::merge {
namespace {

std::uint32_t RunOf(const Entry& entry, std::span<const std::uint32_t> run_of_source) {
  return entry.kind >= EntryKind::kUpsert ? run_of_source[entry.row.source] + 1 : 0;
}

// The first ordering value, if it is text.
std::string_view LeadingText(std::string_view order) {
  return order.empty() ? order : order.substr(1, order.find('\0', 1) - 1);
}

// Moves a snapshot's row back to just before the changes that arrived after it and that its position cannot place.
void BackdateSnapshots(std::span<Entry> entries, std::span<const std::uint32_t> run_of_source) {
  const auto arrival = [&](const Entry& entry) { return std::tuple(RunOf(entry, run_of_source), entry.row); };
  const auto is_unanchored = [](const Entry& entry) {
    return changes::IsUnanchoredPosition(entry.position) && LeadingText(entry.order) == entry.position;
  };
  if (std::ranges::none_of(entries, is_unanchored)) return;
  for (Entry& snapshot : entries) {
    if (!changes::IsSnapshotPosition(LeadingText(snapshot.order))) continue;
    for (const Entry& change : entries) {
      if (!is_unanchored(change) || change.order >= snapshot.order || arrival(change) < arrival(snapshot)) continue;
      snapshot.order = change.order;
      snapshot.position = change.position.substr(0, change.position.size() - 1);  // a prefix sorts first
    }
  }
}

}  // namespace

void Judge(std::span<Entry> entries, const Judging& judging, Verdict& verdict) {
  const std::span<const std::uint32_t> run_of_source = judging.run_of_source;
  const auto compare = [&](std::string_view a, std::string_view b) -> std::weak_ordering {
    return judging.order.empty() ? a <=> b : CompareOrders(a, b, judging.order);
  };
  if (entries.size() > 1) BackdateSnapshots(entries, run_of_source);
  std::ranges::sort(entries, {}, [&](const Entry& entry) {
    return std::tuple(RunOf(entry, run_of_source), entry.position, entry.row.source, entry.row.slot);
  });
  verdict.greatest_delete = nullptr;
  verdict.stored_rows = verdict.late_changes = verdict.ties = 0;
  verdict.removals.clear();
  auto& live = verdict.survivor;  // oldest first, until the end
  live.clear();
  std::string_view deleted_at;
  for (const Entry& entry : entries) {
    const std::weak_ordering to_live =
        live.empty() ? std::weak_ordering::greater : compare(entry.order, live.back()->order);
    const bool beats_live = to_live >= 0;
    if (to_live == 0 && entry.kind >= EntryKind::kUpsert && entry.order != kLoadOrder) ++verdict.ties;
    switch (entry.kind) {
      case EntryKind::kStored:  // A table that Spark wrote may hold a key twice.
        ++verdict.stored_rows;
        if (beats_live) live.assign(1, &entry);
        break;
      case EntryKind::kRememberedDelete:
        if (compare(entry.order, deleted_at) > 0) deleted_at = entry.order;
        break;
      case EntryKind::kDelete:
        if (compare(entry.order, deleted_at) > 0) deleted_at = entry.order;
        if (verdict.greatest_delete == nullptr || compare(entry.order, verdict.greatest_delete->order) > 0) {
          verdict.greatest_delete = &entry;
        }
        if (beats_live || entry.order == kNoOrder) {
          if (!live.empty() && std::ranges::binary_search(judging.key_changes, entry.position, std::less<>())) {
            verdict.removals.push_back({&entry, {live.rbegin(), live.rend()}});
          }
          live.clear();
        } else {
          ++verdict.late_changes;
        }
        break;
      case EntryKind::kUpsert:
      case EntryKind::kPartialUpsert:
        if (!beats_live || compare(entry.order, deleted_at) < 0) {
          ++verdict.late_changes;
          break;
        }
        if (entry.kind == EntryKind::kUpsert) live.clear();
        live.push_back(&entry);
    }
  }
  std::ranges::reverse(live);
}

}  // namespace lakehand::merge
