#include "merge/slice_writer.h"

#include <algorithm>

#include <arrow/api.h>

#include "rows/arrow_result.h"

namespace lakehand::merge {
namespace {

// Joining batches costs a copy, which is worth it only while the row slices would be small.
constexpr std::int64_t kAmpleSliceBytes = 1 << 20;

}  // namespace

Status SliceWriter::Add(const BatchPtr& rows, const std::vector<std::pair<std::int32_t, std::uint32_t>>& kept,
                        bool from_load) {
  const std::int64_t added_bytes = SizeInMemory(rows);
  const bool may_join = !batches_.empty() && added_bytes < limit_bytes_ && from_load == from_load_ &&
                        rows->schema()->Equals(batches_[0]->schema());
  if (!may_join) LH_TRY(Flush());
  for (const auto& [partition, row] : kept) kept_[partition].push_back(rows_ + row);
  batches_.push_back(rows);
  from_load_ = from_load;
  rows_ += rows->num_rows();
  size_bytes_ += added_bytes;
  return size_bytes_ < std::min(limit_bytes_, std::ssize(kept_) * kAmpleSliceBytes) ? Status() : Flush();
}

Result<std::vector<RowSlice>> SliceWriter::Finish() {
  LH_TRY(Flush());
  return std::move(slices_);
}

Status SliceWriter::Flush() {
  const std::size_t first_piece = slices_.size();
  std::vector<std::uint32_t> order;
  for (const auto& [partition, rows] : kept_) {
    order.insert(order.end(), rows.begin(), rows.end());
    slices_.push_back({.split = split_,
                       .first_slot = first_slot_,
                       .end_slot = first_slot_ + rows_,
                       .rows = static_cast<std::uint32_t>(rows.size()),
                       .partition = partition,
                       .from_load = from_load_});
  }
  if (!order.empty()) {
    BatchPtr rows = batches_.front();
    if (batches_.size() > 1) rows = LH_TRY(arrow::ConcatenateRecordBatches(batches_));
    batches_.clear();
    if (order.size() < rows_ || !std::ranges::is_sorted(order)) rows = LH_TRY(TakeRows(rows, order));
    LH_TRY(SaveRows(scratch_, rows, std::span(slices_).subspan(first_piece)));
  }
  batches_.clear();
  kept_.clear();
  first_slot_ += std::exchange(rows_, 0);
  size_bytes_ = 0;
  return {};
}

}  // namespace lakehand::merge
