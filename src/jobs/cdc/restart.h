#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jobs/cdc/bronze.h"

namespace lakehand::cdc {

// A FeedHistory holds what is known of a feed when its new files have been read.
struct FeedHistory {
  const Pipeline& pipeline;
  const BronzeState& state;
  std::span<const LedgerEntry* const> applied;   // `applied` are the files that the table holds.
  std::span<const LedgerEntry* const> arriving;  // `arriving` are the files being read, with their positions set.
  const changes::Observations& seen;             // `seen` covers all the arriving files.
  // `is_reloading` is set by `cdc reload`, which asks for the last full load, new or not.
  bool is_reloading = false;
};

// A Restart says at which point of the feed the table starts again from empty. With neither a load nor a truncate, the
// new changes are merged into the table as usual.
struct Restart {
  std::optional<changes::LogPoint> load;
  bool saw_start_of_load = false;
  std::vector<changes::LogPoint> truncates;  // The truncates are those after the load, oldest first.
  // `waits` is set if a load has begun to arrive. Nothing is applied until that load is whole.
  bool waits = false;
  std::vector<std::string> warnings;
};

// Returns false if PlanRestart has nothing to do about files that showed `seen`, whatever files were applied.
bool MayRestart(const changes::Observations& seen);

// Returns the Restart that the settings `on-truncate` and `on-reload` ask for, given the truncates and loads in the
// arriving files. Fails with kUnsupported if one of those settings says to stop. It reads no file.
Result<Restart> PlanRestart(const FeedHistory& history);

}  // namespace lakehand::cdc
