#include "merge/entry_sorter.h"

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

namespace lakehand::merge {
namespace {

constexpr std::int64_t kMostSortedAtOnceBytes = 256 << 20;

void AppendRankNumber(std::uint32_t number, std::string& out) {
  const std::uint32_t big_endian = std::byteswap(number);
  out.append(reinterpret_cast<const char*>(&big_endian), sizeof big_endian);
}

}  // namespace

EntrySorter::EntrySorter(const Env& env, std::int64_t memory_bytes)
    : env_(env),
      memory_bytes_(std::min(memory_bytes, kMostSortedAtOnceBytes)),
      scratch_(MakeSpillingScratch(0, env.limits.spill_folder)),
      sorter_(*scratch_, 1, memory_bytes_) {}

Status EntrySorter::Add(const KeyEntry& entry, const EntryRank& rank) {
  bytes_.clear();
  AppendRankNumber(static_cast<std::uint32_t>(entry.key.size()), bytes_);
  bytes_.append(entry.key);
  AppendRankNumber(rank.run, bytes_);
  bytes_.append(rank.position).push_back('\0');
  AppendRankNumber(rank.row.split, bytes_);
  AppendRankNumber(rank.row.slot, bytes_);
  const auto key_size = static_cast<std::uint32_t>(bytes_.size());
  PackEntry(entry, bytes_);
  return sorter_.Add({.bytes = bytes_, .key_size = key_size});
}

Status EntrySorter::Drain(const std::function<Status(const KeyEntry&)>& visit,
                          const std::function<Status(std::string_view key)>& end_key) && {
  // The temporary takes the sorter's buffer along, which makes room for the merge.
  std::vector<std::vector<SortedRun>> runs = LH_TRY(BucketSorter(std::move(sorter_)).Finish());
  std::string key;
  bool has_key = false;
  LH_TRY(MergeRuns(env_, *scratch_, std::move(runs.front()), memory_bytes_, [&](const RunEntry& sorted) -> Status {
    const KeyEntry entry = UnpackEntry(sorted.row().data());
    if (has_key && entry.key != key) LH_TRY(end_key(key));
    key = entry.key;
    has_key = true;
    return visit(entry);
  }));
  return has_key ? end_key(key) : Status();
}

}  // namespace lakehand::merge
