#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "capture/postgres/publication.h"
#include "capture/postgres/state.h"

namespace lakehand::postgres {

// ServerStatus says which database a session has reached, and how far its log has come.
struct ServerStatus {
  std::string system_id;
  Oid database = 0;
  std::string wal_level;
  bool is_standby = false;
  // On a standby, both are the end of what it has replayed.
  Lsn flushed_lsn = 0;
  Lsn end_lsn = 0;

  [[nodiscard]] bool IsThatOf(const SlotState& state) const {
    return system_id == state.system_id && database == state.database;
  }
};
LH_JSON_STRUCT(ServerStatus, system_id, database, wal_level, is_standby, flushed_lsn, end_lsn)

// Fails if the server is too old to be captured.
Result<ServerStatus> ReadServerStatus(Session& session);
// Fails unless the server's log can be decoded.
Status CheckLogIsLogical(const ServerStatus& server);
// Returns an LSN that a reader of the log will reach, and that lies beyond every commit made before `server` was read.
Result<Lsn> ChooseTargetLsn(Session& session, const ServerStatus& server);

struct Slot {
  bool exists = false;
  bool is_readable = false;  // The slot is a lasting one of this database, for pgoutput and without two phases.
  int reader = 0;            // This is the server's process that is using the slot, or 0.
  std::string why_lost;      // This is empty unless the server has given the slot up.
  Lsn restart_lsn = 0;       // The server keeps its log from here on. It is 0 if the slot is lost.
  Lsn confirmed_lsn = 0;
};
LH_JSON_STRUCT(Slot, exists, is_readable, reader, why_lost, restart_lsn, confirmed_lsn)

Result<Slot> ReadSlot(Session& session, const std::string& name);
// Reads the slot once no process uses it. Fails with kConflict if one still does after some seconds.
Result<Slot> AwaitIdleSlot(const Env& env, Session& session, const std::string& name);
Status DropSlot(Session& session, const std::string& name);
// Has the server read its log up to `position` without sending it, and let go of all that the slot no longer needs.
// Fails as AwaitIdleSlot does.
Status AdvanceSlot(const Env& env, Session& session, const std::string& name, Lsn position);

// Takes a lock that lasts as long as the session. Fails with kConflict if another has it for some seconds.
Status LockSlotName(const Env& env, Session& session, const std::string& name);
// Returns whether any session has that lock.
Result<bool> IsSlotNameLocked(Session& session, const std::string& name);

// These two fail unless the database can send every change from `position` on. Only a reload mends their errors, but
// for a kTransient.
Status CheckSlotReaches(const Settings& settings, const Slot& slot, Lsn position);
Status CheckSourceReaches(const Settings& settings, const SlotState& state, const ServerStatus& server,
                          const Slot& slot, const Publication& publication, Lsn position);

}  // namespace lakehand::postgres
