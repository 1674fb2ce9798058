#pragma once

#include <vector>

#include "app/session.h"
#include "cli/monitor.h"
#include "jobs/doctor/setup.h"

namespace lakehand::cli {

struct WholeConfig {
  doctor::Setup setup;
  Monitoring monitoring;
  std::vector<Error> mistakes;  // a part that has one is left out of the rest
};

// Reads every part of the configuration, where other commands read only what they need. It makes no request.
Result<WholeConfig> ReadWholeConfig(Session& session);

}  // namespace lakehand::cli
