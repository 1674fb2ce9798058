#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "merge/order.h"
#include "merge/shuffle.h"

namespace lakehand::merge {

// A RowVersion is what must be known of a KeyEntry once it has been played.
struct RowVersion {
  EntryKind kind = EntryKind::kStored;
  std::uint16_t marks = 0;
  RowId row;
  std::int32_t partition = 0;

  static RowVersion Of(const KeyEntry& entry) { return {entry.kind, entry.marks, entry.row, entry.partition}; }
};

// A RowChain ends with a key's live row, and is empty if the key is absent. If that row is a kPartialUpsert, the rows
// that its unchanged values may come from stand before it, oldest first.
struct RowChain {
  std::vector<RowVersion> rows;
  // `key_change` is the log position of the first row, if that is a kPartialUpsert at one of ResolveRules::key_changes.
  std::string key_change;
};

// A Resolution says what has become of one key so far.
struct Resolution {
  RowChain survivor;
  std::vector<RowVersion> losers;  // These are all stored and new rows but the live one. The caller may take them away.
  std::string greatest_delete;     // The table must remember this order. It is empty if no change deletes.
  std::int64_t stored_rows = 0;
  std::int64_t changes = 0;
  std::int64_t late_changes = 0;  // This counts the changes that lost to a row or delete with a greater order.
  std::int64_t ties = 0;          // This counts the changes that met a live row of the very same order.

  // A Removal is a row that a delete at one of ResolveRules::key_changes has removed. It may live on under another key.
  struct Removal {
    std::string position;
    RowVersion cause;
    RowChain removed;
  };
  std::vector<Removal> removals;
};

// ResolveRules holds what is the same for all keys of a merge.
struct ResolveRules {
  // `run_of_split` has, for each split of the change files, the number of the run that first applied it. All are 0
  // unless runs are replayed.
  std::span<const std::uint32_t> run_of_split;
  std::span<const OrderColumn> order;        // `order` is the `columns` argument of CompareOrders.
  std::span<const std::string> key_changes;  // These are the sorted log positions at which a row may change its key.
};

// Returns 0 for a stored row or a remembered delete, and for a change the number of its run plus 1.
inline std::uint32_t RunOf(const KeyEntry& entry, std::span<const std::uint32_t> run_of_split) {
  return entry.kind >= EntryKind::kUpsert ? run_of_split[entry.row.split] + 1 : 0;
}

// Returns the entry's place in source order, which is by run, log position, split and slot.
inline EntryRank SourceRank(const KeyEntry& entry, std::span<const std::uint32_t> run_of_split) {
  const std::uint32_t run = RunOf(entry, run_of_split);
  return {run, run > 0 ? entry.position : std::string_view(), entry.row};
}

// A KeyPlayer plays the changes of one key on its stored rows and remembered deletes. From one change to the next it
// keeps only the live row and the greatest delete, as the table does between runs. So the result is the same however
// the changes are divided among runs.
//
// A change applies unless the live row, or for an upsert any delete, has a greater order. A delete without an order
// always applies.
class KeyPlayer {
 public:
  // What `rules` refers to must outlive the player.
  explicit KeyPlayer(const ResolveRules& rules) : rules_(rules) {}

  // Plays the key's next entry by SourceRank, and keeps no view of it.
  void Play(const KeyEntry& entry);
  Resolution& resolution() { return resolution_; }
  // Forgets the key, and keeps its memory for the next.
  void Reset();

 private:
  [[nodiscard]] std::weak_ordering Compare(std::string_view a, std::string_view b) const;
  [[nodiscard]] bool IsAtKeyChange(const KeyEntry& entry) const;
  void PlayDelete(const KeyEntry& entry, bool beats_live);
  void MakeLive(const KeyEntry& entry);

  ResolveRules rules_;
  Resolution resolution_;
  std::string live_order_;
  std::string deleted_at_;
};

}  // namespace lakehand::merge
