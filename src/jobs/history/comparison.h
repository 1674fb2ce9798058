#pragma once

#include <vector>

#include "jobs/history/event.h"

namespace lakehand::history {

// A Step leads from one metadata file of a table to a later one.
struct Step {
  const iceberg::TableMetadata* earlier = nullptr;  // `earlier` is null if no earlier file is at hand.
  const iceberg::TableMetadata& later;
  // `direct` is true if one commit made `later`: from `earlier` or, if that is null, from nothing.
  bool direct = false;

  // Returns the time of a change that only a comparison of the two files shows.
  [[nodiscard]] When when() const;
};

// Returns the events of a step that may lie in `period`. Those of one moment are in the order of cause and effect. If
// the step is not direct, the times of commits and of moves of the main branch are still exact, and the others are
// bounded as narrowly as the snapshots allow.
Result<std::vector<Event>> EventsOf(const Step& step, const Period& period);

}  // namespace lakehand::history
