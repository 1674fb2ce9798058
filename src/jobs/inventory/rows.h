#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/name.h"
#include "iceberg/spec/metadata.h"
#include "iceberg/write/flat_rows.h"
#include "jobs/inventory/history.h"

// This file defines the columns of the two output tables, and makes and parses their rows. docs/inventory.md describes
// the columns.

namespace lakehand::inventory {

// A TableKey names a table as the output tables' rows do.
struct TableKey {
  std::string catalog;
  std::string ns;  // The namespace is spelt as FormatNamespace returns it.
  std::string table;

  static TableKey Of(std::string catalog, const catalog::TableName& name);
  // Returns the table's name, or nullopt if the key does not parse, as in a row that someone else wrote.
  [[nodiscard]] std::optional<catalog::TableName> Name() const;

  auto operator<=>(const TableKey&) const = default;
};

enum class TableStatus : std::uint8_t { kOk, kStale, kUnreadable, kUnsupported, kDropped };
std::string_view NameOf(TableStatus status);

// A TableState holds what is known of a table. A table that cannot be read, or is dropped, keeps what was last known.
struct TableState {
  TableKey key;
  std::optional<std::string> uuid;
  std::optional<std::string> snapshot_id;  // The id is that of the current snapshot.
  std::optional<std::string> metadata_location;
  std::optional<Time> last_commit_at;  // The time is that of the current snapshot.
  TableStatus status = TableStatus::kOk;
  std::optional<std::string> error;
  // `snapshots` is how many snapshots `metadata_location` lists. It is set only if the inventory is known to hold their
  // rows.
  std::optional<std::int64_t> snapshots;
  // `size_bytes` and `records` come from the current snapshot's summary, if its writer recorded them.
  std::optional<std::int64_t> size_bytes;
  std::optional<std::int64_t> records;
  // `judged_stale` is the result of the last comparison with an age limit. Unlike `status`, it is kept through runs in
  // which the table is unreadable or has no limit.
  bool judged_stale = false;
  // `last_data_at` is when the rows last changed (see LastDataAt). It is set whenever `last_commit_at` is, except in a
  // state that was stored without it.
  std::optional<Time> last_data_at;

  bool operator==(const TableState&) const = default;
};

const iceberg::Schema& InventorySchema();
// Returns the inventory's columns that say which table a row is about.
const iceberg::Schema& KeySchema();
const iceberg::Schema& StateSchema();
// Returns the schema of the state that is committed with the inventory: the columns of StateSchema, then the members of
// TableState from `snapshots` on.
const iceberg::Schema& CommittedStateSchema();

// An OutputSchema gives the columns of an output table, and says which of them are shared with the Spark job's table
// that --adopt can take over.
struct OutputSchema {
  const iceberg::Schema& schema;
  // The first `shared_columns` columns are shared. The next two are `catalog` and `namespace`.
  std::size_t shared_columns = 0;
};

OutputSchema InventoryOutputSchema();
OutputSchema StateOutputSchema();

// Returns the state of a table that has just been read. `earlier` is what the last run knew under the table's name, and
// has only a key if it knew nothing.
TableState StateOf(const TableState& earlier, const std::string& metadata_location,
                   const iceberg::TableMetadata& metadata);
// Returns when the last commit that changed the table's rows was made, or nullopt if there is no current snapshot. If
// that commit has expired, the time comes from `earlier`, provided that the rows have not changed since. Failing that,
// it is the time of the oldest ancestor that the table keeps.
std::optional<Time> LastDataAt(const TableState& earlier, const iceberg::TableMetadata& metadata);
iceberg::FlatRow StateRow(const TableState& state);
iceberg::FlatRow CommittedStateRow(const TableState& state);
// Parses a row that either StateRow or CommittedStateRow made.
TableState ParseStateRow(const iceberg::FlatRow& row);

// Passes the inventory's rows for a table to `sink`, one for each snapshot.
Status SnapshotRows(const TableKey& key, const iceberg::TableMetadata& metadata, const iceberg::FlatRowSink& sink);
// Parses a row that has the columns of KeySchema.
TableKey ParseKeyRow(const iceberg::FlatRow& row);
// Parses a row of the inventory. `uuid` is that of the table which currently has the row's name. Returns nullopt if the
// row lacks an id or a time.
std::optional<Commit> ParseCommit(const iceberg::FlatRow& row, const std::optional<std::string>& uuid);

// An EarlierRow reads and edits a row of the inventory that an earlier run wrote. The row must outlive it.
class EarlierRow {
 public:
  explicit EarlierRow(iceberg::FlatRow& row) : row_(row) {}

  [[nodiscard]] TableKey key() const;
  [[nodiscard]] std::optional<std::string> uuid() const;
  [[nodiscard]] std::optional<std::int64_t> snapshot_id() const;

  void MarkNotCurrent();
  // Marks the row as expired, unless it already is.
  void MarkExpired(Time noticed_at);

 private:
  iceberg::FlatRow& row_;
};

}  // namespace lakehand::inventory
