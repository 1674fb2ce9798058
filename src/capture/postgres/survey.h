#pragma once

#include <optional>
#include <string>
#include <vector>

#include "capture/postgres/slot.h"

namespace lakehand::postgres {

struct Survey {
  std::vector<std::string> to_load;  // The names are sorted.
  std::vector<std::string> warnings;
  std::optional<Error> first_refusal;
};

// Returns whether a capture adds tables to the publication, and drops them from it.
bool ManagesPublication(const SlotState& state, const ServerStatus& server, const Publication& publication);

// Reads the catalog, and brings the publication and the checkpoint's tables in step with it. It does not commit.
Result<Survey> SurveyTables(const Env& env, Session& session, const Settings& settings, const ServerStatus& server,
                            capture::Checkpoint& checkpoint);

}  // namespace lakehand::postgres
