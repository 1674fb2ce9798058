#include "jobs/cdc/merge.h"

#include <ranges>
#include <utility>

#include <arrow/api.h>

#include "jobs/cdc/find_rows.h"
#include "rows/arrow_result.h"

namespace lakehand::cdc {
namespace {

// A Merger decides what one batch does to the base's rows.
class Merger {
 public:
  // `start` has only its schema, its inputs and its batch.
  Merger(const Env& env, jobs::WorkerPool& workers, Merged start, const MergeBase& base)
      : env_(env),
        workers_(workers),
        base_(base),
        merged_(std::move(start)),
        batch_(*merged_.batch),
        slices_(batch_.slices) {
    resolve_.shuffle = {batch_.bucket_bits, batch_.blocks};
    resolve_.run_of_split = batch_.run_of_split;
    resolve_.partitions_of_split = batch_.partitions_of_split;
    resolve_.order = batch_.order;
    resolve_.key_changes = batch_.key_changes;
  }

  // With `every_key`, the keys that have no change are merged too.
  Result<Merged> Run(bool every_key) {
    resolve_.every_key = every_key;
    if (!batch_.blocks.empty() || every_key) {
      std::vector<merge::ShuffleBlock> stored =
          LH_TRY(NotFoundAsConflict(FindStoredRows(env_, workers_, batch_, merged_.schema, base_, every_key)));
      MoveInto(resolve_.shuffle.blocks, stored);
    }
    return NotFoundAsConflict(Resolve());
  }

 private:
  Result<Merged> Resolve() {
    if (batch_.partial_bytes > 0) LH_TRY(ListRowLocations());
    const auto tasks = LH_TRY(DivideShuffle(env_, workers_, resolve_.shuffle, 2 * batch_.partial_bytes));
    resolve_.shuffles_rows = workers_.capacity().is_remote && tasks.size() > kMostReadDirectly;
    env_.events.BeginStep("choosing rows", std::ssize(tasks), Unit::kItems);
    auto outputs = LH_TRY(jobs::RunRound<ResolveRound>(workers_, resolve_, tasks));
    for (ResolveOutput& output : outputs) Collect(output);
    LH_TRY(GatherRowLists());
    LH_TRY(FillAcrossKeys());
    for (merge::RowSlice& slice : slices_) {
      NewRows& new_rows = NewRowsOf(slice.partition);
      new_rows.slices.push_back(std::move(slice));
    }
    std::erase_if(merged_.new_rows, [](const auto& entry) {
      std::int64_t rows = 0;
      for (const merge::RowSlice& slice : entry.second.slices) rows += slice.rows;
      for (const RowList& list : entry.second.superseded) rows -= list.count;
      return rows == 0;
    });
    return std::move(merged_);
  }

  NewRows& NewRowsOf(std::int64_t partition) { return merged_.new_rows[batch_.partitions[partition]]; }

  Status ListRowLocations() {
    SchemaPtr schema = merged_.schema;
    if (!batch_.key_column.empty())
      schema = LH_TRY(schema->AddField(0, arrow::field(batch_.key_column, arrow::utf8())));
    RowLocations& locations = resolve_.locations;
    locations.schema = LH_TRY(merge::PackSchema(schema));
    locations.slices = batch_.slices;
    for (const LiveFile& live : base_.stored.files) locations.stored.push_back(live.file);
    locations.reading = base_.stored.reading;
    locations.filled_split = static_cast<std::uint32_t>(batch_.run_of_split.size());
    return {};
  }

  Status GatherRowLists() {
    if (shuffled_rows_.empty()) return {};
    ShufflePlan plan{batch_.bucket_bits, std::exchange(shuffled_rows_, {})};
    const auto tasks = LH_TRY(DivideShuffle(env_, workers_, plan, 0));
    env_.events.BeginStep("listing rows by file", std::ssize(tasks), Unit::kItems);
    auto outputs = LH_TRY(jobs::RunRound<GatherRound>(workers_, plan, tasks));
    for (RowLists& lists : outputs) Collect(lists);
    return {};
  }

  Status FillAcrossKeys() {
    constexpr std::size_t kRowsInTask = 1024;
    if (unfilled_.empty()) return {};
    FollowKeyChanges(unfilled_, std::move(old_keys_));
    std::vector<FillRound::Task> tasks;
    for (const auto some : std::views::chunk(unfilled_, kRowsInTask)) tasks.emplace_back(some.begin(), some.end());
    env_.events.BeginStep("following changed keys", std::ssize(tasks), Unit::kItems);
    auto outputs = LH_TRY(jobs::RunRound<FillRound>(workers_, resolve_.locations, tasks));
    for (Filled& filled : outputs) Collect(filled);
    return {};
  }

  void Collect(RowLists& lists) {
    for (auto& [file, list] : lists.dropped) merged_.dropped[file].push_back(std::move(list));
    for (auto& [partition, list] : lists.superseded) NewRowsOf(partition).superseded.push_back(std::move(list));
    for (auto& [partition, list] : lists.inherited_ids) NewRowsOf(partition).inherited_ids.push_back(std::move(list));
    MoveInto(shuffled_rows_, lists.shuffled);
  }

  void Collect(Filled& filled) {
    MoveInto(slices_, filled.slices);
    merged_.caveats.Add(filled.caveats);
  }

  void Collect(ResolveOutput& output) {
    MergeCounts& counts = merged_.counts;
    counts.inserted += output.counts.inserted;
    counts.updated += output.counts.updated;
    counts.deleted += output.counts.deleted;
    counts.late += output.counts.late;
    counts.duplicates += output.counts.duplicates;
    counts.ties += output.counts.ties;
    Collect(output.lists);
    Collect(output.filled);
    MoveInto(unfilled_, output.unfilled);
    MoveInto(old_keys_, output.old_keys);
    MoveInto(merged_.deletes, output.deletes);
    if (merged_.duplicate_keys.empty()) merged_.duplicate_keys = std::move(output.duplicate_keys);
  }

  const Env& env_;
  jobs::WorkerPool& workers_;
  const MergeBase& base_;
  Merged merged_;
  const ChangeBatch& batch_;
  ResolvePlan resolve_;
  std::vector<merge::RowSlice> slices_;  // These are the batch's, and those of the filled rows.
  std::vector<merge::ShuffleBlock> shuffled_rows_;
  std::vector<RowVersions> unfilled_;
  std::vector<OldKey> old_keys_;
};

}  // namespace

Result<Merged> MergeChanges(const Env& env, jobs::WorkerPool& workers, const ReadPlan& plan,
                            const std::vector<MergeInput>& inputs, const MergeBase& base) {
  Merged merged;
  ChangeBatch batch = LH_TRY(NotFoundAsConflict(ReadBatch(env, workers, plan, inputs, base.schema, merged.inputs)));
  merged.schema = batch.schema;
  merged.batch = std::make_shared<ChangeBatch>(std::move(batch));
  if (plan.only_checks) return merged;
  return Merger(env, workers, std::move(merged), base).Run(/*every_key=*/false);
}

Result<Merged> MergeAgain(const Env& env, jobs::WorkerPool& workers, const Merged& earlier, const MergeBase& base) {
  Merged start{.schema = earlier.schema, .inputs = earlier.inputs, .batch = earlier.batch};
  return Merger(env, workers, std::move(start), base).Run(/*every_key=*/false);
}

Result<std::vector<InputSummary>> FindEvents(const Env& env, jobs::WorkerPool& workers, const Rules& rules,
                                             const std::vector<MergeInput>& inputs) {
  const ReadPlan plan{.rules = rules, .skip_bad_files = true, .only_events = true};
  std::vector<InputSummary> summaries;
  LH_TRY(NotFoundAsConflict(ReadBatch(env, workers, plan, inputs, nullptr, summaries)));
  return summaries;
}

Result<Merged> MergeDuplicates(const Env& env, jobs::WorkerPool& workers, const Rules& rules, const MergeBase& base) {
  std::int64_t total_bytes = 0;
  for (const LiveFile& live : base.stored.files) total_bytes += live.file.size_bytes;
  const auto no_changes = std::make_shared<ChangeBatch>();
  no_changes->rules = rules;
  no_changes->bucket_bits = BucketBitsFor(total_bytes);
  return Merger(env, workers, {.schema = base.schema, .batch = no_changes}, base).Run(/*every_key=*/true);
}

}  // namespace lakehand::cdc
