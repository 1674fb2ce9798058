#include "jobs/cdc/rounds/row_lists.h"

#include <algorithm>
#include <cstring>
#include <string>

namespace lakehand::cdc {
namespace {

std::uint32_t SplitOfListed(const merge::RowId& row) { return row.split; }
std::uint32_t SplitOfListed(const InheritedId& inherited) { return inherited.row.split; }

// Moves the items of `groups` into one blob, and adds a list for each group to `lists`.
template <typename Item>
Status SaveNumberedLists(Scratch& scratch, std::map<std::int64_t, std::vector<Item>>& groups, NumberedLists& lists) {
  if (groups.empty()) return {};
  const std::size_t first_list = lists.size();
  std::string bytes;
  for (const auto& [number, items] : groups) {
    RowList list{.first = static_cast<std::int64_t>(bytes.size() / sizeof(Item)), .count = std::ssize(items)};
    list.least_split = list.greatest_split = SplitOfListed(items.front());
    for (const Item& item : items) {
      list.least_split = std::min(list.least_split, SplitOfListed(item));
      list.greatest_split = std::max(list.greatest_split, SplitOfListed(item));
    }
    lists.emplace_back(number, std::move(list));
    bytes.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item));
  }
  groups.clear();
  const std::string blob = LH_TRY(scratch.Save(std::move(bytes)));
  for (std::size_t i = first_list; i < lists.size(); ++i) lists[i].second.blob = blob;
  return {};
}

}  // namespace

std::int64_t RowIdCarriedBy(const merge::KeyEntry& entry) {
  std::int64_t id = kNoRowId;
  if (entry.position.size() == sizeof id) std::memcpy(&id, entry.position.data(), sizeof id);
  return id;
}

RowListWriter::RowListWriter(const jobs::TaskContext& context)
    : scratch_(context.scratch), limit_bytes_(std::min<std::int64_t>(jobs::TaskBytes(context.env) / 8, 256 << 20)) {}

void RowListWriter::Shuffle(int bucket_bits, std::size_t splits) {
  shuffle_.emplace(scratch_, bucket_bits, limit_bytes_);
  hashes_of_split_ = UINT64_MAX / std::max<std::uint64_t>(splits, 1);
}

Status RowListWriter::Add(const merge::RowVersion& version, std::int64_t inherited_id) {
  if (shuffle_) return AddToShuffle(version, inherited_id);
  if (inherited_id != kNoRowId) {
    inherited_ids_[version.partition].push_back({version.row, inherited_id});
  } else if (version.kind == merge::EntryKind::kStored) {
    dropped_[version.row.split].push_back(version.row);
  } else {
    superseded_[version.partition].push_back(version.row);
  }
  held_bytes_ += static_cast<std::int64_t>(inherited_id != kNoRowId ? sizeof(InheritedId) : sizeof(merge::RowId));
  return held_bytes_ < limit_bytes_ ? Status() : Save();
}

Result<RowLists> RowListWriter::Finish() {
  LH_TRY(Save());
  if (shuffle_) lists_.shuffled = LH_TRY(shuffle_->Finish());
  return std::move(lists_);
}

// A write task takes the new rows of neighbouring splits, so those stay together. Stored files are scattered, since the
// ones that lose rows are often neighbours.
Status RowListWriter::AddToShuffle(const merge::RowVersion& version, std::int64_t inherited_id) {
  constexpr std::uint64_t kScatter = 0x9E3779B97F4A7C15;
  const std::uint64_t step = version.kind == merge::EntryKind::kStored ? kScatter : hashes_of_split_;
  merge::KeyEntry entry{
      .hash = version.row.split * step, .kind = version.kind, .row = version.row, .partition = version.partition};
  if (inherited_id != kNoRowId)
    entry.position = std::string_view(reinterpret_cast<const char*>(&inherited_id), sizeof inherited_id);
  return shuffle_->Add(entry);
}

Status RowListWriter::Save() {
  held_bytes_ = 0;
  LH_TRY(SaveNumberedLists(scratch_, dropped_, lists_.dropped));
  LH_TRY(SaveNumberedLists(scratch_, superseded_, lists_.superseded));
  return SaveNumberedLists(scratch_, inherited_ids_, lists_.inherited_ids);
}

Result<std::shared_ptr<GatherRound>> GatherRound::Prepare(const jobs::TaskContext& context, Plan plan) {
  return std::make_shared<GatherRound>(context, std::move(plan));
}

Result<RowLists> GatherRound::Run(const Task& task) const {
  RowListWriter lists(context);
  const std::vector<merge::BlockPart> parts = LH_TRY(FindShuffledParts(context.scratch, plan, task));
  const auto add = [&](const merge::KeyEntry& entry) {
    return lists.Add(merge::RowVersion::Of(entry), RowIdCarriedBy(entry));
  };
  LH_TRY(merge::StreamEntries(context.env, context.scratch, parts, jobs::TaskBytes(context.env) / 4, add));
  context.env.events.Advance(1);
  return lists.Finish();
}

}  // namespace lakehand::cdc
