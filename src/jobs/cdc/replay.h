#pragma once

#include "jobs/cdc/bronze.h"
#include "jobs/cdc/silver.h"

// A replay rebuilds the table's rows at a past moment, the cut, from the change files that bronze has taken in.

namespace lakehand::cdc {

// A Replay holds the rows at the cut, which are those of `base` with `merged` applied.
struct Replay {
  MergeBase base;  // The base is an earlier silver day, or has no files.
  Merged merged;
  RebuiltDay record;             // The record still lacks its instant and its deletes.
  std::optional<Date> built_on;  // `built_on` is the day that `base` holds, if any.
  // `impossible_reason` is set, and nothing else is, if the cut lies before the feed's first change or its last reload.
  std::string impossible_reason;
};

struct ReplayRequest {
  const TargetTable& bronze;
  TargetTable& silver_table;
  SchemaPtr schema;  // The schema is bronze's, without the day columns.
  Time cut;
  const SilverState& silver;
  const Days& days;
  bool from_scratch = false;  // With `from_scratch`, an earlier day is the base only if there is no other way.
};

// Replays the changes before `request.cut`. Fails with kUnsupported if the change files that it needs are gone.
Result<Replay> ReplayUntil(const Context& context, jobs::WorkerPool& workers, const ReplayRequest& request);

// Returns, for each entry of the ledger, whether the replay of a day after all of `days` may read its file.
std::vector<bool> NeededByLaterDays(const Ledger& ledger, BronzeState bronze, const SilverState& silver,
                                    const Days& days);

}  // namespace lakehand::cdc
