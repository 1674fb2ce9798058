#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "capture/postgres/connection.h"
#include "capture/postgres/rows/types.h"
#include "capture/tables.h"

namespace lakehand::postgres {

// A Table is an ordinary table, or the root of a partitioned one, as the catalog describes it.
struct Table {
  Oid oid = 0;
  capture::SourceTable source;
  std::vector<Column> columns;  // These are in the table's order. Those that the log cannot carry are left out.
  bool is_partitioned = false;
  std::int64_t pages = 0;  // For a partitioned table, these are the pages of its largest partition.
  std::int64_t size_bytes = 0;
  std::optional<Error> refusal;  // This says why the table must not be published, and what to do.
};

// Returns the selected tables, sorted by name, as the session's transaction sees them. It waits for no table's lock.
Result<std::vector<Table>> ReadTables(Session& session, const capture::Selection& selection);

}  // namespace lakehand::postgres
