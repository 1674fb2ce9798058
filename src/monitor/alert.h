#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "report/report.h"

namespace lakehand {

// One message for people. Both parts are valid UTF-8 without control characters, but for the text's line breaks, and
// short enough for SNS and Slack.
struct Alert {
  std::string subject;  // ASCII
  std::string text;
};

// Whether a run that ended so is a reason for an alert. One that was stopped on purpose is not.
bool IsAlarming(const Report& report);

// `run` says what was run: "cdc ingest orders". With `tell_outcome` false the alert has the report's news alone.
// Nothing if that leaves nothing to tell.
std::optional<Alert> AlertFor(std::string_view run, std::string_view host, const Report& report, bool tell_outcome);

}  // namespace lakehand
