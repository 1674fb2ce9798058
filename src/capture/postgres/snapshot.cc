#include "capture/postgres/snapshot.h"

#include <chrono>

#include "base/text.h"

namespace lakehand::postgres {
namespace {

constexpr std::string_view kSnapshotTimeSql = "(extract(epoch FROM clock_timestamp()) * 1000000)::int8";
constexpr std::string_view kSnapshotBeginSql = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
constexpr std::string_view kOpenTransactionsHint =
    "A snapshot waits for the transactions that are open and have written. pg_stat_activity and pg_prepared_xacts show "
    "them.";

// Returns a value of a reply's first row, or an empty string.
std::string SnapshotField(const net::PostgresReply& reply, std::size_t column) {
  if (reply.rows.empty() || column >= reply.rows.front().size()) return "";
  return reply.rows.front()[column].value_or("");
}

Error NoSnapshotGiven() { return Fail(ErrorKind::kCorrupt, "the database has not named its snapshot"); }

}  // namespace

Result<std::unique_ptr<Snapshot>> Snapshot::OfNewSlot(const Server& server, const std::string& name) {
  std::unique_ptr<Snapshot> snapshot(new Snapshot(server));
  bool has_warned = false;
  const std::unique_ptr<Timer> reminder = server.env.clock.Every(std::chrono::minutes(1), [&] {
    if (std::exchange(has_warned, true)) return;
    server.env.events.Warn(fmt::format("making the slot {} takes long. {}", name, kOpenTransactionsHint));
  });
  LH_TRY(snapshot->MakeSlot(name, /*is_temporary=*/false));
  return snapshot;
}

Result<std::unique_ptr<Snapshot>> Snapshot::OfTemporarySlot(const Server& server) {
  std::unique_ptr<Snapshot> snapshot(new Snapshot(server));
  const std::string name = fmt::format("lakehand_snapshot_{:016x}", server.env.ids.Random());
  LH_TRY(snapshot->MakeSlot(name, /*is_temporary=*/true));
  snapshot->temporary_slot_ = name;
  return snapshot;
}

Result<std::unique_ptr<Snapshot>> Snapshot::OfNow(const Server& server) {
  std::unique_ptr<Snapshot> snapshot(new Snapshot(server));
  snapshot->exporter_ = LH_TRY(server.Connect());
  const net::PostgresReply reply = LH_TRY(snapshot->exporter_->Run(
      fmt::format("{}; SELECT pg_export_snapshot(), {}", kSnapshotBeginSql, kSnapshotTimeSql)));
  const auto time_us = ParseInt(SnapshotField(reply, 1));
  if (!time_us) return NoSnapshotGiven();
  snapshot->name_ = SnapshotField(reply, 0);
  snapshot->time_us_ = *time_us;
  return snapshot;
}

// The server would drop the slot a moment after the connection, and the next snapshot may need its place sooner.
Snapshot::~Snapshot() {
  if (temporary_slot_.empty()) return;
  const auto dropped =
      exporter_->Run("DROP_REPLICATION_SLOT " + QuotedName(temporary_slot_), {}, std::chrono::seconds(2));
  if (!dropped) server_.env.events.Trace(dropped.error().message);
}

Status Snapshot::MakeSlot(const std::string& slot, bool is_temporary) {
  const Duration patience = is_temporary ? Duration(std::chrono::minutes(1)) : Duration::max();
  exporter_ = LH_TRY(server_.ConnectForReplication());
  // Any statement after the slot's would end the snapshot, so the server's time is asked before, and counted on.
  const Time asked_at = server_.env.clock.Now();
  const net::PostgresReply before =
      LH_TRY(exporter_->Run(fmt::format("SET lock_timeout = 0; SELECT {}", kSnapshotTimeSql)));
  const auto made = exporter_->Run(fmt::format("CREATE_REPLICATION_SLOT {} {}LOGICAL pgoutput (SNAPSHOT 'export')",
                                               QuotedName(slot), is_temporary ? "TEMPORARY " : ""),
                                   {}, patience);
  const Duration waited = server_.env.clock.Now() - asked_at;
  if (made.Is(ErrorKind::kTransient) && waited > patience) {
    return Fail(ErrorKind::kTransient, "{}: no snapshot within a minute", net::DescribePostgres(server_.options))
        .WithHint(std::string(kOpenTransactionsHint));
  }
  if (exporter_->refusal_code() == "53400") {
    return made.error()
        .WithHint("A load or a comparison needs a free slot. Drop one that is unused, or raise max_replication_slots.")
        .Retryable();
  }
  if (made.Is(ErrorKind::kFailed)) return made.error().WithHint("`lakehand doctor` checks the server's settings.");
  if (!made) return made.error();
  const auto lsn = ParseLsn(SnapshotField(*made, 1));
  const auto asked_us = ParseInt(SnapshotField(before, 0));
  name_ = SnapshotField(*made, 2);
  if (!lsn || !asked_us || name_.empty()) return NoSnapshotGiven();
  lsn_ = *lsn;
  time_us_ = *asked_us + waited.count();
  return {};
}

Result<SessionPtr> Snapshot::Join() const {
  SessionPtr session = LH_TRY(server_.Connect());
  const auto joined =
      session->Run(fmt::format("{}; SET TRANSACTION SNAPSHOT {}", kSnapshotBeginSql, QuotedText(name_)));
  // The snapshot has gone with its session, or this session has reached another server.
  if (joined.Is(ErrorKind::kFailed)) {
    return joined.error()
        .As(ErrorKind::kTransient)
        .WithHint("Run the same command again. The URI must name one server, and no pool or load balancer.");
  }
  if (!joined) return joined.error();
  return session;
}

}  // namespace lakehand::postgres
