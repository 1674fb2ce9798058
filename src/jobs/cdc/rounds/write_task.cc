#include "jobs/cdc/rounds/write_task.h"

#include <algorithm>
#include <map>

#include <arrow/api.h>
#include <roaring/roaring.hh>

#include "rows/arrow_result.h"

namespace lakehand::cdc {
namespace {

// A stored row group below kTinyRowGroupRows is never worth keeping apart, and one above kLargeRowGroupRows is never
// worth joining to new rows.
constexpr std::int64_t kTinyRowGroupRows = 1024;
constexpr std::int64_t kLargeRowGroupRows = 65'536;

// Passes the items of all `lists` to `visit`, and holds a megabyte of them at a time.
template <typename Item, typename Visit>
Status ForEachListed(Scratch& scratch, const std::vector<RowList>& lists, Visit visit) {
  constexpr std::int64_t kItemBytes = sizeof(Item);
  std::int64_t left = 0;
  for (const RowList& list : lists) left += list.count;
  std::vector<Item> items(std::min(left, (1 << 20) / kItemBytes));
  std::vector<Scratch::Range> reads;
  std::int64_t held = 0;
  for (const RowList& list : lists) {
    for (std::int64_t done = 0; done < list.count;) {
      const std::int64_t count = std::min<std::int64_t>(list.count - done, std::ssize(items) - held);
      const std::span<char> out(reinterpret_cast<char*>(&items[held]), count * kItemBytes);
      reads.push_back({list.blob, (list.first + done) * kItemBytes, out});
      done += count;
      held += count;
      left -= count;
      if (held < std::ssize(items) && left > 0) continue;
      LH_TRY(scratch.ReadMany(reads));
      for (std::int64_t i = 0; i < held; ++i) visit(items[i]);
      reads.clear();
      held = 0;
    }
  }
  return {};
}

// SplitEdits holds what becomes of a task's new rows from one split, whose slots lie in [first_slot, end_slot).
struct SplitEdits {
  std::uint32_t first_slot = UINT32_MAX;
  std::uint32_t end_slot = 0;
  roaring::Roaring superseded;
  std::vector<InheritedId> inherited;  // These are sorted.
};

Result<std::map<std::uint32_t, SplitEdits>> ReadSplitEdits(Scratch& scratch, const WriteTask& task) {
  std::map<std::uint32_t, SplitEdits> splits;
  for (const merge::RowSlice& slice : task.slices) {
    SplitEdits& edits = splits[slice.split];
    edits.first_slot = std::min(edits.first_slot, slice.first_slot);
    edits.end_slot = std::max(edits.end_slot, slice.end_slot);
  }
  const auto edits_for = [&](merge::RowId row) -> SplitEdits* {
    const auto found = splits.find(row.split);
    if (found == splits.end()) return nullptr;
    return row.slot >= found->second.first_slot && row.slot < found->second.end_slot ? &found->second : nullptr;
  };
  LH_TRY(ForEachListed<merge::RowId>(scratch, task.superseded, [&](merge::RowId row) {
    if (SplitEdits* edits = edits_for(row)) edits->superseded.add(row.slot);
  }));
  LH_TRY(ForEachListed<InheritedId>(scratch, task.inherited_ids, [&](const InheritedId& inherited) {
    if (SplitEdits* edits = edits_for(inherited.row)) edits->inherited.push_back(inherited);
  }));
  for (auto& [split, edits] : splits) std::ranges::sort(edits.inherited);
  return splits;
}

Result<BatchPtr> WithoutSuperseded(const BatchPtr& rows, const roaring::Roaring& superseded) {
  if (superseded.isEmpty()) return rows;
  const auto slots = std::static_pointer_cast<arrow::UInt32Array>(rows->GetColumnByName(kSlotColumn));
  std::vector<std::uint32_t> dropped;
  for (std::uint32_t row = 0; row < rows->num_rows(); ++row) {
    if (superseded.contains(slots->Value(row))) dropped.push_back(row);
  }
  if (dropped.empty()) return rows;
  return DropRows(rows, dropped, 0);
}

Result<BatchPtr> WithInheritedIds(const BatchPtr& rows, const merge::RowSlice& slice,
                                  const std::vector<InheritedId>& inherited) {
  auto next = std::ranges::lower_bound(inherited, merge::RowId{slice.split, slice.first_slot}, {}, &InheritedId::row);
  const auto end =
      std::ranges::lower_bound(inherited, merge::RowId{slice.split, slice.end_slot}, {}, &InheritedId::row);
  if (next == end) return rows;
  const auto slots = std::static_pointer_cast<arrow::UInt32Array>(rows->GetColumnByName(kSlotColumn));
  arrow::Int64Builder ids;
  LH_TRY(ids.Reserve(rows->num_rows()));
  for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
    // The rows that are passed over belong to other partitions.
    while (next != end && next->row.slot < slots->Value(row)) ++next;
    if (next != end && slots->Value(row) == next->row.slot) {
      ids.UnsafeAppend(next->id);
    } else {
      ids.UnsafeAppendNull();
    }
  }
  const ArrayPtr column = LH_TRY(ids.Finish());
  return LH_TRY(rows->AddColumn(0, kRowIdColumn, column));
}

}  // namespace

Result<std::vector<std::uint32_t>> ReadDroppedRows(Scratch& scratch, const StoredFile& file) {
  roaring::Roaring rows;
  LH_TRY(ForEachListed<merge::RowId>(scratch, file.dropped, [&](merge::RowId row) { rows.add(row.slot); }));
  std::vector<std::uint32_t> dropped(rows.cardinality());
  rows.toUint32Array(dropped.data());
  return dropped;
}

// Joining trailing row groups of a like size keeps the number of row groups, and the number of times that a row is
// re-encoded, logarithmic. A tiny one is joined in any case, so its rows count as new for those before it.
bool IsWorthJoining(const std::vector<parquet::RowGroupInfo>& groups, int row_group, std::int64_t new_rows) {
  auto first = static_cast<int>(groups.size());
  while (first > 0 && groups[first - 1].rows <= std::clamp(2 * new_rows, kTinyRowGroupRows - 1, kLargeRowGroupRows))
    new_rows += groups[--first].rows;
  return row_group >= first || groups[row_group].rows < kTinyRowGroupRows;
}

Status ForEachNewSlice(Scratch& scratch, const WriteTask& task,
                       const std::function<Status(const merge::RowSlice& slice, const BatchPtr& rows)>& sink) {
  // A writer holds a row group's batches, and each takes kilobytes beside its rows.
  constexpr std::int64_t kMostJoinedBytes = 1 << 20;
  const std::map<std::uint32_t, SplitEdits> splits = LH_TRY(ReadSplitEdits(scratch, task));
  std::vector<BatchPtr> held;
  std::int64_t held_bytes = 0;
  const merge::RowSlice* last = nullptr;
  const auto pass_held = [&]() -> Status {
    if (held.empty()) return {};
    BatchPtr rows = held.front();
    if (held.size() > 1) rows = LH_TRY(arrow::ConcatenateRecordBatches(held));
    held.clear();
    held_bytes = 0;
    return sink(*last, rows);
  };
  for (const merge::RowSlice& slice : task.slices) {
    if (held_bytes + slice.size_bytes > kMostJoinedBytes) LH_TRY(pass_held());
    const SplitEdits& edits = splits.at(slice.split);
    BatchPtr rows = LH_TRY(merge::LoadRows(scratch, slice));
    rows = LH_TRY(WithoutSuperseded(rows, edits.superseded));
    rows = LH_TRY(WithInheritedIds(rows, slice, edits.inherited));
    if (!held.empty() && (slice.from_load != last->from_load || !rows->schema()->Equals(*held.front()->schema()))) {
      LH_TRY(pass_held());
    }
    held.push_back(std::move(rows));
    held_bytes += slice.size_bytes;
    last = &slice;
  }
  return pass_held();
}

}  // namespace lakehand::cdc
