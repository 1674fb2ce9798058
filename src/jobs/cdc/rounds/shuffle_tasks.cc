#include "jobs/cdc/rounds/shuffle_tasks.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>

#include "jobs/task_memory.h"

namespace lakehand::cdc {
namespace {

constexpr std::size_t kDivisionsOfLevel = 16;

std::vector<merge::BucketRange> DivideBuckets(const jobs::WorkerCapacity& capacity, int bucket_bits,
                                              std::int64_t total_bytes) {
  constexpr std::int64_t kWorthATaskBytes = 512 << 10;
  if (total_bytes == 0) return {};
  const std::int64_t buckets = std::int64_t{1} << bucket_bits;
  // In memory, small tasks suit the caches; from storage, large ones save requests.
  const std::int64_t task_bytes =
      std::min<std::int64_t>(capacity.task_bytes / 4, capacity.is_remote ? 1 << 30 : 16 << 20);
  const std::int64_t for_memory = total_bytes / task_bytes;
  const std::int64_t for_threads = std::min<std::int64_t>(total_bytes / kWorthATaskBytes, capacity.cores - 1);
  const std::int64_t count = std::min(1 + std::max(for_memory, for_threads), buckets);
  std::vector<merge::BucketRange> ranges;
  for (std::int64_t i = 0; i < count; ++i) {
    ranges.push_back(
        {static_cast<std::uint32_t>(i * buckets / count), static_cast<std::uint32_t>((i + 1) * buckets / count)});
  }
  return ranges;
}

// A ShuffleDivision is the consecutive ranges of some tasks, with the blocks that hold their entries.
struct ShuffleDivision {
  std::span<const merge::BucketRange> ranges;
  std::vector<merge::ShuffleBlock> blocks;

  // Its tasks would make a request for each range and block, which is linear while either are few.
  [[nodiscard]] bool needs_level() const {
    return ranges.size() > kDivisionsOfLevel && blocks.size() > kMostReadDirectly;
  }
};

Result<std::vector<ShuffleDivision>> CombineOneLevel(const Env& env, jobs::WorkerPool& workers, int bucket_bits,
                                                     std::vector<ShuffleDivision> divisions) {
  std::vector<ShuffleDivision> next;
  std::vector<ShuffleTask> tasks;
  std::vector<std::size_t> division_of_task;
  for (ShuffleDivision& division : divisions) {
    if (!division.needs_level()) {
      next.push_back(std::move(division));
      continue;
    }
    const std::size_t count = division.ranges.size();
    const std::size_t share = std::max(kDivisionsOfLevel, (count + kDivisionsOfLevel - 1) / kDivisionsOfLevel);
    for (std::size_t first = 0; first < count; first += share) {
      const auto ranges = division.ranges.subspan(first, std::min(share, count - first));
      for (const auto blocks : std::views::chunk(division.blocks, static_cast<std::ptrdiff_t>(kMostReadDirectly))) {
        ShuffleTask& task = tasks.emplace_back();
        task.range = {ranges.front().first, ranges.back().end};
        task.blocks.assign(blocks.begin(), blocks.end());
        division_of_task.push_back(next.size());
      }
      next.push_back({.ranges = ranges});
    }
  }
  env.events.BeginStep("combining keys", std::ssize(tasks), Unit::kItems);
  const ShufflePlan plan{.bucket_bits = bucket_bits};
  auto outputs = LH_TRY(jobs::RunRound<CombineRound>(workers, plan, tasks));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    for (merge::ShuffleBlock& block : outputs[i]) next[division_of_task[i]].blocks.push_back(std::move(block));
  }
  return next;
}

}  // namespace

Result<std::vector<ShuffleTask>> DivideShuffle(const Env& env, jobs::WorkerPool& workers, ShufflePlan& plan,
                                               std::int64_t extra_bytes) {
  const jobs::WorkerCapacity capacity = workers.capacity();
  const std::vector<merge::BucketRange> ranges =
      DivideBuckets(capacity, plan.bucket_bits, extra_bytes + merge::SizeOfBlocks(plan.blocks));
  std::vector<ShuffleDivision> divisions;
  divisions.push_back({ranges, std::exchange(plan.blocks, {})});
  while (capacity.is_remote && std::ranges::any_of(divisions, &ShuffleDivision::needs_level)) {
    divisions = LH_TRY(CombineOneLevel(env, workers, plan.bucket_bits, std::move(divisions)));
  }
  if (divisions.size() == 1) plan.blocks = std::exchange(divisions.front().blocks, {});
  std::vector<ShuffleTask> tasks;
  for (const ShuffleDivision& division : divisions) {
    for (const merge::BucketRange range : division.ranges) tasks.push_back({range, division.blocks});
  }
  return tasks;
}

Result<std::vector<merge::BlockPart>> FindShuffledParts(Scratch& scratch, const ShufflePlan& plan,
                                                        const ShuffleTask& task) {
  return merge::FindBlockParts(scratch, task.blocks.empty() ? plan.blocks : task.blocks, plan.bucket_bits, task.range);
}

Result<std::shared_ptr<CombineRound>> CombineRound::Prepare(const jobs::TaskContext& context, Plan plan) {
  return std::make_shared<CombineRound>(context, std::move(plan));
}

Result<CombineRound::Output> CombineRound::Run(const Task& task) const {
  // A block is held up to three times over while it is saved, beside the parts that were read.
  const std::int64_t share_bytes = std::min<std::int64_t>(jobs::TaskBytes(context.env) / 4, 256 << 20);
  merge::ShuffleWriter blocks(context.scratch, plan.bucket_bits, share_bytes);
  const std::vector<merge::BlockPart> parts = LH_TRY(FindShuffledParts(context.scratch, plan, task));
  LH_TRY(merge::StreamEntries(context.env, context.scratch, parts, share_bytes,
                              [&](const merge::KeyEntry& entry) { return blocks.Add(entry); }));
  context.env.events.Advance(1);
  return blocks.Finish();
}

}  // namespace lakehand::cdc
