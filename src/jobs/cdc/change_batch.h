#pragma once

#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

#include "jobs/cdc/rounds/read.h"

namespace lakehand::cdc {

// A MergeInput is one change file to merge.
struct MergeInput {
  // `file.path` is the full path, and `file.modified` is the time that its changes get if they have none.
  ObjectInfo file;
  std::uint32_t run = 0;               // An earlier run's changes come first in source order.
  std::int64_t from_us = kEarliestUs;  // Changes before the event time `from_us` are left out.
  // `from_bytes` and `until_bytes` select a range of a file that has grown, as in changes::Part.
  std::int64_t from_bytes = 0;
  std::int64_t until_bytes = 0;
};

// An InputSummary says what reading one MergeInput found.
struct InputSummary {
  std::string problem;  // `problem` says why the file was skipped, and is otherwise empty.
  std::string content_hash;
  std::int64_t changes = 0;
  std::int64_t unordered_deletes = 0;
  std::int64_t first_event_us = kLatestUs;
  std::int64_t last_event_us = kEarliestUs;
  changes::Observations seen;  // The last input's summary has the `column_lists` of all, and the others have none.
};

// A ChangeBatch is what the read round has made of some change files. It does not depend on the table's rows.
struct ChangeBatch {
  Rules rules;
  std::string key_column;  // This is RowFormatSpec::key_column.
  SchemaPtr schema;        // The schema is the table's, evolved. It is null if there is still none.
  int bucket_bits = 0;
  std::vector<merge::ShuffleBlock> blocks;
  std::vector<merge::RowSlice> slices;
  std::vector<std::string> partitions;  // A slice's partition is an index into these names.
  // ResolvePlan describes the next four members.
  std::vector<std::uint32_t> run_of_split;
  std::vector<std::vector<std::int32_t>> partitions_of_split;
  std::vector<merge::OrderColumn> order;
  std::vector<std::string> key_changes;
  // ReadOutput describes these.
  KeyRange keys;
  std::string least_order{kAboveEveryOrder};
  std::int64_t partial_bytes = 0;
};

// Reads `inputs`, which must be in source order, for a table of `schema`, which may be null. Appends a summary of each
// to `summaries`. The caller need not set the `schema` and the `bucket_bits` of `plan`.
Result<ChangeBatch> ReadBatch(const Env& env, jobs::WorkerPool& workers, const ReadPlan& plan,
                              const std::vector<MergeInput>& inputs, const SchemaPtr& schema,
                              std::vector<InputSummary>& summaries);

// Returns enough bits for one bucket to fit in any task's memory. A task takes as many buckets as it has room for.
int BucketBitsFor(std::int64_t input_bytes);

template <typename T>
void MoveInto(std::vector<T>& all, std::vector<T>& more) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

}  // namespace lakehand::cdc
