#pragma once

#include <optional>
#include <string>

#include "cli/commands/cdc_groups.h"

// These are the `cdc` commands that ask a database or a broker, but apply no change, and what they share with those
// that do.

namespace lakehand::cli {

// Sets `result.capture` to what the checkpoint and the stream say, and changes nothing. Fails if the stream cannot be
// asked, or if the next capture will stop.
Status SurveySource(const app::PipelineGroup& group, const capture::Checkpoint& checkpoint,
                    cdc::PipelineResult& result);
// Returns a sentence if the slot holds back more of the log than the pipeline allows. It is the same in each pass.
std::optional<std::string> HeldLogProblem(const app::PipelineGroup& group,
                                          const std::optional<capture::Backlog>& backlog);
// Fails if the checkpoint says that the table is stopped, or waits for a load.
Status CheckIsBeingCaptured(const cdc::Pipeline& pipeline);

Result<report::Report> RunCdcStatus(app::Session& session, const Arguments& arguments);
Result<report::Report> RunCdcRelease(app::Session& session, const Arguments& arguments);

}  // namespace lakehand::cli
