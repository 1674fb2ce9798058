#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/postgres/connection.h"
#include "capture/postgres/rows/types.h"
#include "capture/tables.h"

namespace lakehand::postgres {

// An Attribute is any column of a table, whether or not the log carries it.
struct Attribute {
  std::string name;
  int number = 0;            // The number stays with a column that is renamed, and no later column gets it.
  std::int64_t version = 0;  // This is the transaction that last changed the column's definition.
  Oid type = 0;
  std::int32_t modifier = -1;
  bool is_generated = false;
  bool is_sent = true;
  bool fills_old_rows = false;  // The rows that are older than the column have its default, unknown to the log.
};
LH_JSON_STRUCT(Attribute, name, number, version, type, modifier, is_generated, is_sent)

// A Partition lies at any depth below its table.
struct Partition {
  Oid oid = 0;
  Oid file = 0;              // A rewrite or a truncate changes this. It is 0 if the partition is partitioned itself.
  std::int64_t link = 0;     // This is the transaction that made it a partition.
  bool brings_rows = false;  // It was a table of its own before that, and may have had rows. This is not stored.
};
LH_JSON_STRUCT(Partition, oid, file, link)

// A Table is an ordinary table, or the root of a partitioned one, as the catalog describes it.
struct Table {
  Oid oid = 0;
  capture::SourceTable source;
  std::vector<Column> columns;  // These are in the table's order. Those that the log cannot carry are left out.
  bool is_partitioned = false;
  std::int64_t pages = 0;  // For a partitioned table, these are the pages of its largest partition.
  std::int64_t size_bytes = 0;
  // This says why the table must not be published, and what to do. It is kDenied only if nothing but a right is
  // lacking.
  std::optional<Error> refusal;

  std::string sql_name;   // The name has its schema, and quotes where it needs them.
  bool is_owned = false;  // Only its owner may add a table to a publication.
  Oid file = 0;           // This is as in Partition.
  std::vector<Attribute> attributes;
  int last_number = 0;                // This is the greatest number that any column has had.
  std::vector<Partition> partitions;  // The partitions are sorted by oid.
};

// Returns the selected tables, sorted by name, as the session's transaction sees them. It waits for no table's lock.
Result<std::vector<Table>> ReadTables(Session& session, const capture::Selection& selection);

// Returns the hint that ends in `statements`, of which each has a line to itself.
std::string AskAdministrator(std::string_view purpose, std::string_view statements);

}  // namespace lakehand::postgres
