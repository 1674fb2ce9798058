#include "capture/postgres/diagnosis.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "capture/postgres/admission.h"
#include "capture/postgres/claim.h"
#include "capture/postgres/query.h"
#include "capture/postgres/survey.h"

namespace lakehand::postgres {
namespace {

struct DiagnosedServer {
  std::string role;
  bool is_on_rds = false;
  bool may_publish = false;
  int slots = 0;
  int used_slots = 0;
  int senders = 0;
  int used_senders = 0;
  std::string most_held;
  std::string encoding;
  std::string synchronous_standbys;
};
LH_JSON_STRUCT(DiagnosedServer, role, is_on_rds, may_publish, slots, used_slots, senders, used_senders, most_held,
               encoding, synchronous_standbys)

constexpr std::string_view kDiagnosisQuery = R"(
  select quote_ident(current_user) as role, exists(select from pg_roles where rolname = 'rds_replication') as is_on_rds,
    has_database_privilege(current_database(), 'create') as may_publish,
    current_setting('max_replication_slots')::int as slots, (select count(*) from pg_replication_slots) as used_slots,
    current_setting('max_wal_senders')::int as senders, (select count(*) from pg_stat_replication) as used_senders,
    current_setting('max_slot_wal_keep_size') as most_held, current_setting('server_encoding') as encoding,
    current_setting('synchronous_standby_names') as synchronous_standbys)";

// Before these releases, a transaction that was open while a table joined a publication could hide the table's changes.
Result<std::string> DiagnoseVersion(int version) {
  const std::map<int, int> first_sound{{15, 13}, {16, 9}, {17, 5}};
  const int major = version / 10000;
  const int minor = version % 10000;
  const auto sound = first_sound.find(major);
  if (sound == first_sound.end() || minor >= sound->second) return fmt::format("PostgreSQL {}.{}", major, minor);
  return Fail(ErrorKind::kUnsupported,
              "PostgreSQL {}.{} can lose changes of a table that has just joined a publication", major, minor)
      .WithHint(fmt::format("Upgrade to the newest {}.x. The fault was mended in {}.{}.", major, major, sound->second));
}

// Services grant the right in their own ways, so only trying it tells.
Result<std::string> DiagnoseReplication(const Server& server, const DiagnosedServer& facts) {
  const Result<SessionPtr> session = server.ConnectForReplication();
  if (session) return fmt::format("the role {} may replicate", facts.role);
  if (!session.Is(ErrorKind::kDenied)) return session.error();
  return session.error().WithHint(AskAdministrator(
      "To let the role replicate", facts.is_on_rds ? fmt::format("GRANT rds_replication TO {};", facts.role)
                                                   : fmt::format("ALTER ROLE {} REPLICATION;", facts.role)));
}

// A later load takes one more than the pipeline keeps. `has_one` says that the pipeline's own is among those in use.
capture::Diagnosis DiagnoseRoom(const std::string& setting, int limit, int used, bool has_one) {
  const int free = limit - used;
  const int needed = has_one ? 1 : 2;
  if (free >= needed) return {.subject = setting, .outcome = fmt::format("{} of {} are free", free, limit)};
  const Error error = Fail(ErrorKind::kFailed, "{} of {} are free, and the pipeline needs {} for its log and its loads",
                           free, limit, needed)
                          .WithHint(AskAdministrator("The server must restart after the change. To make room",
                                                     fmt::format("ALTER SYSTEM SET {} = {};", setting, used + 4)));
  return {.subject = setting, .outcome = error, .is_warning = has_one || free > 0};
}

// These settings can harm the database, or stop a capture later.
void DiagnoseRisks(const DiagnosedServer& facts, std::vector<capture::Diagnosis>& found) {
  const auto add = [&](std::string setting, Result<std::string> outcome) {
    found.push_back({.subject = std::move(setting), .outcome = std::move(outcome), .is_warning = true});
  };
  if (facts.most_held == "-1") {
    add("max_slot_wal_keep_size",
        Fail(ErrorKind::kFailed, "there is no limit, so the log fills the server's disk if the pipeline stops")
            .WithHint(AskAdministrator("Choose a size that the disk has room for. For example",
                                       "ALTER SYSTEM SET max_slot_wal_keep_size = '50GB';\nSELECT pg_reload_conf();")));
  } else {
    add("max_slot_wal_keep_size", "a slot holds back at most " + facts.most_held);
  }
  if (facts.synchronous_standbys.contains('*')) {
    add("synchronous_standby_names",
        Fail(ErrorKind::kFailed, "its * lets the pipeline confirm commits that no standby has")
            .WithHint("Name the standbys in that setting."));
  }
  if (facts.encoding == "SQL_ASCII") {
    add("server_encoding", Fail(ErrorKind::kFailed, "SQL_ASCII allows text that is not UTF-8, which stops its table")
                               .WithHint("Make sure that the applications write only UTF-8."));
  }
}

Result<std::string> DiagnoseSlotHealth(const Settings& settings, const capture::Backlog& backlog) {
  if (backlog.blocked) return *backlog.blocked;
  if (!backlog.held_bytes) return fmt::format("the first run will make the slot {}", settings.slot);
  return fmt::format("the slot {} holds back {} MB of the log", settings.slot, *backlog.held_bytes >> 20);
}

Result<std::string> DiagnoseNewPublication(const Settings& settings, std::span<const Table> tables, bool may_publish,
                                           int version) {
  std::vector<std::string> names;
  for (const Table& table : tables) {
    if (!FindFittingRules(settings, table)) continue;
    names.push_back(table.sql_name);
    may_publish = may_publish && table.is_owned;
  }
  if (may_publish) return fmt::format("the first run will make the publication {}", settings.publication);
  return Fail(ErrorKind::kDenied,
              "only the tables' owner can make the publication {}, on the primary and with CREATE on "
              "the database",
              settings.publication)
      .WithHint(AskAdministrator("To make it", CreatePublicationSql(settings.publication, names, version)));
}

// `will_add` says that a run adds the table to the publication, if the role owns it.
Status DiagnoseTable(const Settings& settings, const Publication& publication, bool will_add, const Table& table) {
  LH_TRY(AdmitTable(settings, table));
  if (publication.oid == 0) return {};
  if (will_add && table.is_owned && !publication.Has(table)) return CheckPublicationOptions(publication, table);
  return CheckPublished(publication, table);
}

void DiagnoseTables(const Settings& settings, const Publication& publication, bool will_add,
                    std::span<const Table> tables, std::vector<capture::Diagnosis>& found) {
  std::size_t fit = 0;
  for (const Table& table : tables) {
    const Status status = DiagnoseTable(settings, publication, will_add, table);
    if (status) {
      ++fit;
    } else {
      found.push_back({.subject = table.source.name(), .outcome = status.error(), .is_warning = true});
    }
  }
  if (fit > 0) {
    found.push_back({.subject = "tables", .outcome = fmt::format("{} of {} can be captured", fit, tables.size())});
    return;
  }
  const Error none = Fail(ErrorKind::kFailed, "none of the {} that the settings select can be captured", tables.size());
  found.push_back({.subject = "tables", .outcome = none, .is_warning = tables.empty()});
}

}  // namespace

Result<capture::Backlog> MeasureSlot(Session& session, const Settings& settings,
                                     const capture::Checkpoint& checkpoint) {
  const SlotState state = LH_TRY(SlotStateOf(checkpoint));
  const std::optional<Lsn> position = LH_TRY(CapturedUntil(checkpoint));
  capture::Backlog backlog{.slot = position ? state.slot : settings.slot};
  // The server's status is read last, so that its log ends beyond the slot.
  Slot slot = LH_TRY(ReadSlot(session, backlog.slot));
  const ServerStatus server = LH_TRY(ReadServerStatus(session));
  // A capture lets go of the slot while it applies its files, or waits long for its next pass.
  backlog.is_active = slot.reader != 0;
  if (!backlog.is_active) backlog.is_active = LH_TRY(IsSlotNameLocked(session, backlog.slot));
  if (slot.restart_lsn != 0)
    backlog.held_bytes = static_cast<std::int64_t>(server.end_lsn - std::min(slot.restart_lsn, server.end_lsn));

  Status usable;
  if (position) {
    // A running capture moves the slot beyond the checkpoint that the caller has read.
    if (backlog.is_active) slot.confirmed_lsn = 0;
    const Publication publication = LH_TRY(ReadPublication(session, settings.publication));
    usable = CheckSourceReaches(settings, state, server, slot, publication, *position);
  } else if (!backlog.is_active) {
    usable = CheckSlotIsClaimable(settings, state, server, slot);
  }
  if (!usable) backlog.blocked = usable.error();
  return backlog;
}

Result<std::vector<capture::Diagnosis>> DiagnoseDatabase(const Server& server, Session& session,
                                                         const Settings& settings,
                                                         const capture::Checkpoint& checkpoint) {
  const ServerStatus status = LH_TRY(ReadServerStatus(session));
  const DiagnosedServer facts = LH_TRY(QueryRow<DiagnosedServer>(session, kDiagnosisQuery));
  const SlotState state = LH_TRY(SlotStateOf(checkpoint));
  const capture::Backlog backlog = LH_TRY(MeasureSlot(session, settings, checkpoint));
  const Slot slot = LH_TRY(ReadSlot(session, settings.slot));
  const Publication publication = LH_TRY(ReadPublication(session, settings.publication));
  const std::vector<Table> tables = LH_TRY(ReadTables(session, settings.tables));

  std::vector<capture::Diagnosis> found;
  found.push_back({.subject = "version", .outcome = DiagnoseVersion(session.server_version()), .is_warning = true});
  const Status logical = CheckLogIsLogical(status);
  found.push_back({.subject = "wal_level",
                   .outcome = logical ? Result<std::string>(status.wal_level) : Result<std::string>(logical.error())});
  found.push_back({.subject = "replication", .outcome = DiagnoseReplication(server, facts)});
  found.push_back(DiagnoseRoom("max_replication_slots", facts.slots, facts.used_slots, backlog.held_bytes.has_value()));
  found.push_back(DiagnoseRoom("max_wal_senders", facts.senders, facts.used_senders, slot.reader != 0));
  DiagnoseRisks(facts, found);
  found.push_back({.subject = "slot", .outcome = DiagnoseSlotHealth(settings, backlog)});
  if (publication.oid == 0) {
    const bool may_publish = facts.may_publish && !status.is_standby;
    found.push_back({.subject = "publication",
                     .outcome = DiagnoseNewPublication(settings, tables, may_publish, session.server_version())});
  }
  DiagnoseTables(settings, publication, ManagesPublication(state, status, publication), tables, found);
  return found;
}

}  // namespace lakehand::postgres
