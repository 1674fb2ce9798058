#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jobs/cdc/bronze.h"

namespace lakehand::cdc {

// What is known of a feed when its new files have been read.
struct FeedHistory {
  const Pipeline& pipeline;
  const BronzeState& state;
  std::span<const LedgerEntry* const> applied;   // the files that the table holds
  std::span<const LedgerEntry* const> arriving;  // with their positions set
  const changes::Observations& seen;             // in all the arriving files
  bool is_reloading = false;                     // `cdc reload` asks for the last full load, new or not
};

// A Restart says from which point of the feed on the table is to be made again. With neither a load nor a truncate, the
// new changes are merged into the table as usual.
struct Restart {
  std::optional<changes::LogPoint> load;
  bool saw_start_of_load = false;
  std::vector<changes::LogPoint> truncates;  // after the load, oldest first
  bool waits = false;                        // a load has begun to arrive, and nothing is applied until it is whole
  std::vector<std::string> warnings;
};

// Sets the truncates and loads in the arriving files against `on-truncate` and `on-reload`. It is kUnsupported if one
// of those says to stop. It reads nothing.
Result<Restart> PlanRestart(const FeedHistory& history);

}  // namespace lakehand::cdc
