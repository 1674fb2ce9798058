#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "capture/postgres/rows/column_builder.h"
#include "changes/captured/file.h"

namespace lakehand::postgres {

// A Cell is one value of a row, as the server has sent it.
struct Cell {
  enum class Kind : std::uint8_t { kNull, kText, kUnchanged };

  Kind kind = Kind::kNull;
  std::string_view text;

  bool operator==(const Cell&) const = default;
};

// A RowBuilder gathers one table's rows, of a load or of the log, into batches.
class RowBuilder {
 public:
  // `layout` must outlive the builder.
  explicit RowBuilder(const RowLayout& layout);

  // `cells` has one for each place of the layout. Fails with kCorrupt if a value does not have its column's type. The
  // error never quotes it, and the builder is of no use after it.
  Status Add(std::span<const Cell> cells, changes::Op op, std::int64_t time_us, std::string_view position);
  // Returns the rows since the last call, which may be none.
  Result<changes::CapturedRows> Take();

  [[nodiscard]] bool empty() const { return ops_.empty(); }
  // Returns about how much memory the rows take.
  [[nodiscard]] std::int64_t size_bytes() const { return size_bytes_; }
  [[nodiscard]] bool is_full() const { return size_bytes_ >= kFullBytes; }

 private:
  static constexpr std::int64_t kFullBytes = 2 << 20;

  void AddUnchanged(std::size_t index, bool is_upsert);

  const RowLayout& layout_;
  std::vector<ColumnBuilder> columns_;
  std::vector<changes::Op> ops_;
  std::vector<std::int64_t> times_;
  ColumnBuilder positions_;
  ColumnBuilder unchanged_;
  std::string marks_;          // These are the marks of the row that is being added.
  std::string newest_upsert_;  // This is the position of the batch's last upsert, or empty.
  std::int64_t size_bytes_ = 0;
};

}  // namespace lakehand::postgres
