#pragma once

#include <limits>

#include "jobs/cdc/rounds/common.h"
#include "jobs/cdc/target/row_format.h"
#include "merge/row_slices.h"

namespace lakehand::cdc {

inline constexpr std::int64_t kEarliestUs = std::numeric_limits<std::int64_t>::min();
inline constexpr std::int64_t kLatestUs = std::numeric_limits<std::int64_t>::max();
// kAboveEveryOrder sorts after every order that is written in hexadecimal.
inline constexpr std::string_view kAboveEveryOrder = "~";

struct ReadPlan {
  Rules rules;
  // The schema has the table's data columns so far, packed by merge::PackSchema.
  std::string schema;
  RowFormatSpec format;
  // `reserves_day_columns` is set if some table of the pipeline adds the columns year, month and day.
  bool reserves_day_columns = false;
  bool skip_bad_files = false;
  std::int64_t until_us = kLatestUs;  // Changes from the event time `until_us` on are left out.
  int bucket_bits = 0;
  bool only_events = false;     // With `only_events`, tasks look for truncates and loads, and read no row.
  bool only_checks = false;     // With `only_checks`, the rows are read but not merged.
  bool keeps_defaults = false;  // With `keeps_defaults`, new columns get their defaults (column_defaults.h).
};
LH_JSON_STRUCT(ReadPlan, rules, schema, format, reserves_day_columns, skip_bad_files, until_us, bucket_bits,
               only_events, only_checks, keeps_defaults)

struct ReadTask {
  std::uint32_t split = 0;
  std::string path;
  std::int64_t size_bytes = 0;
  std::int64_t file_time_us = 0;  // `file_time_us` is the time of the changes that have no time of their own.
  std::string etag;
  changes::Part part;
  std::int64_t from_us = kEarliestUs;  // Changes before the event time `from_us` are left out.
  bool reads_rows = true;
  bool hashes = false;  // One task of each file makes its content hash.
};
LH_JSON_STRUCT(ReadTask, split, path, size_bytes, file_time_us, etag, part, from_us, reads_rows, hashes)

struct ReadOutput {
  std::string problem;         // `problem` says why the file is bad. If it is set, only `content_hash` is meaningful.
  std::string content_hash;    // It is set only with ReadTask::hashes.
  std::string schema;          // The schema is the plan's, evolved to hold the rows, or empty if it is the same.
  std::string fallback_types;  // `fallback_types` is SchemaFitter::fallback_types, packed like `schema`.
  changes::Observations seen;
  // `key_changes` has the log positions of the rows that have placeholders (unchanged.h) and may have changed their
  // key.
  std::vector<std::string> key_changes;
  std::vector<merge::ShuffleBlock> blocks;
  std::vector<merge::RowSlice> slices;
  // In `blocks` and `slices`, a partition is an index into `partitions`, which has their names.
  std::vector<std::string> partitions;
  std::int64_t changes = 0;
  std::int64_t unordered_deletes = 0;
  // `partial_bytes` is roughly the size of the rows that have placeholders.
  std::int64_t partial_bytes = 0;
  // `least_order` is the least order of the changes that can lose by their order, which are all but the unordered
  // deletes. It is in hexadecimal, which sorts as the bytes do.
  std::string least_order{kAboveEveryOrder};
  KeyRange keys;
  std::int64_t first_event_us = kLatestUs;
  std::int64_t last_event_us = kEarliestUs;
};
LH_JSON_STRUCT(ReadOutput, problem, content_hash, schema, fallback_types, seen, key_changes, blocks, slices, partitions,
               changes, unordered_deletes, partial_bytes, least_order, keys, first_event_us, last_event_us)

// A task of the ReadRound reads a part of a change file, sends each key to its bucket, and saves the rows in scratch by
// partition.
class ReadRound {
 public:
  using Plan = ReadPlan;
  using Task = ReadTask;
  using Output = ReadOutput;
  static constexpr std::string_view kName = "cdc.read";
  static constexpr jobs::Workload kWorkload = jobs::Workload::kCompute;

  static Result<std::shared_ptr<ReadRound>> Prepare(const jobs::TaskContext& context, Plan plan);
  Result<Output> Run(const Task& task) const;

  const jobs::TaskContext& context;
  Plan plan;
  SchemaPtr schema;
};

// Returns whether a task with this much memory fetches a file once, to both decode and hash it.
inline bool IsFetchedWhole(std::int64_t size_bytes, std::int64_t task_bytes) { return size_bytes <= task_bytes / 8; }

// Returns the hash of a change file's first `size_bytes` bytes, which identifies its content in the ledger.
Result<std::string> HashContent(ObjectStore& store, const std::string& path, std::int64_t size_bytes);

}  // namespace lakehand::cdc
