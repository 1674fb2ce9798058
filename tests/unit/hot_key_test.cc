#include <algorithm>
#include <random>
#include <ranges>
#include <string>
#include <vector>

#include <arrow/api.h>

#include "base/text.h"
#include "jobs/cdc/rounds/resolve.h"
#include "jobs/cdc/rounds/write_task.h"
#include "jobs/task_memory.h"
#include "merge/resolution.h"
#include "testing.h"

namespace lakehand::cdc {
namespace {

class MeasuredScratch final : public Scratch {
 public:
  Result<std::string> Save(std::string bytes) override { return held_->Save(std::move(bytes)); }
  Status Read(const std::string& name, std::int64_t offset, std::span<char> out) override {
    return held_->Read(name, offset, out);
  }
  Status ReadMany(std::span<const Range> ranges) override {
    std::int64_t size_bytes = 0;
    for (const Range& range : ranges) size_bytes += std::ssize(range.out);
    most_read_bytes = std::max(most_read_bytes, size_bytes);
    return held_->ReadMany(ranges);
  }

  std::int64_t most_read_bytes = 0;

 private:
  std::unique_ptr<Scratch> held_ = MakeSpillingScratch(1 << 30, testing::TempDir());
};

// Half of the entries have one key. Their positions are PostgreSQL's: of a snapshot, unanchored, or anchored.
ResolvePlan PlanWithHotKey(Scratch& scratch, std::uint32_t seed) {
  using merge::EntryKind;
  constexpr int kBucketBits = 2;
  const std::vector kinds{EntryKind::kStored, EntryKind::kRememberedDelete, EntryKind::kDelete,
                          EntryKind::kUpsert, EntryKind::kUpsert,           EntryKind::kUpsert};
  const std::vector<std::string> endings{".0", ".1", ".2." + std::string(20, '0')};
  std::mt19937 random(seed);
  merge::ShuffleWriter blocks(scratch, kBucketBits, 2 << 10);
  for (std::uint32_t slot = 0; slot < 6000; ++slot) {
    const std::string key = random() % 2 == 0 ? "hot" : std::to_string(random() % 600);
    const std::string& ending = endings[random() % endings.size()];
    const std::string position = fmt::format("{:020}{}", random() % 300, ending);
    const std::string order = '\2' + position + std::string(2, '\0');
    const std::int64_t row_id = slot;
    merge::KeyEntry entry{.hash = merge::HashKey(key), .key = key, .order = order};
    entry.kind = kinds[random() % kinds.size()];
    entry.row = {static_cast<std::uint32_t>(random() % 4), slot};
    entry.partition = static_cast<std::int32_t>(random() % 2);
    if (entry.kind == EntryKind::kStored)
      entry.position = std::string_view(reinterpret_cast<const char*>(&row_id), sizeof row_id);
    if (entry.kind >= EntryKind::kUpsert) entry.position = position;
    Must(blocks.Add(entry));
  }
  ResolvePlan plan;
  plan.shuffle = {kBucketBits, Must(blocks.Finish())};
  plan.run_of_split = {0, 0, 1, 2};
  plan.partitions_of_split.assign(4, std::vector<std::int32_t>{5, 7});
  return plan;
}

template <typename Item>
void DescribeListed(Scratch& scratch, std::string_view what, const NumberedLists& lists,
                    std::vector<std::string>& lines) {
  for (const auto& [number, list] : lists) {
    std::string item(sizeof(Item), '\0');
    for (std::int64_t i = list.first; i < list.first + list.count; ++i) {
      Must(scratch.Read(list.blob, i * std::ssize(item), item));
      lines.push_back(fmt::format("{} {} {}", what, number, Hex(item)));
    }
  }
}

// Returns all that the round decides, as sorted lines.
std::vector<std::string> ResolveHotKey(std::uint32_t seed, std::int64_t memory_bytes, bool shuffles_rows) {
  World world;
  world.env.limits.memory_bytes = memory_bytes;
  world.env.limits.spill_folder = world.folder;
  MeasuredScratch scratch;
  const jobs::TaskContext context{world.env, *world.store, *world.store, scratch};
  ResolvePlan plan = PlanWithHotKey(scratch, seed);
  plan.shuffles_rows = shuffles_rows;
  const ShuffleTask all{.range = {0, 1U << plan.shuffle.bucket_bits}};
  ResolveOutput output = Must(Must(ResolveRound::Prepare(context, plan))->Run(all));
  if (shuffles_rows) {
    EXPECT_TRUE(output.lists.dropped.empty());
    const ShufflePlan shuffled{plan.shuffle.bucket_bits, output.lists.shuffled};
    output.lists = Must(Must(GatherRound::Prepare(context, shuffled))->Run(all));
  }
  EXPECT_LE(scratch.most_read_bytes, jobs::TaskBytes(world.env) / 3);

  std::vector<std::string> lines{DumpJson(Json(output.counts))};
  DescribeListed<merge::RowId>(scratch, "dropped", output.lists.dropped, lines);
  DescribeListed<merge::RowId>(scratch, "superseded", output.lists.superseded, lines);
  DescribeListed<InheritedId>(scratch, "inherits", output.lists.inherited_ids, lines);
  const BatchPtr deletes = Must(merge::LoadRows(scratch, output.deletes.at(0)));
  const auto& keys = static_cast<const arrow::StringArray&>(*deletes->column(0));
  const auto& orders = static_cast<const arrow::BinaryArray&>(*deletes->column(1));
  for (std::int64_t row = 0; row < deletes->num_rows(); ++row)
    lines.push_back(fmt::format("deleted {} {}", keys.GetView(row), Hex(orders.GetView(row))));
  std::ranges::sort(lines);
  return lines;
}

TEST(HotKey, IsResolvedAlikeInAnyMemory) {
  for (std::uint32_t seed = 1; seed <= 3; ++seed) {
    const std::vector<std::string> in_plenty = ResolveHotKey(seed, 1 << 30, false);
    EXPECT_THAT(in_plenty, testing::Contains(testing::StartsWith("inherits")));
    EXPECT_EQ(ResolveHotKey(seed, 64 << 10, false), in_plenty);
    EXPECT_EQ(ResolveHotKey(seed, 64 << 10, true), in_plenty);
  }
}

TEST(HotKey, LeavesOnlyThePartialUpsertsThatMayHoldAValue) {
  merge::KeyPlayer player(merge::ResolveRules{});
  for (std::uint32_t slot = 0; slot < 100'000; ++slot) {
    const auto marks = static_cast<std::uint16_t>(slot == 500 ? 3 : 1 + (slot % 2));
    player.Play({.kind = merge::EntryKind::kPartialUpsert, .row = {0, slot}, .order = "\2", .marks = marks});
  }
  std::vector<std::uint32_t> slots;
  for (const merge::RowVersion& version : player.resolution().survivor.rows) slots.push_back(version.row.slot);
  EXPECT_THAT(slots, testing::ElementsAre(0U, 500U, 99'998U, 99'999U));
  EXPECT_EQ(player.resolution().losers.size(), 99'999U);
}

TEST(HotKey, LeavesOnePartialUpsertForEachOfManyMarks) {
  merge::KeyPlayer player(merge::ResolveRules{});
  for (std::uint32_t slot = 0; slot < 5U * merge::kMostMarks; ++slot) {
    const auto marks = static_cast<std::uint16_t>(1 + (slot % merge::kMostMarks));
    player.Play({.kind = merge::EntryKind::kPartialUpsert, .row = {0, slot}, .order = "\2", .marks = marks});
  }
  EXPECT_EQ(player.resolution().survivor.rows.size(), 1U + merge::kMostMarks);
}

TEST(HotKey, KeepsPartialUpsertsWhoseMarksCannotBeCompared) {
  merge::KeyPlayer player(merge::ResolveRules{});
  for (std::uint32_t i = 0; i < 10; ++i) {
    player.Play({.kind = merge::EntryKind::kPartialUpsert, .row = {i, 0}, .order = "\2", .marks = 1});
    player.Play({.kind = merge::EntryKind::kPartialUpsert, .row = {i, 1}, .order = "\2"});
    player.Play({.kind = merge::EntryKind::kPartialUpsert, .row = {i, 2}, .order = "\2"});
  }
  EXPECT_EQ(player.resolution().survivor.rows.size(), 30U);
}

TEST(HotKey, HasItsListsReadAMegabyteAtATime) {
  constexpr std::uint32_t kRows = 300'000;
  World world;
  MeasuredScratch scratch;
  const jobs::TaskContext context{world.env, *world.store, *world.store, scratch};
  RowListWriter writer(context);
  for (std::uint32_t slot = kRows; slot > 0; --slot) Must(writer.Add({.row = {0, slot - 1}}));
  const RowLists lists = Must(writer.Finish());
  StoredFile file;
  for (const auto& [number, list] : lists.dropped) file.dropped.push_back(list);
  EXPECT_TRUE(std::ranges::equal(Must(ReadDroppedRows(scratch, file)), std::views::iota(0U, kRows)));
  EXPECT_EQ(scratch.most_read_bytes, 1 << 20);
}

}  // namespace
}  // namespace lakehand::cdc
