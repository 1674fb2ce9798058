#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "capture/tables.h"
#include "config/setting.h"

// An argument is PIPELINE or PIPELINE/TABLE, and either part may be a glob.

namespace lakehand::app {

// A PipelineChoice is a name under `pipelines:`, with those of its tables that the arguments choose.
struct PipelineChoice {
  std::string name;
  bool is_whole = false;  // Some argument names the pipeline itself.
  capture::Selection tables;
  std::vector<std::string> required;  // Each of these globs is a mistake unless it matches a table.
};

// Returns the pipelines that match one of `patterns` and none of `excluded`, in file order. Unless `allow_empty`, fails
// with kUsage if a pattern matches nothing or no name is left. An exact name that is not there always fails.
Result<std::vector<PipelineChoice>> ChoosePipelines(const config::Setting& config,
                                                    const std::vector<std::string>& patterns,
                                                    const std::vector<std::string>& excluded, bool allow_empty);

// Returns the error for a table that is none of the pipeline's `tables`.
Error NoSuchPipelineTable(std::string_view table, const std::vector<std::string>& tables);

}  // namespace lakehand::app
