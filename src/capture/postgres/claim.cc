#include "capture/postgres/claim.h"

namespace lakehand::postgres {
namespace {

// Someone else may have made a publication of that name since ours was dropped, or before we could make ours.
bool IsPublicationWeMade(const SlotState& state, const Publication& publication) {
  if (!state.made_publication || publication.oid == 0) return false;
  return state.publication_oid == 0 ? publication.is_owned : publication.oid == state.publication_oid;
}

// These two return whether there was one of ours to drop.
Result<bool> DropSlotWeMade(const Env& env, Session& session, const SlotState& state, bool dry_run) {
  if (!state.made_slot) return false;
  const Slot slot = LH_TRY(AwaitIdleSlot(env, session, state.slot));
  if (slot.is_readable && !dry_run) LH_TRY(DropSlot(session, state.slot));
  return slot.is_readable;
}

Result<bool> DropPublicationWeMade(Session& session, const SlotState& state, bool dry_run) {
  const Publication publication = LH_TRY(ReadPublication(session, state.publication));
  if (!IsPublicationWeMade(state, publication)) return false;
  if (!dry_run) LH_TRY(session.Run("DROP PUBLICATION " + publication.sql_name));
  return true;
}

// Returns what still holds of an earlier claim, after dropping what the settings no longer name.
Result<SlotState> ShedEarlierClaim(const Env& env, Session& session, const Settings& settings,
                                   const ServerStatus& server, SlotState state) {
  if (!server.IsThatOf(state)) {
    if (state.made_slot) {
      env.events.Warn(fmt::format("{}: if the earlier database still runs, drop its slot {}, which holds back its log",
                                  settings.pipeline, state.slot));
    }
    return SlotState();
  }
  if (state.slot != settings.slot) {
    LH_TRY(DropSlotWeMade(env, session, state, /*dry_run=*/false));
    state.made_slot = false;
  }
  if (state.publication != settings.publication) {
    LH_TRY(DropPublicationWeMade(session, state, /*dry_run=*/false));
    state.made_publication = false;
  }
  return state;
}

Status MakePublication(Session& session, const Settings& settings, const ServerStatus& server) {
  const std::string hint = "`lakehand doctor` prints the statement with which an administrator can make it.";
  if (server.is_standby) {
    return Fail(ErrorKind::kFailed, "the server is a standby, so the publication {} must be made on its primary",
                settings.publication)
        .WithHint(hint);
  }
  const Result<net::PostgresReply> made =
      session.Run(CreatePublicationSql(settings.publication, {}, session.server_version()));
  if (made) return {};
  const Error error = made.error().In("making the publication " + settings.publication);
  return made.Is(ErrorKind::kDenied) ? error.WithHint(hint) : error;
}

}  // namespace

Status CheckSlotIsClaimable(const Settings& settings, const SlotState& state, const ServerStatus& server,
                            const Slot& slot) {
  if (!slot.exists) return {};
  if (!slot.is_readable) {
    return Fail(ErrorKind::kUsage, "the slot {} exists, but is for another database or another kind of reader",
                settings.slot)
        .WithHint("Name another in `source.slot`.");
  }
  if (settings.names_slot || (state.made_slot && state.slot == settings.slot && server.IsThatOf(state))) return {};
  return Fail(ErrorKind::kUsage, "the slot {} exists already, and may be another pipeline's", settings.slot)
      .WithHint(fmt::format("Name another in `source.slot`. If nothing else reads this one, set `source.slot: {}` to "
                            "take it over.",
                            settings.slot));
}

Status ClaimSource(const Env& env, Session& session, const Settings& settings, const ServerStatus& server,
                   capture::Recorder& recorder) {
  const SlotState stored = LH_TRY(SlotStateOf(recorder.next()));
  Slot slot = LH_TRY(ReadSlot(session, settings.slot));
  LH_TRY(CheckSlotIsClaimable(settings, stored, server, slot));
  slot = LH_TRY(AwaitIdleSlot(env, session, settings.slot));
  const SlotState earlier = LH_TRY(ShedEarlierClaim(env, session, settings, server, stored));

  Publication publication = LH_TRY(ReadPublication(session, settings.publication));
  SlotState state{.system_id = server.system_id,
                  .database = server.database,
                  .slot = settings.slot,
                  .publication = settings.publication,
                  .publication_oid = publication.oid,
                  .made_slot = earlier.made_slot || !slot.exists || !slot.why_lost.empty(),
                  .made_publication = publication.oid == 0 || IsPublicationWeMade(earlier, publication)};
  recorder.next().state = state;
  LH_TRY(recorder.Commit());

  if (!slot.why_lost.empty()) LH_TRY(DropSlot(session, settings.slot));
  if (publication.oid != 0) return {};
  LH_TRY(MakePublication(session, settings, server));
  publication = LH_TRY(ReadPublication(session, settings.publication));
  state.publication_oid = publication.oid;
  recorder.next().state = state;
  return {};
}

Result<std::unique_ptr<Snapshot>> TakeFirstSnapshot(const Server& server, Session& session, const Settings& settings) {
  const Slot slot = LH_TRY(ReadSlot(session, settings.slot));
  // A slot that is taken over may hold changes from before the publication, which the server cannot send. Every
  // transaction that commits after a new snapshot began after the publication was made.
  Result<std::unique_ptr<Snapshot>> snapshot =
      slot.exists ? Snapshot::OfTemporarySlot(server) : Snapshot::OfNewSlot(server, settings.slot);
  if (!snapshot.Is(ErrorKind::kDenied)) return snapshot;
  return snapshot.error().WithHint("`lakehand doctor` prints the statement that lets the role replicate.");
}

Result<std::vector<std::string>> ReleaseSource(const Env& env, Session& session, const Settings& settings,
                                               capture::Recorder& recorder, bool dry_run) {
  SlotState state = LH_TRY(SlotStateOf(recorder.next()));
  std::vector<std::string> released;
  if (state.system_id.empty()) return released;
  const ServerStatus server = LH_TRY(ReadServerStatus(session));
  if (!server.IsThatOf(state)) {
    return Fail(ErrorKind::kUsage, "{} is not the database that has the pipeline's slot",
                net::DescribePostgres(settings.connection))
        .WithHint("Name that one in `source.postgres`.");
  }
  if (LH_TRY(DropSlotWeMade(env, session, state, dry_run))) released.push_back("the slot " + state.slot);
  if (LH_TRY(DropPublicationWeMade(session, state, dry_run)))
    released.push_back("the publication " + state.publication);

  const Slot slot = LH_TRY(ReadSlot(session, state.slot));
  if (slot.is_readable && !state.made_slot) {
    env.events.Warn(
        fmt::format("{}: the slot {} stays, since lakehand did not make it. It holds back the database's log "
                    "until pg_drop_replication_slot drops it",
                    settings.pipeline, state.slot));
  }
  if (dry_run) return released;
  state.made_slot = false;
  state.made_publication = false;
  recorder.next().state = state;
  LH_TRY(recorder.Commit());
  return released;
}

}  // namespace lakehand::postgres
