#include <algorithm>
#include <utility>

#include "capture/postgres/load.h"
#include "capture/postgres/table_copy.h"

namespace lakehand::postgres {
namespace {

// The parts of a capture::TableSnapshot share a ComparedTable.
struct ComparedTable {
  explicit ComparedTable(std::unique_ptr<Snapshot> taken) : snapshot(std::move(taken)), sessions(*snapshot) {}

  Status ReadPart(std::int64_t part, const BatchSink& sink) {
    SessionPtr session = LH_TRY(sessions.Borrow());
    LH_TRY(copy->Run(*session, part,
                     [&](const changes::CapturedRows& rows) { return rows.ops.empty() ? Status() : sink(rows.rows); }));
    return sessions.Return(std::move(session));
  }

  std::unique_ptr<Snapshot> snapshot;
  SnapshotSessions sessions;
  std::optional<TableCopy> copy;
};

Result<Table> FindComparedTable(Session& session, const capture::SourceTable& wanted) {
  capture::Selection selection;
  selection.included = {wanted.name(), "*." + wanted.name()};
  std::vector<Table> tables = LH_TRY(ReadTables(session, selection));
  std::erase_if(tables, [&](const Table& table) {
    return table.source.name() != wanted.name() && (!wanted.schema.empty() || table.source.table != wanted.table);
  });
  if (tables.empty()) {
    return Fail(ErrorKind::kNotFound, "the database has no table {}", wanted.name())
        .WithHint("Check the database in the URI, and the table's name and its letter case.");
  }
  if (tables.size() > 1) {
    return Fail(ErrorKind::kUsage, "the database has both {} and {}", tables[0].source.name(), tables[1].source.name())
        .WithHint("Name the table with its schema, in source.table.");
  }
  return std::move(tables.front());
}

class ComparedDatabase final : public capture::Database {
 public:
  explicit ComparedDatabase(Server server) : server_(std::move(server)) {}

  Result<capture::TableSnapshot> Read(const capture::SourceTable& table, const changes::Source& source,
                                      bool with_position) override {
    std::unique_ptr<Snapshot> snapshot =
        LH_TRY(with_position ? Snapshot::OfTemporarySlot(server_) : Snapshot::OfNow(server_));
    const auto compared = std::make_shared<ComparedTable>(std::move(snapshot));
    SessionPtr session = LH_TRY(compared->sessions.Borrow());
    const Table found = LH_TRY(FindComparedTable(*session, table));
    LH_TRY(compared->sessions.Return(std::move(session)));
    compared->copy = LH_TRY(TableCopy::Plan(*compared->snapshot, found, source));

    capture::TableSnapshot rows;
    if (with_position) rows.position = PositionAt(compared->snapshot->lsn());
    rows.schema = compared->copy->layout().schema;
    for (const CapturedColumn& column : compared->copy->layout().columns) {
      if (column.is_opaque) rows.opaque_columns.push_back(column.name);
    }
    for (std::int64_t part = 0; part < compared->copy->parts(); ++part) {
      rows.parts.emplace_back([compared, part](const BatchSink& sink) { return compared->ReadPart(part, sink); });
    }
    return rows;
  }

 private:
  Server server_;
};

}  // namespace

std::unique_ptr<capture::Database> OpenDatabase(const Env& env, net::PostgresOptions options) {
  return std::make_unique<ComparedDatabase>(Server{env, std::move(options)});
}

}  // namespace lakehand::postgres
