#pragma once

#include <map>
#include <span>
#include <string>

#include "report/jobs/cdc.h"

namespace lakehand::report {

// A PipelineWatch describes the passes of `cdc ingest --watch` and `cdc run --watch`. The JSON has every result. The
// text has only those that did something, and an error is printed and alerted only when it begins.
class PipelineWatch {
 public:
  // A table that had nothing to do has a result with only its name and format.
  Report DescribePass(std::span<const cdc::PipelineResult> results, const PipelineView& view);

 private:
  std::map<std::string, ErrorKind> failing_;  // The keys are the names of the results that failed in the last pass.
};

}  // namespace lakehand::report
