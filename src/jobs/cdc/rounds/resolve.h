#pragma once

#include "jobs/cdc/rounds/common.h"
#include "jobs/cdc/rounds/row_lists.h"
#include "jobs/cdc/rounds/shuffle_tasks.h"
#include "jobs/cdc/rounds/unchanged.h"
#include "merge/row_slices.h"

namespace lakehand::cdc {

// MergeCounts counts keys, except that `late` and `ties` count changes, and `duplicates` counts stored rows.
struct MergeCounts {
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  std::int64_t late = 0;
  std::int64_t duplicates = 0;
  std::int64_t ties = 0;
};
LH_JSON_STRUCT(MergeCounts, inserted, updated, deleted, late, duplicates, ties)

struct ResolvePlan {
  ShufflePlan shuffle;
  // `run_of_split` has the MergeInput::run of each split of the change files.
  std::vector<std::uint32_t> run_of_split;
  // A read task numbers its partitions by itself. For each split, this maps those numbers to the merge's.
  std::vector<std::vector<std::int32_t>> partitions_of_split;
  bool every_key = false;  // If `every_key` is set, keys that have no change are resolved too.
  RowLocations locations;  // `locations` is set only if some row has placeholders (unchanged.h).
  // merge::ResolveRules describes `order` and `key_changes`.
  std::vector<merge::OrderColumn> order;
  std::vector<std::string> key_changes;
  bool shuffles_rows = false;  // With `shuffles_rows`, the tasks leave their RowLists to the GatherRound.
};
LH_JSON_STRUCT(ResolvePlan, shuffle, run_of_split, partitions_of_split, every_key, locations, order, key_changes,
               shuffles_rows)

struct ResolveOutput {
  MergeCounts counts;
  RowLists lists;
  // `filled` has the winning rows that had placeholders (unchanged.h), with the real values filled in.
  Filled filled;
  // `unfilled` has the rows that are still to be filled in, because they need the values of another key.
  std::vector<RowVersions> unfilled;
  // `old_keys` has the deleted rows from which unfilled rows may take their values.
  std::vector<OldKey> old_keys;
  // `deletes` has the key and the order of each delete to remember.
  std::vector<merge::RowSlice> deletes;
  // `duplicate_keys` has a few of the keys that are stored more than once.
  std::vector<std::string> duplicate_keys;
};
LH_JSON_STRUCT(ResolveOutput, counts, lists, filled, unfilled, old_keys, deletes, duplicate_keys)

// A task of the ResolveRound decides, for each key in a range of buckets, which row the key is left with.
class ResolveRound {
 public:
  using Plan = ResolvePlan;
  using Task = ShuffleTask;
  using Output = ResolveOutput;
  static constexpr std::string_view kName = "cdc.resolve";
  static constexpr jobs::Workload kWorkload = jobs::Workload::kCompute;

  static Result<std::shared_ptr<ResolveRound>> Prepare(const jobs::TaskContext& context, Plan plan);
  Result<Output> Run(const Task& task) const;

  const jobs::TaskContext& context;
  Plan plan;
};

}  // namespace lakehand::cdc
