#include "capture/postgres/rows/logged_table.h"

#include <algorithm>

namespace lakehand::postgres {

LoggedTable::LoggedTable(std::span<const Column> columns, const changes::Source& source)
    : columns_(columns.begin(), columns.end()), layout_(LayOutRows(columns, source)) {}

Status LoggedTable::Add(const LoggedChange& change) {
  if (!layout_) return layout_.error();
  if (!rows_) rows_.emplace(*layout_);
  switch (change.op) {
    case changes::Op::kUpdate:
      return AddUpdate(change);
    case changes::Op::kDelete:
      LH_TRY(CheckKey(change.old_row, change.is_old_row_full));
      return rows_->Add(change.old_row, change.op, change.time_us, change.position);
    case changes::Op::kTruncate:
      return rows_->Add(std::vector<Cell>(columns_.size()), change.op, change.time_us, change.position);
    default:
      return rows_->Add(change.new_row, change.op, change.time_us, change.position);
  }
}

Status LoggedTable::AddUpdate(const LoggedChange& change) {
  const std::span<const Cell> old_row = change.old_row;
  const std::span<Cell> new_row = change.new_row;
  // A large value is never null, so a null in the old row only means that the identity lacks the column.
  for (std::size_t place = 0; place < old_row.size(); ++place) {
    if (new_row[place].kind == Cell::Kind::kUnchanged && old_row[place].kind == Cell::Kind::kText) {
      new_row[place] = old_row[place];
    }
  }
  LH_TRY(CheckKey(new_row, true));
  if (!old_row.empty()) LH_TRY(CheckKey(old_row, change.is_old_row_full));
  const auto is_same = [&](std::size_t place) { return old_row[place] == new_row[place]; };
  if (old_row.empty() || std::ranges::all_of(layout_->key, is_same)) {
    return rows_->Add(new_row, changes::Op::kUpdate, change.time_us, change.position);
  }
  LH_TRY(rows_->Add(old_row, changes::Op::kDelete, change.time_us, change.position));
  return rows_->Add(new_row, changes::Op::kInsert, change.time_us, change.position);
}

// A partition may have another identity than its root, which is the one that the log describes.
Status LoggedTable::CheckKey(std::span<const Cell> row, bool may_be_null) const {
  for (const std::size_t place : layout_->key) {
    const bool has_value =
        row[place].kind == Cell::Kind::kText || (may_be_null && row[place].kind == Cell::Kind::kNull);
    if (!columns_[place].is_identity || !has_value) return KeyNotLogged(place);
  }
  return {};
}

Error LoggedTable::KeyNotLogged(std::size_t place) const {
  return Fail(ErrorKind::kUnsupported, "the log lacks the old value of the key column '{}'", columns_[place].name)
      .WithHint("Key the table by its replica identity, or set REPLICA IDENTITY FULL on it and on any partitions.");
}

}  // namespace lakehand::postgres
