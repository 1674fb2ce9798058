#include "jobs/refs/lineage.h"

#include <algorithm>

namespace lakehand::refs {
namespace {

using Chain = std::vector<const iceberg::Snapshot*>;

// Returns whether the oldest snapshot of `chain` had ancestors. PyIceberg's expiry clears the id of an expired parent,
// and then only a sequence number that the table lacks shows it.
bool IsCutOff(const iceberg::TableMetadata& table, const Chain& chain) {
  if (chain.empty()) return false;
  const std::int64_t number = chain.back()->sequence_number;
  return chain.back()->parent_id.has_value() ||
         (number > 1 && !std::ranges::contains(table.snapshots(), number - 1, &iceberg::Snapshot::sequence_number));
}

bool StartsAfter(const Chain& chain, const iceberg::Snapshot& other) {
  return std::pair(chain.back()->sequence_number, chain.back()->committed_at) >
         std::pair(other.sequence_number, other.committed_at);
}

}  // namespace

Move TraceMove(const iceberg::TableMetadata& table, const iceberg::Snapshot& target) {
  Chain from = table.Ancestry(table.current_snapshot());
  Chain to = table.Ancestry(&target);
  Move move;
  if (!from.empty() && from.back() != to.back()) {
    // The chains do not meet. One that was cut off after the other's head is taken to descend from it.
    move.has_gap = IsCutOff(table, from) || IsCutOff(table, to);
    if (IsCutOff(table, from) && StartsAfter(from, target)) {
      to.clear();
    } else if (IsCutOff(table, to) && StartsAfter(to, *from.front())) {
      from.clear();
    }
  }
  while (!from.empty() && !to.empty() && from.back() == to.back()) {
    from.pop_back();
    to.pop_back();
  }
  for (const iceberg::Snapshot* snapshot : from) move.undone.push_back(*snapshot);
  for (const iceberg::Snapshot* snapshot : to) move.restored.push_back(*snapshot);
  return move;
}

}  // namespace lakehand::refs
