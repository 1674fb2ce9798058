#include "capture/postgres/rows/row_builder.h"

#include <utility>

#include <arrow/api.h>

#include "changes/names.h"
#include "changes/typing/stored_types.h"

namespace lakehand::postgres {

RowBuilder::RowBuilder(const RowLayout& layout)
    : layout_(layout),
      positions_(CapturedColumn{.type = arrow::utf8()}),
      unchanged_(CapturedColumn{.type = arrow::utf8()}) {
  for (const CapturedColumn& column : layout.columns) columns_.emplace_back(column);
}

Status RowBuilder::Add(std::span<const Cell> cells, changes::Op op, std::int64_t time_us, std::string_view position) {
  constexpr std::size_t kBytesOfARow = 48;
  constexpr std::size_t kBytesOfAValue = 6;
  const bool is_upsert = op == changes::Op::kInsert || op == changes::Op::kUpdate;
  std::size_t bytes = kBytesOfARow + (kBytesOfAValue * columns_.size());
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    const CapturedColumn& column = layout_.columns[index];
    const Cell& cell = cells[column.place];
    bytes += cell.text.size();
    if (cell.kind == Cell::Kind::kNull) {
      columns_[index].AddNull();
    } else if (cell.kind == Cell::Kind::kUnchanged) {
      AddUnchanged(index, is_upsert);
    } else if (!columns_[index].Add(cell.text)) {
      return Fail(ErrorKind::kCorrupt, "column '{}' has a value that cannot be read as {}", column.name,
                  column.type->ToString())
          .WithHint("To keep PostgreSQL's text, declare the column as string in source.columns.");
    }
  }
  if (marks_.empty()) {
    unchanged_.AddNull();
  } else {
    unchanged_.AddBytes(marks_);
    marks_.clear();
  }
  ops_.push_back(op);
  times_.push_back(time_us);
  positions_.AddBytes(position);
  if (is_upsert) newest_upsert_ = position;
  size_bytes_ += static_cast<std::int64_t>(bytes);
  return {};
}

void RowBuilder::AddUnchanged(std::size_t index, bool is_upsert) {
  const CapturedColumn& column = layout_.columns[index];
  if (is_upsert && column.takes_placeholder) {
    columns_[index].AddBytes(changes::kUnchangedValue);
  } else {
    columns_[index].AddNull();
  }
  if (!is_upsert) return;
  marks_.append(",").append(changes::NameInUnchanged(column.name));
  size_bytes_ += std::ssize(changes::kUnchangedValue) + std::ssize(column.name);
}

Result<changes::CapturedRows> RowBuilder::Take() {
  const std::int64_t rows = std::ssize(ops_);
  changes::CapturedRows taken;
  arrow::ArrayVector arrays;
  for (ColumnBuilder& column : columns_) arrays.push_back(LH_TRY(column.Take(taken.caveats)));
  taken.rows = arrow::RecordBatch::Make(layout_.schema, rows, std::move(arrays));
  taken.ops = ops_;
  // An empty vector would give a buffer without an address.
  if (times_.empty()) times_.push_back(0);
  taken.times =
      std::make_shared<arrow::TimestampArray>(changes::StoredTimeType(), rows, arrow::Buffer::FromVector(times_));
  taken.positions = LH_TRY(positions_.Take(taken.caveats));
  const ArrayPtr unchanged = LH_TRY(unchanged_.Take(taken.caveats));
  if (unchanged->null_count() < rows) taken.unchanged = unchanged;
  if (!newest_upsert_.empty()) {
    changes::ColumnList& list = taken.column_lists.emplace_back();
    list.names = layout_.schema->field_names();
    list.position = std::exchange(newest_upsert_, {});
  }
  ops_.clear();
  times_.clear();
  size_bytes_ = 0;
  return taken;
}

}  // namespace lakehand::postgres
