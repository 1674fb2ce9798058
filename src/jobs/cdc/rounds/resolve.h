#pragma once

#include <map>

#include "jobs/cdc/rounds/common.h"
#include "jobs/cdc/rounds/unchanged.h"
#include "merge/stash.h"

namespace lakehand::cdc {

// Of keys, but for `late` and `ties`, which count changes, and `duplicates`, which counts stored rows.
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
  std::vector<merge::Run> runs;
  int bucket_bits = 0;
  std::vector<std::uint32_t> run_of_source;
  bool every_key = false;  // judge keys that have no change too
  RowSources sources;      // only if some row has unchanged values
  std::vector<merge::OrderColumn> order;
  std::vector<std::string> key_changes;
};
LH_JSON_STRUCT(ResolvePlan, runs, bucket_bits, run_of_source, every_key, sources, order, key_changes)

struct ResolveReceipt {
  MergeCounts counts;
  std::map<std::int64_t, RowList> dropped;  // stored rows that go, by file
  std::map<std::int64_t, RowList> lost;     // stashed rows that are not to be written, by partition
  Filled filled;                            // rows to write in place of some of those
  std::vector<Lineage> unfilled;            // more such rows, which need the values of another key
  std::vector<OldKey> old_keys;             // where those may be
  std::vector<merge::Piece> deletes;        // the key and order of each delete to remember
  std::vector<std::string> duplicate_keys;  // a few
};
LH_JSON_STRUCT(ResolveReceipt, counts, dropped, lost, filled, unfilled, old_keys, deletes, duplicate_keys)

// Decides, for each key in a range of buckets, which row it is left with.
class ResolveRound {
 public:
  using Plan = ResolvePlan;
  using Task = merge::BucketRange;
  using Receipt = ResolveReceipt;
  static constexpr std::string_view kName = "cdc.resolve";
  static constexpr Workload kWorkload = Workload::kCompute;

  static Result<std::shared_ptr<ResolveRound>> Prepare(const TaskEnv& env, Plan plan);
  Result<Receipt> Run(const Task& task) const;

  const TaskEnv& env;
  Plan plan;
};

}  // namespace lakehand::cdc
