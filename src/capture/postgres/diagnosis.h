#pragma once

#include <vector>

#include "capture/postgres/connection.h"
#include "capture/postgres/stream.h"

namespace lakehand::postgres {

// Does the work of capture::Stream::Measure.
Result<capture::Backlog> MeasureSlot(Session& session, const Settings& settings, const capture::Checkpoint& checkpoint);

// Does the work of capture::Stream::Diagnose, once `session` has connected.
Result<std::vector<capture::Diagnosis>> DiagnoseDatabase(const Server& server, Session& session,
                                                         const Settings& settings,
                                                         const capture::Checkpoint& checkpoint);

}  // namespace lakehand::postgres
