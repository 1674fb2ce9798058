#pragma once

// A position is a change's place in its source's log, as text that sorts. Tables store it and compare it with that of
// later runs, so every form must sort rightly against the ones that were stored before. docs/debezium.md lists them.

#include <cstdint>
#include <string>
#include <string_view>

namespace lakehand::changes {

// What Debezium says of a change's place in the log. Each is empty where it is absent.
struct LogFields {
  std::string_view lsn, sequence;                            // PostgreSQL
  std::string_view file, pos, row;                           // MySQL and MariaDB
  std::string_view commit_lsn, change_lsn, event_serial_no;  // SQL Server and Db2
  std::string_view scn, commit_scn;                          // Oracle
};

// Sets `position`. Returns false if the fields are too few to order changes, which then all have the same position.
bool MakePosition(const LogFields& fields, bool is_snapshot, std::string& position);
// DMS names no place in the log, but sends a table's changes in their order.
void MakeDmsPosition(std::int64_t sent_us, std::string& position);

// PostgreSQL and Oracle deliver transactions in the order of their commits, but number each change by the place where
// it was written. So a transaction that was open during a snapshot has changes with a lower number than the snapshot's
// rows, although they are newer. A change that names a commit shows that it is. One that names none is "unanchored":
// its position does not tell whether it is newer than a snapshot's row with a greater one.
bool IsUnanchoredPosition(std::string_view position);
// Whether it belongs to a snapshot of one of those two databases.
bool IsSnapshotPosition(std::string_view position);

}  // namespace lakehand::changes
