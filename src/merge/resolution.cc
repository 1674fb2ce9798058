#include "merge/resolution.h"

#include <algorithm>
#include <functional>

#include "merge/order.h"

namespace lakehand::merge {
namespace {

// No value is ever taken from a row that leaves the same columns unchanged as the later `entry`. The first row stays,
// since it leads to an earlier key. The search passes all the marks that one split can have and no more, so that a
// chain through many splits does not cost its square.
void ForgetRowLike(const KeyEntry& entry, std::vector<RowVersion>& chain) {
  if (entry.marks == 0) return;
  const std::ptrdiff_t first = std::max<std::ptrdiff_t>(1, std::ssize(chain) - kMostMarks);
  for (std::ptrdiff_t i = std::ssize(chain) - 1; i >= first; --i) {
    if (chain[i].marks != entry.marks || chain[i].row.split != entry.row.split) continue;
    chain.erase(chain.begin() + i);
    return;
  }
}

}  // namespace

void KeyPlayer::Play(const KeyEntry& entry) {
  const std::weak_ordering to_live =
      resolution_.survivor.rows.empty() ? std::weak_ordering::greater : Compare(entry.order, live_order_);
  const bool beats_live = to_live >= 0;
  if (entry.kind >= EntryKind::kUpsert) {
    ++resolution_.changes;
    if (to_live == 0 && entry.order != kLoadOrder) ++resolution_.ties;
  }
  if (entry.kind == EntryKind::kRememberedDelete || entry.kind == EntryKind::kDelete) {
    if (Compare(entry.order, deleted_at_) > 0) deleted_at_ = entry.order;
    if (entry.kind == EntryKind::kDelete) PlayDelete(entry, beats_live);
    return;
  }
  const bool is_stored = entry.kind == EntryKind::kStored;
  if (is_stored) ++resolution_.stored_rows;  // A table that Spark wrote may hold a key twice.
  if (beats_live && (is_stored || Compare(entry.order, deleted_at_) >= 0)) {
    MakeLive(entry);
    return;
  }
  if (!is_stored) ++resolution_.late_changes;
  resolution_.losers.push_back(RowVersion::Of(entry));
}

void KeyPlayer::Reset() {
  resolution_.survivor.rows.clear();
  resolution_.losers.clear();
  resolution_.greatest_delete.clear();
  resolution_.stored_rows = resolution_.changes = resolution_.late_changes = resolution_.ties = 0;
  resolution_.removals.clear();
  deleted_at_.clear();
}

std::weak_ordering KeyPlayer::Compare(std::string_view a, std::string_view b) const {
  if (rules_.order.empty()) return a <=> b;
  return CompareOrders(a, b, rules_.order);
}

bool KeyPlayer::IsAtKeyChange(const KeyEntry& entry) const {
  return std::ranges::binary_search(rules_.key_changes, entry.position, std::less<>());
}

void KeyPlayer::PlayDelete(const KeyEntry& entry, bool beats_live) {
  std::string& greatest = resolution_.greatest_delete;
  if (greatest.empty() || Compare(entry.order, greatest) > 0) greatest = entry.order;
  if (!beats_live && entry.order != kNoOrder) {
    ++resolution_.late_changes;
    return;
  }
  RowChain& live = resolution_.survivor;
  if (live.rows.empty()) return;
  resolution_.losers.push_back(live.rows.back());
  if (IsAtKeyChange(entry)) resolution_.removals.push_back({std::string(entry.position), RowVersion::Of(entry), live});
  live.rows.clear();
}

void KeyPlayer::MakeLive(const KeyEntry& entry) {
  RowChain& live = resolution_.survivor;
  const bool is_partial = entry.kind == EntryKind::kPartialUpsert;
  if (!live.rows.empty()) resolution_.losers.push_back(live.rows.back());
  if (is_partial && !live.rows.empty()) {
    ForgetRowLike(entry, live.rows);
  } else {
    live.rows.clear();
    live.key_change.clear();
    if (is_partial && IsAtKeyChange(entry)) live.key_change = entry.position;
  }
  live.rows.push_back(RowVersion::Of(entry));
  live_order_ = entry.order;
}

}  // namespace lakehand::merge
