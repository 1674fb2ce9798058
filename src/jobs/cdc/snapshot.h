#pragma once

#include <optional>
#include <vector>

#include "jobs/cdc/pipeline.h"
#include "jobs/cdc/results.h"

namespace lakehand::cdc {

// `date`, or else `today`. A future date is kUsage.
Result<Date> DayToWorkOn(const Pipeline& pipeline, std::optional<Date> date, Date today);

struct SnapshotOptions {
  Date day;
  Date today;  // when the command began, so that a run across midnight keeps to one day
  bool rebuild = false;
  // As `run` does: first the days missed since the newest one, as far as they can be rebuilt, and nothing at all while
  // there is no bronze table.
  bool catch_up = false;
};

// Writes every live row of bronze into one silver day, in one commit.
Result<std::vector<DayResult>> Snapshot(const Context& context, const SnapshotOptions& options);

}  // namespace lakehand::cdc
