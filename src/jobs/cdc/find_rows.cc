#include "jobs/cdc/find_rows.h"

#include <algorithm>

#include "jobs/cdc/rounds/footers.h"
#include "jobs/cdc/rounds/locate.h"

namespace lakehand::cdc {
namespace {

bool MayHoldChangedKey(const ChangeBatch& batch, const FileKeys& keys) {
  return keys.rows != 0 && batch.keys.MayOverlap(keys.bounds);
}

// Returns the sorted indices of the files that their bounds do not rule out. A locate task reads its file's footer
// anyway, but only a few of those tasks run at once.
Result<std::vector<std::uint32_t>> SelectFilesToLocateIn(const Env& env, jobs::WorkerPool& workers,
                                                         const ChangeBatch& batch, const LiveFiles& stored) {
  std::vector<std::uint32_t> selected;
  std::vector<std::uint32_t> unknown;
  for (std::uint32_t i = 0; i < stored.files.size(); ++i) {
    const LiveFile& live = stored.files[i];
    if (!batch.keys.MayOverlap(live.key_bounds) || (live.keys && !MayHoldChangedKey(batch, *live.keys))) continue;
    (live.keys || live.key_bounds ? selected : unknown).push_back(i);
  }
  std::vector<FileKeys> keys;
  if (std::ssize(unknown) >= kManyFooters && batch.keys.RulesOutAnything())
    keys = LH_TRY(ReadFileKeys(env, workers, batch.rules.key, stored, unknown));
  for (std::size_t i = 0; i < unknown.size(); ++i) {
    if (keys.empty() || MayHoldChangedKey(batch, keys[i])) selected.push_back(unknown[i]);
  }
  std::ranges::sort(selected);
  return selected;
}

}  // namespace

bool IsSmallBatch(const ChangeBatch& batch, const LiveFiles& stored) {
  constexpr std::int64_t kMostBytes = 8 << 20;  // Each worker holds the keys.
  std::int64_t changes = 0;
  for (const merge::ShuffleBlock& block : batch.blocks) changes += block.entries;
  std::int64_t rows = 0;
  for (const LiveFile& live : stored.files) rows += live.keys ? live.keys->rows : 0;
  return changes <= rows / 1000 && merge::SizeOfBlocks(batch.blocks) <= kMostBytes;
}

Result<std::vector<merge::ShuffleBlock>> FindStoredRows(const Env& env, jobs::WorkerPool& workers,
                                                        const ChangeBatch& batch, const SchemaPtr& schema,
                                                        const MergeBase& base, bool every_key) {
  LocatePlan plan{.rules = batch.rules,
                  .every_key = every_key,
                  .keys = batch.keys,
                  .least_order = batch.least_order,
                  .forget_deletes_before_ms = base.forget_deletes_before_ms,
                  .bucket_bits = batch.bucket_bits,
                  .reading = base.stored.reading};
  plan.reading.checks_keys = every_key;
  plan.schema = LH_TRY(merge::PackSchema(schema));
  // Each worker would read all the batch's keys for a filter of its own, which only a small batch is worth.
  const jobs::WorkerCapacity capacity = workers.capacity();
  plan.filters = !every_key && (!capacity.is_remote || merge::SizeOfBlocks(batch.blocks) <= capacity.task_bytes / 4);
  if (plan.filters) plan.batch = batch.blocks;

  const bool may_use_indexes = plan.filters && IsSmallBatch(batch, base.stored);
  const std::vector<std::uint32_t> selected = LH_TRY(SelectFilesToLocateIn(env, workers, batch, base.stored));
  std::vector<LocateTask> tasks;
  for (const std::uint32_t split : selected) {
    const LiveFile& live = base.stored.files[split];
    tasks.push_back({.split = split, .file = live.file});
    if (!may_use_indexes || live.index_path.empty()) continue;
    tasks.back().index_path = live.index_path;
    tasks.back().rows = live.keys->rows;
    plan.uses_indexes = true;
  }
  for (const DeletesFile& file : base.deletes) {
    if (batch.order.empty() && file.greatest_order <= batch.least_order) continue;
    tasks.push_back({.file = {base.state_folder.PathOf(file.name), file.size_bytes}, .holds_deletes = true});
  }
  env.events.BeginStep("finding stored rows", std::ssize(tasks), Unit::kItems);
  auto outputs = LH_TRY(jobs::RunRound<LocateRound>(workers, plan, tasks));
  std::vector<merge::ShuffleBlock> found;
  for (auto& blocks : outputs) MoveInto(found, blocks);
  return found;
}

}  // namespace lakehand::cdc
