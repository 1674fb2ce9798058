#pragma once

#include <string>

#include "app/session.h"
#include "cli/command.h"
#include "report/jobs/pipeline_draft.h"

// Each of these functions looks at one kind of SOURCE for `cdc init`, and changes nothing. It fills in the draft's
// settings and tables, and its name unless that is given.

namespace lakehand::cli {

Status DraftFromPostgres(const Env& env, const Arguments& arguments, report::PipelineDraft& draft);
Status DraftFromKafka(const Env& env, const Arguments& arguments, report::PipelineDraft& draft);
Status DraftFromFolder(ObjectStore& store, const std::string& folder, report::PipelineDraft& draft);

// Returns the setting `format`, with a comment that it is a guess.
report::DraftSetting FormatSetting(changes::Format format);

}  // namespace lakehand::cli
