#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "capture/postgres/rows/row_builder.h"

namespace lakehand::postgres {

// A LoggedChange is one change of a table. Each of its rows is empty, or has a cell for every column.
struct LoggedChange {
  changes::Op op = changes::Op::kInsert;
  std::span<const Cell> old_row;  // A delete has this. So does an update, if the log has its old identity.
  bool is_old_row_full = false;   // The identity is the whole row, and so may hold nulls.
  std::span<Cell> new_row;
  std::int64_t time_us = 0;
  std::string_view position;
};

// A LoggedTable gathers the changes of a table for as long as its columns and identity stay the same.
class LoggedTable {
 public:
  LoggedTable(std::span<const Column> columns, const changes::Source& source);
  LoggedTable(const LoggedTable&) = delete;
  LoggedTable& operator=(const LoggedTable&) = delete;

  // May edit the new row. Fails if the change cannot be captured, and the table is of no use after that. Columns that
  // do not fit the settings fail only here, since the log also describes those that a table had before its load.
  Status Add(const LoggedChange& change);

  // This holds the rows that have been added. Resetting it frees their memory.
  std::optional<RowBuilder>& rows() { return rows_; }

 private:
  Status AddUpdate(const LoggedChange& change);
  Status CheckKey(std::span<const Cell> row, bool may_be_null) const;
  [[nodiscard]] Error KeyNotLogged(std::size_t place) const;

  std::vector<Column> columns_;
  Result<RowLayout> layout_;
  std::optional<RowBuilder> rows_;
};

}  // namespace lakehand::postgres
