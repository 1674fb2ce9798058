#pragma once

#include <map>
#include <string>

#include "cli/commands/cdc_groups.h"
#include "jobs/cdc/ingest.h"
#include "jobs/cdc/snapshot.h"

namespace lakehand::cli {

// Reads --date and --rebuild. `began` is when the command, or the pass of a watch, began.
Result<cdc::SnapshotOptions> DayArguments(const cdc::Pipeline& pipeline, Time began, const Arguments& arguments);

// Gives each path of --skip-file and --unskip-file to the one table whose source has it. The result has only those
// tables, by name.
Result<std::map<std::string, cdc::IngestOptions>> FileArguments(const ChosenGroups& groups);

}  // namespace lakehand::cli
