#pragma once

#include <functional>
#include <string>

#include "base/env.h"
#include "iceberg/spec/metadata_file.h"
#include "jobs/history/comparison.h"

namespace lakehand::history {

// A StepSink takes a step. If that is not direct, `why` says what has become of the metadata files that it passes over.
using StepSink = std::function<Status(const Step& step, const std::string& why)>;

// Reads the earlier metadata files of a table that `period` needs, in parallel and within the memory limit, and passes
// `sink` the steps from one to the next, oldest first. The first step starts from nothing, and the last ends at
// `current`. A metadata log has a limited length. Only a period with a start is followed beyond it, through the logs of
// the earlier files. A file that is gone or unreadable is passed over.
Status ForEachStep(const Env& env, ObjectStore& store, const iceberg::MetadataFile& current, const Period& period,
                   const StepSink& sink);

}  // namespace lakehand::history
