#pragma once

#include <functional>
#include <string_view>

#include "app/session.h"

// These functions print rows, for the commands whose output is too large for a Report's text.

namespace lakehand::cli {

using WriteLines = std::function<Status(std::string_view)>;

// Writes whole lines to stdout. On a terminal, their control characters are shown as escapes.
Status PrintLines(app::Session& session, std::string_view lines);

// Returns the JSON lines that `print` writes as one array, since --json prints one object. Fails with kUsage, and with
// `hint`, if they are more than 64 MB.
Result<Json> GatherJsonLines(const std::function<Status(const WriteLines&)>& print, std::string_view hint);

}  // namespace lakehand::cli
