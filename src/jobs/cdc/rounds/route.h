#pragma once

#include <limits>

#include "jobs/cdc/rounds/common.h"
#include "merge/stash.h"

namespace lakehand::cdc {

inline constexpr std::int64_t kEarliestUs = std::numeric_limits<std::int64_t>::min();
inline constexpr std::int64_t kLatestUs = std::numeric_limits<std::int64_t>::max();

struct RoutePlan {
  Rules rules;
  std::string schema;                 // the table's data columns so far, packed
  bool by_day = false;                // else every row goes to partition 0
  bool reserves_day_columns = false;  // some table of the pipeline adds year, month and day
  bool skip_bad_files = false;
  std::int64_t until_us = kLatestUs;  // changes from this event time on are left out
  int bucket_bits = 0;
  bool only_events = false;  // look for truncates and loads, and read no row
  bool only_checks = false;  // read the rows, and merge none
};
LH_JSON_STRUCT(RoutePlan, rules, schema, by_day, reserves_day_columns, skip_bad_files, until_us, bucket_bits,
               only_events, only_checks)

struct RouteTask {
  std::uint32_t source = 0;
  std::string path;
  std::int64_t size_bytes = 0;
  std::int64_t file_time_us = 0;  // of the changes that have no time of their own
  std::string stamp;
  changes::Part part;
  std::int64_t from_us = kEarliestUs;  // changes before this event time are left out
};
LH_JSON_STRUCT(RouteTask, source, path, size_bytes, file_time_us, stamp, part, from_us)

// Orders are in hexadecimal, which sorts alike.
struct RouteReceipt {
  std::string problem;       // why the file is bad; then nothing below content_hash counts
  std::string content_hash;  // from part 0
  std::string schema;        // the plan's, evolved
  std::string stand_ins;     // the types of the columns that had no value, packed
  changes::Observations seen;
  std::vector<std::string> key_changes;  // the log positions of rows whose unchanged values may be another key's
  std::vector<merge::Run> runs;
  std::vector<merge::Piece> pieces;
  std::int64_t changes = 0;
  std::int64_t unordered_deletes = 0;
  std::int64_t partial_bytes = 0;  // roughly, of the rows that have unchanged values
  std::string least_order = "~";   // of the changes that an order can stop
  KeyRange keys;
  std::int64_t first_event_us = kLatestUs;
  std::int64_t last_event_us = kEarliestUs;
};
LH_JSON_STRUCT(RouteReceipt, problem, content_hash, schema, stand_ins, seen, key_changes, runs, pieces, changes,
               unordered_deletes, partial_bytes, least_order, keys, first_event_us, last_event_us)

// Reads a part of a change file, sends each key to its bucket, and stashes the rows by partition.
class RouteRound {
 public:
  using Plan = RoutePlan;
  using Task = RouteTask;
  using Receipt = RouteReceipt;
  static constexpr std::string_view kName = "cdc.route";
  static constexpr Workload kWorkload = Workload::kCompute;

  static Result<std::shared_ptr<RouteRound>> Prepare(const TaskEnv& env, Plan plan);
  Result<Receipt> Run(const Task& task) const;

  const TaskEnv& env;
  Plan plan;
  SchemaPtr schema;
};

// What identifies a change file's content in the ledger.
Result<std::string> HashContent(ObjectStore& store, const std::string& path, std::int64_t size_bytes);

}  // namespace lakehand::cdc
