#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "merge/key_run.h"
#include "merge/order.h"

namespace lakehand::merge {

// What becomes of one key. The pointers lead into the entries that were judged.
struct Verdict {
  // The row that the key is left with, first, and then the earlier rows that its unchanged values come from, newest
  // first. Empty if the key ends up absent.
  std::vector<const Entry*> survivor;
  const Entry* greatest_delete = nullptr;  // among the changes: the one to remember
  std::int64_t stored_rows = 0;
  std::int64_t late_changes = 0;  // those that lost to an earlier change, or to what the table knew
  std::int64_t ties = 0;          // those that replaced a row of the very same order

  // A row that a delete at one of Judging::key_changes has removed. It may live on under another key.
  struct Removal {
    const Entry* cause = nullptr;
    std::vector<const Entry*> rows;  // as in `survivor`
  };
  std::vector<Removal> removals;
};

// What is the same for all keys of a merge.
struct Judging {
  std::span<const std::uint32_t> run_of_source;
  std::span<const OrderColumn> order;        // see CompareOrders
  std::span<const std::string> key_changes;  // sorted log positions
};

// Plays the changes of one key, in source order, on what the table knows of it. Since the table keeps just what this
// carries from change to change, the result is the same however the changes are split into runs.
//
// A change applies unless the live row, or for an upsert any delete, has a greater order. A delete without an order
// always applies. Source order is by `run_of_source[row.source]`, log position, source and slot.
// One exception: an unanchored change (changes/envelope/log_position.h) beats a snapshot's row that arrived earlier.
// Alters `entries`, and reuses the memory of `verdict`.
void Judge(std::span<Entry> entries, const Judging& judging, Verdict& verdict);

}  // namespace lakehand::merge
