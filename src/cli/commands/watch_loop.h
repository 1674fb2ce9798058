#pragma once

#include <functional>

#include "app/session.h"
#include "cli/command.h"

namespace lakehand::cli {

// Returns the value of --watch, which must have been given.
Result<Duration> WatchInterval(const Arguments& arguments);

// Starts a pass every `interval`, or at once after one that took longer, and prints its report. It goes on until it is
// interrupted: no failed pass ends it, except a first pass with a usage error.
Result<report::Report> RepeatPasses(app::Session& session, Duration interval,
                                    const std::function<report::Report(Time began)>& pass);

}  // namespace lakehand::cli
