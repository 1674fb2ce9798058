#include "capture/postgres/table_copy.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include <fmt/ranges.h>

#include "capture/postgres/rows/copy_decoder.h"

namespace lakehand::postgres {
namespace {

constexpr std::int64_t kCopyPartBytes = 64 << 20;
constexpr Duration kLongestCopySilence = std::chrono::minutes(10);

// The rows of pg_class are the snapshot's, but the functions see the present catalog.
constexpr std::string_view kIsAsInSnapshotSql = R"(
  SELECT to_regclass($2::text)::oid = $1::oid AND NOT EXISTS (
    SELECT FROM pg_class c
    WHERE c.oid IN (SELECT $1::oid UNION SELECT relid::oid FROM pg_partition_tree($1::oid::regclass))
      AND c.relfilenode <> coalesce(pg_relation_filenode(c.oid::regclass), 0::oid)))";

// These codes mean a lock that was not granted, a deadlock, a standby's conflict with recovery, a cancelled statement,
// and a table or a column that has gone since the snapshot.
bool MayCopyLater(std::string_view code) {
  return code == "55P03" || code == "40P01" || code == "40001" || code == "57014" || code == "42P01" || code == "42703";
}

}  // namespace

Result<SessionPtr> SnapshotSessions::Borrow() {
  if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
    SessionPtr session = std::move(idle_.back());
    idle_.pop_back();
    return session;
  }
  Result<SessionPtr> joined = snapshot_.Join();
  if (!joined && net::IsPostgresBusy(joined.error())) {
    return joined.error().WithHint("Run the same command again. With fewer --threads, it needs fewer connections.");
  }
  if (!joined) return joined;
  // Rows that come in the order of their pages keep the ranges of the files' keys tight.
  LH_TRY((*joined)->Run("SET max_parallel_workers_per_gather = 0; SET synchronize_seqscans = off; SAVEPOINT idle"));
  return joined;
}

// A lock that lasted for the whole load would hold up the database's own DDL, and all that queues behind it.
Status SnapshotSessions::Return(SessionPtr session) {
  LH_TRY(session->Run("ROLLBACK TO SAVEPOINT idle"));
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(session));
  return {};
}

Result<TableCopy> TableCopy::Plan(const Snapshot& snapshot, const Table& table, const changes::Source& source) {
  TableCopy copy;
  copy.layout_ = LH_TRY(LayOutRows(table.columns, source));
  copy.oid_ = table.oid;
  copy.name_ = QuotedName(table.source.schema) + "." + QuotedName(table.source.table);
  std::vector<std::string> names;
  for (const CapturedColumn& column : copy.layout_.columns)
    names.push_back(QuotedName(table.columns[column.place].name));
  // The rows of a table that inherits from this one are that table's own in the log.
  copy.query_ =
      fmt::format("SELECT {} FROM {}{}", fmt::join(names, ", "), table.is_partitioned ? "" : "ONLY ", copy.name_);
  copy.parts_ =
      std::max<std::int64_t>(1, std::min(table.pages, (table.size_bytes + kCopyPartBytes - 1) / kCopyPartBytes));
  copy.pages_in_a_part_ = table.pages / copy.parts_;
  copy.time_us_ = snapshot.time_us();
  copy.position_ = PositionAt(snapshot.lsn());
  return copy;
}

// The last part has no end, so a count of pages that is too low loses no row.
std::string TableCopy::Statement(std::int64_t part) const {
  std::vector<std::string> bounds;
  if (part > 0) bounds.push_back(fmt::format("ctid >= '({},0)'", part * pages_in_a_part_));
  if (part + 1 < parts_) bounds.push_back(fmt::format("ctid < '({},0)'", (part + 1) * pages_in_a_part_));
  return fmt::format("COPY ({}{}{}) TO STDOUT", query_, bounds.empty() ? "" : " WHERE ", fmt::join(bounds, " AND "));
}

Status TableCopy::Run(Session& session, std::int64_t part, const CopySink& sink) const {
  const Status read = ReadRows(session, part, sink);
  if (read) return CheckIsAsInSnapshot(session);
  if (!MayCopyLater(session.refusal_code())) return read.error();
  return read.error().WithHint("The table was locked or changed meanwhile. Run the same command again.").Retryable();
}

Status TableCopy::ReadRows(Session& session, std::int64_t part, const CopySink& sink) const {
  LH_TRY(session.StartCopy(Statement(part)));
  CopyDecoder decoder(layout_, time_us_, position_);
  const auto pass_on = [&]() -> Status { return sink(LH_TRY(decoder.rows().Take())); };
  while (true) {
    const net::CopyMessage message = LH_TRY(session.ReadCopy(kLongestCopySilence));
    if (message.kind == net::CopyMessage::Kind::kEnd) break;
    if (message.kind == net::CopyMessage::Kind::kNoneYet) {
      return Fail(ErrorKind::kTransient, "the database has sent no row of {} for ten minutes", name_)
          .WithHint("Run the same command again.");
    }
    LH_TRY(decoder.Add(message.data));
    if (decoder.rows().is_full()) LH_TRY(pass_on());
  }
  if (decoder.rows().empty() && part > 0) return {};
  return pass_on();
}

// To a snapshot, a table that was rewritten after it looks empty, and one that was vacuumed in full has its rows on
// other pages. The copy's lock is still held, so what the catalog says now was true throughout.
Status TableCopy::CheckIsAsInSnapshot(Session& session) const {
  const net::PostgresReply reply = LH_TRY(session.Run(std::string(kIsAsInSnapshotSql), {std::to_string(oid_), name_}));
  if (reply.rows.size() == 1 && reply.rows[0].size() == 1 && reply.rows[0][0] == "t") return {};
  return Fail(ErrorKind::kFailed, "the table was rewritten, truncated or replaced while it was being read")
      .WithHint("Run the same command again.")
      .Retryable();
}

}  // namespace lakehand::postgres
