#pragma once

// These make the slot and the publication, or take them over, and drop them again. The session has the slot's lock.

#include <memory>
#include <string>
#include <vector>

#include "capture/postgres/slot.h"
#include "capture/postgres/snapshot.h"

namespace lakehand::postgres {

// Fails if `slot` exists, and a capture without a position may not take it over.
Status CheckSlotIsClaimable(const Settings& settings, const SlotState& state, const ServerStatus& server,
                            const Slot& slot);

// Commits what a capture without a position is about to make, and makes the publication. It must be older than the
// slot, since the log is read with the publication as it was at each change.
Status ClaimSource(const Env& env, Session& session, const Settings& settings, const ServerStatus& server,
                   capture::Recorder& recorder);
// Returns the snapshot that the capture starts from, after making the slot if there is none.
Result<std::unique_ptr<Snapshot>> TakeFirstSnapshot(const Server& server, Session& session, const Settings& settings);

// Does the work of capture::Stream::Release.
Result<std::vector<std::string>> ReleaseSource(const Env& env, Session& session, const Settings& settings,
                                               capture::Recorder& recorder, bool dry_run);

}  // namespace lakehand::postgres
