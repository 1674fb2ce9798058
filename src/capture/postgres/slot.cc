#include "capture/postgres/slot.h"

#include <algorithm>
#include <chrono>
#include <functional>

#include "capture/postgres/query.h"

namespace lakehand::postgres {
namespace {

constexpr std::string_view kServerStatusQuery = R"(
  select (select system_identifier::text from pg_control_system()) as system_id,
    (select oid::int8 from pg_database where datname = current_database()) as database,
    current_setting('wal_level') as wal_level, pg_is_in_recovery() as is_standby,
    case when pg_is_in_recovery() then pg_last_wal_replay_lsn() else pg_current_wal_flush_lsn() end - '0/0'::pg_lsn
      as flushed_lsn,
    case when pg_is_in_recovery() then pg_last_wal_replay_lsn() else pg_current_wal_insert_lsn() end - '0/0'::pg_lsn
      as end_lsn)";

// Older versions lack the columns that are read from JSON.
constexpr std::string_view kSlotStatusQuery = R"(
  select true as "exists", s.active_pid as reader,
    s.database = current_database() and s.plugin = 'pgoutput' and not s.temporary and not s.two_phase as is_readable,
    coalesce(to_jsonb(s) ->> 'invalidation_reason',
      case when s.wal_status = 'lost' then 'wal_removed'
        when (to_jsonb(s) ->> 'conflicting') = 'true' then 'conflict' end) as why_lost,
    s.restart_lsn - '0/0'::pg_lsn as restart_lsn, s.confirmed_flush_lsn - '0/0'::pg_lsn as confirmed_lsn
  from pg_replication_slots s where s.slot_name = $1::name)";

// The commit flushes the log, and waits for no standby.
constexpr std::string_view kMarkInLogQuery = R"(
  select pg_logical_emit_message(true, 'lakehand', ''::text) - '0/0'::pg_lsn as lsn,
    set_config('synchronous_commit', 'local', true) as setting)";

struct MarkInLog {
  Lsn lsn = 0;
};
LH_JSON_STRUCT(MarkInLog, lsn)

// The view has an advisory lock's key in two halves.
constexpr std::string_view kSlotNameLockQuery = R"(
  select exists(select from pg_locks where locktype = 'advisory'
    and ((classid::int8 << 32) | objid::int8) = hashtextextended($1::text, 0)) as is_taken)";

struct SlotNameLock {
  bool is_taken = false;
};
LH_JSON_STRUCT(SlotNameLock, is_taken)

std::string LockKeyOf(const std::string& slot) { return "lakehand " + slot; }

// The sessions of a process that was killed take a moment to end.
constexpr Duration kSlotPatience = std::chrono::seconds(5);

// Returns whether `is_done` came true within kSlotPatience.
Result<bool> PollServer(const Env& env, const std::function<Result<bool>()>& is_done) {
  const Time deadline = env.clock.Now() + kSlotPatience;
  Duration pause = std::chrono::milliseconds(1);
  while (true) {
    const bool done = LH_TRY(is_done());
    if (done || env.clock.Now() >= deadline) return done;
    LH_TRY(env.Wait(pause));
    pause = std::min<Duration>(pause * 2, std::chrono::milliseconds(100));
  }
}

Error OnlyReloadMends(const Settings& settings, const Error& error, std::string_view advice = {}) {
  return error.Permanent().WithHint(
      fmt::format("Run {} to load every table afresh. Until then they stay as they are.{}",
                  CdcCommand("reload", settings), advice));
}

Status CheckIsSameSource(const Settings& settings, const SlotState& state, const ServerStatus& server) {
  if (!server.IsThatOf(state)) {
    return OnlyReloadMends(settings,
                           Fail(ErrorKind::kFailed, "{} is not the database that the pipeline has captured so far",
                                net::DescribePostgres(settings.connection)),
                           " If it is the wrong one, correct `source.postgres` instead.");
  }
  if (state.slot != settings.slot || state.publication != settings.publication) {
    return OnlyReloadMends(settings,
                           Fail(ErrorKind::kFailed, "the pipeline has used the slot {} and the publication {} so far",
                                state.slot, state.publication),
                           " To go on without a load, name those in `source.slot` and `source.publication`.");
  }
  return {};
}

}  // namespace

Result<ServerStatus> ReadServerStatus(Session& session) {
  const int major = session.server_version() / 10000;
  if (major < 15) {
    return Fail(ErrorKind::kUnsupported, "the server is PostgreSQL {}, and a capture needs 15 or later", major)
        .WithHint("Upgrade it, or feed the pipeline from Debezium or DMS.");
  }
  ServerStatus server = LH_TRY(QueryRow<ServerStatus>(session, kServerStatusQuery));
  if (server.is_standby && major < 16) {
    return Fail(ErrorKind::kUnsupported, "the server is a standby, which can be captured only from version 16 on")
        .WithHint("Name its primary in `source.postgres`.");
  }
  return server;
}

Status CheckLogIsLogical(const ServerStatus& server) {
  if (server.wal_level == "logical") return {};
  return Fail(ErrorKind::kFailed, "the server's wal_level is {}, so its log lacks the rows", server.wal_level)
      .WithHint(AskAdministrator("The server must restart after the change. On RDS, set rds.logical_replication to 1. "
                                 "Elsewhere",
                                 "ALTER SYSTEM SET wal_level = logical;"));
}

Result<Lsn> ChooseTargetLsn(Session& session, const ServerStatus& server) {
  // Otherwise an asynchronous commit may lie beyond what is flushed, and that may end within a record.
  if (server.flushed_lsn >= server.end_lsn) return server.flushed_lsn;
  const Result<MarkInLog> mark = QueryRow<MarkInLog>(session, kMarkInLogQuery);
  if (mark.Is(ErrorKind::kDenied)) return server.flushed_lsn;
  if (!mark) return mark.error();
  return mark->lsn;
}

Result<Slot> ReadSlot(Session& session, const std::string& name) {
  return QueryRow<Slot>(session, kSlotStatusQuery, {name});
}

Result<Slot> AwaitIdleSlot(const Env& env, Session& session, const std::string& name) {
  Slot slot;
  const auto is_idle = [&]() -> Result<bool> {
    slot = LH_TRY(ReadSlot(session, name));
    return slot.reader == 0;
  };
  if (LH_TRY(PollServer(env, is_idle))) return slot;
  return Fail(ErrorKind::kConflict, "the slot {} is in use by the server's process {}", name, slot.reader)
      .WithHint(AskAdministrator("Each reader needs a slot of its own. If the client of that one is gone",
                                 fmt::format("SELECT pg_terminate_backend({});", slot.reader)));
}

Status DropSlot(Session& session, const std::string& name) {
  LH_TRY(session.Run("select pg_drop_replication_slot($1::name)", {name}));
  return {};
}

Status AdvanceSlot(const Env& env, Session& session, const std::string& name, Lsn position) {
  LH_TRY(AwaitIdleSlot(env, session, name));
  LH_TRY(session.Run("select pg_replication_slot_advance($1::name, $2::pg_lsn)", {name, FormatLsn(position)},
                     Duration::max()));
  return {};
}

Status LockSlotName(const Env& env, Session& session, const std::string& name) {
  const auto is_taken = [&]() -> Result<bool> {
    const SlotNameLock lock = LH_TRY(QueryRow<SlotNameLock>(
        session, "select pg_try_advisory_lock(hashtextextended($1::text, 0)) as is_taken", {LockKeyOf(name)}));
    return lock.is_taken;
  };
  if (LH_TRY(PollServer(env, is_taken))) return {};
  return Fail(ErrorKind::kConflict, "another process is capturing from the slot {}", name)
      .WithHint("Run the command again once that one has ended.");
}

Result<bool> IsSlotNameLocked(Session& session, const std::string& name) {
  const SlotNameLock lock = LH_TRY(QueryRow<SlotNameLock>(session, kSlotNameLockQuery, {LockKeyOf(name)}));
  return lock.is_taken;
}

Status CheckSlotReaches(const Settings& settings, const Slot& slot, Lsn position) {
  if (!slot.is_readable) {
    return OnlyReloadMends(settings, Fail(ErrorKind::kFailed, "the slot {} is gone, and so are the changes since {}",
                                          settings.slot, FormatLsn(position)));
  }
  if (!slot.why_lost.empty()) {
    return OnlyReloadMends(settings,
                           Fail(ErrorKind::kFailed, "the server has given up the slot {} ({}), so changes are lost",
                                settings.slot, slot.why_lost),
                           " Run the pipeline more often, or raise the server's max_slot_wal_keep_size.");
  }
  if (slot.confirmed_lsn > position) {
    return OnlyReloadMends(
        settings,
        Fail(ErrorKind::kFailed, "the slot {} has moved on to {}, but only changes before {} are captured",
             settings.slot, FormatLsn(slot.confirmed_lsn), FormatLsn(position)),
        " If another reader uses the slot, first give this pipeline its own in `source.slot`.");
  }
  return {};
}

Status CheckSourceReaches(const Settings& settings, const SlotState& state, const ServerStatus& server,
                          const Slot& slot, const Publication& publication, Lsn position) {
  LH_TRY(CheckIsSameSource(settings, state, server));
  LH_TRY(CheckSlotReaches(settings, slot, position));
  if (publication.oid != state.publication_oid) {
    return OnlyReloadMends(
        settings,
        Fail(ErrorKind::kFailed, "the publication {} has been dropped, so changes are lost", settings.publication));
  }
  if (server.end_lsn >= position && !state.was_rewound) return {};
  const Error behind =
      Fail(ErrorKind::kFailed, "the server has gone back to before {}, up to which changes are captured",
           FormatLsn(position));
  // A standby replays some of its log again after a restart.
  return server.is_standby && !state.was_rewound ? behind.As(ErrorKind::kTransient) : OnlyReloadMends(settings, behind);
}

}  // namespace lakehand::postgres
