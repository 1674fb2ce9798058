#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "jobs/cdc/rounds/common.h"
#include "jobs/cdc/rounds/shuffle_tasks.h"
#include "merge/resolution.h"

// The resolve round decides on rows by their keys, and the write round needs those decisions by file and partition.

namespace lakehand::cdc {

// Each list stands with the number of its file or partition, which may have several.
using NumberedLists = std::vector<std::pair<std::int64_t, RowList>>;

struct RowLists {
  // `dropped` lists the stored rows to remove, by the index of their file.
  NumberedLists dropped;
  // `superseded` lists, by partition, the rows in scratch that are not to be written: they lost to another change or to
  // a stored row, or have a filled copy.
  NumberedLists superseded;
  // `inherited_ids` lists InheritedId values, by the partition of the new row.
  NumberedLists inherited_ids;
  // `shuffled` has the rows that the GatherRound is still to list.
  std::vector<merge::ShuffleBlock> shuffled;
};
LH_JSON_STRUCT(RowLists, dropped, superseded, inherited_ids, shuffled)

// Returns the lasting id that an entry carries in place of a log position, or kNoRowId.
std::int64_t RowIdCarriedBy(const merge::KeyEntry& entry);

// A RowListWriter saves RowLists in scratch, in a small share of a task's memory. `context` must outlive it.
class RowListWriter {
 public:
  explicit RowListWriter(const jobs::TaskContext& context);

  // From now on, rows go to RowLists::shuffled. `splits` is the number of splits of the change files.
  void Shuffle(int bucket_bits, std::size_t splits);
  // Lists a stored row as dropped, and a new one as superseded. With `inherited_id`, the new row takes that id instead.
  Status Add(const merge::RowVersion& version, std::int64_t inherited_id = kNoRowId);
  Result<RowLists> Finish();

 private:
  Status AddToShuffle(const merge::RowVersion& version, std::int64_t inherited_id);
  Status Save();

  Scratch& scratch_;
  std::int64_t limit_bytes_;
  std::int64_t held_bytes_ = 0;
  std::map<std::int64_t, std::vector<merge::RowId>> dropped_;
  std::map<std::int64_t, std::vector<merge::RowId>> superseded_;
  std::map<std::int64_t, std::vector<InheritedId>> inherited_ids_;
  std::optional<merge::ShuffleWriter> shuffle_;
  std::uint64_t hashes_of_split_ = 0;
  RowLists lists_;
};

// Many remote resolve tasks would each have a list for every file, and each write task would read from them all. So
// they shuffle their rows by split, and a task of the GatherRound lists those of a few splits.
class GatherRound {
 public:
  using Plan = ShufflePlan;
  using Task = ShuffleTask;
  using Output = RowLists;
  static constexpr std::string_view kName = "cdc.gather";
  static constexpr jobs::Workload kWorkload = jobs::Workload::kCompute;

  static Result<std::shared_ptr<GatherRound>> Prepare(const jobs::TaskContext& context, Plan plan);
  Result<Output> Run(const Task& task) const;

  const jobs::TaskContext& context;
  Plan plan;
};

}  // namespace lakehand::cdc
