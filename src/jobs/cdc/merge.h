#pragma once

#include <map>
#include <string>
#include <vector>

#include "hudi/file_listing.h"
#include "jobs/cdc/remembered_deletes.h"
#include "jobs/cdc/rounds/resolve.h"
#include "jobs/cdc/rounds/route.h"

// The rounds that decide a merge: route, locate, resolve and fill. They write nothing but scratch.

namespace lakehand::cdc {

// What the changes are applied to.
struct MergeBase {
  std::string location;
  SchemaPtr schema;  // without the partition columns; null if there is no table yet
  std::vector<hudi::BaseFile> files;
  std::vector<DeletesFile> deletes;
  std::int64_t forget_deletes_before_ms = 0;

  [[nodiscard]] StoredFile Stored(std::size_t file) const;
};

struct MergeInput {
  ObjectInfo file;        // with its whole path, and with the time that its changes get if they have none
  std::uint32_t run = 0;  // an earlier run's changes come first in source order
  std::int64_t from_us = kEarliestUs;
  std::int64_t from_bytes = 0;  // these two as in changes::Part
  std::int64_t until_bytes = 0;
};

struct InputSummary {
  std::string problem;  // why the file was skipped
  std::string content_hash;
  std::int64_t changes = 0;
  std::int64_t unordered_deletes = 0;
  std::int64_t first_event_us = kLatestUs;
  std::int64_t last_event_us = kEarliestUs;
  changes::Observations seen;
};

// The rows that go to one partition.
struct Arrivals {
  std::vector<merge::Piece> pieces;
  std::vector<RowList> lost;
};

struct Merged {
  SchemaPtr schema;  // the base's, evolved; null if there is still none
  std::vector<InputSummary> inputs;
  MergeCounts counts;
  changes::Caveats caveats;                             // of the merge itself; the inputs have their own
  std::map<std::size_t, std::vector<RowList>> dropped;  // by index into the base's files
  std::map<std::int32_t, Arrivals> arrivals;            // by partition; only those that get a row
  std::vector<merge::Piece> deletes;
  std::vector<std::string> duplicate_keys;  // a few
};

// `inputs` are in source order. Of `plan`, the schema and the buckets are filled in here.
Result<Merged> MergeChanges(const Env& env, Crew& crew, const RoutePlan& plan, const std::vector<MergeInput>& inputs,
                            const MergeBase& base);

// Looks for truncates and loads in the files, and reads no row. Only `seen` is set, and is empty for a bad file.
Result<std::vector<InputSummary>> FindEvents(const Env& env, Crew& crew, const Rules& rules,
                                             const std::vector<MergeInput>& inputs);

// Drops all but the greatest row of each key that the base holds more than once.
Result<Merged> MergeDuplicates(const Env& env, Crew& crew, const Rules& rules, const MergeBase& base);

}  // namespace lakehand::cdc
