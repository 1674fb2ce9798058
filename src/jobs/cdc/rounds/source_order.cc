#include "jobs/cdc/rounds/source_order.h"

#include <algorithm>
#include <string>
#include <utility>

#include "changes/envelope/log_position.h"
#include "jobs/task_memory.h"
#include "merge/entry_sorter.h"
#include "merge/resolution.h"

namespace lakehand::cdc {
namespace {

// Returns the first ordering value, if it is text.
std::string_view LeadingText(std::string_view order) {
  return order.empty() ? order : order.substr(1, order.find('\0', 1) - 1);
}

bool IsSnapshotEntry(const merge::KeyEntry& entry) { return changes::IsSnapshotPosition(LeadingText(entry.order)); }

bool IsUnanchoredEntry(const merge::KeyEntry& entry) {
  return changes::IsUnanchoredPosition(entry.position) && LeadingText(entry.order) == entry.position;
}

// The entry that arrived last has the least of these ranks.
merge::EntryRank ReverseArrivalRank(const merge::KeyEntry& entry, std::span<const std::uint32_t> run_of_split) {
  return {~merge::RunOf(entry, run_of_split), {}, {~entry.row.split, ~entry.row.slot}};
}

// Takes the entries of a key by ReverseArrivalRank. `least` is the least order of the unanchored changes so far, and is
// empty if there is none. Returns it for the next entry.
std::string_view BackdateSnapshot(merge::KeyEntry& entry, std::string_view least) {
  if (!least.empty() && least <= entry.order) {
    if (least == entry.order || !IsSnapshotEntry(entry)) return least;
    entry.order = least;
    // A prefix sorts first. A stored row's position is its lasting id.
    const std::string_view position = LeadingText(least);
    if (entry.kind != merge::EntryKind::kStored) entry.position = position.substr(0, position.size() - 1);
    return least;
  }
  return IsUnanchoredEntry(entry) ? entry.order : least;
}

void SortKeyInMemory(std::span<merge::KeyEntry> entries, std::span<const std::uint32_t> run_of_split) {
  if (std::ranges::any_of(entries, IsUnanchoredEntry)) {
    std::ranges::sort(entries, {},
                      [&](const merge::KeyEntry& entry) { return ReverseArrivalRank(entry, run_of_split); });
    std::string_view least;
    for (merge::KeyEntry& entry : entries) least = BackdateSnapshot(entry, least);
  }
  std::ranges::sort(entries, {}, [&](const merge::KeyEntry& entry) { return merge::SourceRank(entry, run_of_split); });
}

// Adds the entries of `parts` to `sorter` by their source ranks. It holds `share_bytes` twice, beside the sorter.
Status SortKeysOnDisk(const jobs::TaskContext& context, std::span<const merge::BlockPart> parts,
                      std::span<const std::uint32_t> run_of_split, std::int64_t share_bytes,
                      merge::EntrySorter& sorter) {
  merge::EntrySorter by_arrival(context.env, share_bytes);
  LH_TRY(merge::StreamEntries(context.env, context.scratch, parts, share_bytes, [&](const merge::KeyEntry& entry) {
    return IsSnapshotEntry(entry) || IsUnanchoredEntry(entry)
               ? by_arrival.Add(entry, ReverseArrivalRank(entry, run_of_split))
               : sorter.Add(entry, merge::SourceRank(entry, run_of_split));
  }));
  std::string least;
  const auto backdate = [&](merge::KeyEntry entry) -> Status {
    const std::string_view next = BackdateSnapshot(entry, least);
    LH_TRY(sorter.Add(entry, merge::SourceRank(entry, run_of_split)));
    if (next != least) least = next;
    return {};
  };
  return std::move(by_arrival).Drain(backdate, [&](std::string_view /*key*/) {
    least.clear();
    return Status();
  });
}

}  // namespace

Status VisitInSourceOrder(const jobs::TaskContext& context, std::span<const merge::BlockPart> parts,
                          std::span<const std::uint32_t> run_of_split,
                          const std::function<Status(const merge::KeyEntry&)>& visit,
                          const std::function<Status(std::string_view key)>& end_key) {
  const std::int64_t task_bytes = jobs::TaskBytes(context.env);
  std::int64_t size_bytes = 0;
  for (const merge::BlockPart& part : parts) size_bytes += part.size_bytes;
  // If all the entries have one key, unpacking them takes up to twice their size again.
  if (size_bytes > task_bytes / 3) {
    merge::EntrySorter sorter(context.env, task_bytes / 4);
    LH_TRY(SortKeysOnDisk(context, parts, run_of_split, task_bytes / 4, sorter));
    return std::move(sorter).Drain(visit, end_key);
  }
  const merge::Buckets buckets = LH_TRY(merge::Buckets::Read(context.scratch, parts));
  return buckets.ForEachKey([&](std::span<merge::KeyEntry> entries) -> Status {
    if (entries.size() > 1) SortKeyInMemory(entries, run_of_split);
    for (const merge::KeyEntry& entry : entries) LH_TRY(visit(entry));
    return end_key(entries.front().key);
  });
}

}  // namespace lakehand::cdc
