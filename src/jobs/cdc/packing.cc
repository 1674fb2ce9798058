#include "jobs/cdc/packing.h"

#include <algorithm>
#include <map>
#include <set>

namespace lakehand::cdc {
namespace {

// A Bin is a write task that is being filled with row slices, and the expected size of its file.
struct Bin {
  WriteTask task;
  std::int64_t size_bytes = 0;

  [[nodiscard]] bool is_needed() const { return !task.slices.empty() || !task.copied.front().dropped.empty(); }
};

// Returns a guess at a row slice's size in Parquet. The write round starts another file if one grows too large.
std::int64_t StoredBytes(const merge::RowSlice& slice) { return slice.size_bytes / 3; }

// Appends those of `lists` that may have a row of one of `splits`.
void AddListsOfSplits(const std::vector<RowList>& lists, const std::set<std::uint32_t>& splits,
                      std::vector<RowList>& to) {
  for (const RowList& list : lists) {
    const auto split = splits.lower_bound(list.least_split);
    if (split != splits.end() && *split <= list.greatest_split) to.push_back(list);
  }
}

// Puts the new rows into `bins` in order, and adds more bins when those are full.
void FillBins(const NewRows& new_rows, const std::string& partition, std::int64_t file_bytes, std::vector<Bin>& bins) {
  std::map<std::size_t, std::set<std::uint32_t>> splits_of_bin;
  std::size_t next = 0;
  for (const merge::RowSlice& slice : new_rows.slices) {
    const auto takes_it = [&](const Bin& bin) {
      // To fill a file means to copy it, which only a small one is worth.
      return bin.size_bytes < file_bytes / 2 ||
             ((bin.task.copied.empty() || bin.is_needed()) && bin.size_bytes + StoredBytes(slice) <= file_bytes);
    };
    while (next < bins.size() && !takes_it(bins[next])) ++next;
    if (next == bins.size()) bins.push_back({{.partition = partition}});
    splits_of_bin[next].insert(slice.split);
    bins[next].task.slices.push_back(slice);
    bins[next].size_bytes += StoredBytes(slice);
  }
  for (const auto& [bin, splits] : splits_of_bin) {
    AddListsOfSplits(new_rows.superseded, splits, bins[bin].task.superseded);
    AddListsOfSplits(new_rows.inherited_ids, splits, bins[bin].task.inherited_ids);
  }
}

// To encode rows costs several times more than to copy them.
std::int64_t WriteCost(const Bin& bin) {
  std::int64_t effort = bin.size_bytes;
  for (const merge::RowSlice& slice : bin.task.slices) effort += 3 * StoredBytes(slice);
  return effort;
}

// Returns the tasks longest first, so that no worker is left with a long task at the end.
std::vector<WriteTask> Tasks(std::vector<Bin> bins) {
  std::ranges::stable_sort(bins, std::greater(), WriteCost);
  std::vector<WriteTask> tasks;
  for (Bin& bin : bins) {
    bin.task.index = static_cast<int>(tasks.size());
    tasks.push_back(std::move(bin.task));
  }
  return tasks;
}

}  // namespace

StoredFile WithDrops(const MergeBase& base, const Merged& merged, std::size_t file) {
  StoredFile stored = base.stored.files[file].file;
  if (const auto dropped = merged.dropped.find(file); dropped != merged.dropped.end()) stored.dropped = dropped->second;
  return stored;
}

std::vector<WriteTask> PackUpsert(const MergeBase& base, const Merged& merged, const PartitionSpelling& spell,
                                  std::int64_t file_bytes, bool every_file) {
  std::map<std::string, std::vector<Bin>> partitions;
  for (const auto& [name, new_rows] : merged.new_rows) partitions.try_emplace(spell(name));
  for (std::size_t i = 0; i < base.stored.files.size(); ++i) {
    const LiveFile& live = base.stored.files[i];
    if (!every_file && !merged.dropped.contains(i) && !partitions.contains(live.partition)) continue;
    partitions[live.partition].push_back(
        {{.partition = live.partition, .copied = {WithDrops(base, merged, i)}}, live.file.size_bytes});
  }
  for (const auto& [name, new_rows] : merged.new_rows) {
    const std::string partition = spell(name);
    std::vector<Bin>& bins = partitions[partition];
    std::ranges::stable_sort(bins, {}, [](const Bin& bin) { return std::pair(!bin.is_needed(), bin.size_bytes); });
    FillBins(new_rows, partition, file_bytes, bins);
  }
  std::vector<Bin> needed;
  for (auto& [partition, bins] : partitions) {
    for (Bin& bin : bins) {
      if (every_file || bin.is_needed()) needed.push_back(std::move(bin));
    }
  }
  return Tasks(std::move(needed));
}

std::vector<WriteTask> PackCopy(const MergeBase& base, const Merged& merged, const std::string& partition,
                                std::int64_t file_bytes, int spread) {
  constexpr std::int64_t kWorthATaskBytes = 8 << 20;
  std::int64_t total_bytes = 0;
  for (const LiveFile& live : base.stored.files) total_bytes += live.file.size_bytes;
  const std::int64_t task_bytes = std::min(file_bytes, std::max(total_bytes / spread, kWorthATaskBytes));
  std::vector<Bin> bins{{{.partition = partition}}};
  for (std::size_t i = 0; i < base.stored.files.size(); ++i) {
    const std::int64_t size_bytes = base.stored.files[i].file.size_bytes;
    if (bins.back().size_bytes > 0 && bins.back().size_bytes + size_bytes > task_bytes)
      bins.push_back({{.partition = partition}});
    bins.back().task.copied.push_back(WithDrops(base, merged, i));
    bins.back().size_bytes += size_bytes;
  }
  for (const auto& [name, new_rows] : merged.new_rows) FillBins(new_rows, partition, file_bytes, bins);
  bins.front().task.even_if_empty = true;
  return Tasks(std::move(bins));
}

}  // namespace lakehand::cdc
