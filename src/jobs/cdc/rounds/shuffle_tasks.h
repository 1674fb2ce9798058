#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "jobs/executor.h"
#include "merge/shuffle.h"

// The tasks of some rounds each take a range of buckets from shuffle blocks. If every task read from every block, the
// requests of remote workers would grow with the square of the batch. So their blocks are first combined, in levels.
// Each level divides the buckets further, and joins the parts of many blocks that fall in one division.

namespace lakehand::cdc {

// A remote task reads a part of up to this many blobs as they are. Joining so few would cost more than it saves.
inline constexpr std::size_t kMostReadDirectly = 64;

struct ShufflePlan {
  int bucket_bits = 0;
  std::vector<merge::ShuffleBlock> blocks;  // A task reads these unless it has blocks of its own.
};
LH_JSON_STRUCT(ShufflePlan, bucket_bits, blocks)

struct ShuffleTask {
  merge::BucketRange range;
  std::vector<merge::ShuffleBlock> blocks;
};
LH_JSON_STRUCT(ShuffleTask, range, blocks)

// Returns tasks that cover all buckets in order, or none if there is no entry. Beside the entries, they will hold
// `extra_bytes` in all. If it combines the blocks of `plan`, it gives the new ones to the tasks and leaves none there.
Result<std::vector<ShuffleTask>> DivideShuffle(const Env& env, jobs::WorkerPool& workers, ShufflePlan& plan,
                                               std::int64_t extra_bytes);

// Returns where the task's entries lie.
Result<std::vector<merge::BlockPart>> FindShuffledParts(Scratch& scratch, const ShufflePlan& plan,
                                                        const ShuffleTask& task);

// A task of the CombineRound saves its entries again, in as few blocks as its memory allows.
class CombineRound {
 public:
  using Plan = ShufflePlan;
  using Task = ShuffleTask;
  using Output = std::vector<merge::ShuffleBlock>;
  static constexpr std::string_view kName = "cdc.combine";
  static constexpr jobs::Workload kWorkload = jobs::Workload::kCompute;

  static Result<std::shared_ptr<CombineRound>> Prepare(const jobs::TaskContext& context, Plan plan);
  Result<Output> Run(const Task& task) const;

  const jobs::TaskContext& context;
  Plan plan;
};

}  // namespace lakehand::cdc
