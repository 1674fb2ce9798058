#pragma once

#include <vector>

#include "iceberg/spec/metadata.h"

namespace lakehand::refs {

// A Move says what it does to a table's history to make another snapshot the current one. Its lists have the newest
// snapshot first.
struct Move {
  // `undone` holds the snapshots whose changes the table loses, and `restored` those whose changes it gains. Going back
  // to an ancestor restores none.
  std::vector<iceberg::Snapshot> undone;
  std::vector<iceberg::Snapshot> restored;
  // With `has_gap`, snapshots between the two have expired, and the lists lack them.
  bool has_gap = false;
};

// Returns the move from the table's current snapshot, if it has one, to `target`.
Move TraceMove(const iceberg::TableMetadata& table, const iceberg::Snapshot& target);

}  // namespace lakehand::refs
