#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "jobs/cdc/change_batch.h"
#include "jobs/cdc/remembered_deletes.h"
#include "jobs/cdc/rounds/resolve.h"
#include "jobs/cdc/target/stored_files.h"

// These functions run the rounds that decide a merge, from read to resolve and fill. They write nothing but scratch.

namespace lakehand::cdc {

// Turns kNotFound into kConflict, since another writer may commit and clean during a run.
template <typename T>
Result<T> NotFoundAsConflict(Result<T> result) {
  if (!result.Is(ErrorKind::kNotFound)) return result;
  return result.error()
      .As(ErrorKind::kConflict)
      .WithHint(
          "The file vanished during the run. Run the command again. If it is still missing, `lakehand cdc verify` "
          "shows what a table has lost.");
}

// A MergeBase is the table that the changes are applied to.
struct MergeBase {
  // The schema is null if there is no table yet. For MergeChanges, it must lack the day columns.
  SchemaPtr schema;
  LiveFiles stored;
  StateFolder state_folder;  // The folder holds the files of `deletes`.
  std::vector<DeletesFile> deletes;
  std::int64_t forget_deletes_before_ms = 0;
};

// NewRows holds the new rows of one partition: the rows in `slices`, less those that `superseded` lists.
struct NewRows {
  std::vector<merge::RowSlice> slices;
  std::vector<RowList> superseded;
  std::vector<RowList> inherited_ids;  // These list InheritedId values.
};

// Merged is the result of a merge: which stored rows go, and which new rows are to be written.
struct Merged {
  SchemaPtr schema;  // The schema is the base's, evolved. It is null if there is still none.
  std::vector<InputSummary> inputs;
  std::shared_ptr<const ChangeBatch> batch;
  MergeCounts counts;
  changes::Caveats caveats;  // The caveats are those of the merge itself. The inputs have their own.
  // `dropped` lists the stored rows to remove, by index into the base's files.
  std::map<std::size_t, std::vector<RowList>> dropped;
  // `new_rows` has the new rows by the name of their partition, and only the partitions that get a row.
  std::map<std::string, NewRows> new_rows;
  // `deletes` has the key and the order of each delete to remember.
  std::vector<merge::RowSlice> deletes;
  std::vector<std::string> duplicate_keys;  // `duplicate_keys` has a few of the keys that are stored more than once.
};

// Merges the changes of `inputs`, which must be in source order, with `base`. The caller need not set the `schema` and
// the `bucket_bits` of `plan`. The result refers to the scratch of `workers`, so the same pool must write it.
Result<Merged> MergeChanges(const Env& env, jobs::WorkerPool& workers, const ReadPlan& plan,
                            const std::vector<MergeInput>& inputs, const MergeBase& base);

// Merges the changes of `earlier` with another state of the same table, without reading their files again. `workers`
// must be the same.
Result<Merged> MergeAgain(const Env& env, jobs::WorkerPool& workers, const Merged& earlier, const MergeBase& base);

// Looks for truncates and loads in the files, and reads no row. Returns a summary for each input, in which only `seen`
// is meaningful. A bad file is no error, and its `seen` is empty.
Result<std::vector<InputSummary>> FindEvents(const Env& env, jobs::WorkerPool& workers, const Rules& rules,
                                             const std::vector<MergeInput>& inputs);

// Returns a merge that drops all but the row of the greatest order, for each key that the base holds more than once.
Result<Merged> MergeDuplicates(const Env& env, jobs::WorkerPool& workers, const Rules& rules, const MergeBase& base);

}  // namespace lakehand::cdc
