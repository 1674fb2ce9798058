#pragma once

#include "jobs/cdc/bronze.h"
#include "jobs/cdc/silver.h"

// Rebuilds the state at a past moment from the change files that bronze has taken in.

namespace lakehand::cdc {

struct Replay {
  MergeBase base;  // an earlier silver day, or nothing
  Merged merged;
  RebuiltDay record;  // without its instant and its deletes
  std::optional<Date> built_on;
  std::string why_none;  // set, with nothing else, if the cut lies before all that the files can tell
};

struct ReplayRequest {
  const hudi::TableWriter& bronze;
  SchemaPtr schema;  // bronze's, without the partition columns
  Time cut;
  const SilverState& silver;
  const Days& days;
  bool from_scratch = false;  // start from an earlier day only if there is no other way
};

// kUnsupported if the files that it needs are gone.
Result<Replay> ReplayUntil(const Context& context, Crew& crew, const ReplayRequest& request);

}  // namespace lakehand::cdc
