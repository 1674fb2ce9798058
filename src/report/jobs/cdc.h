#pragma once

#include <span>

#include "jobs/cdc/results.h"
#include "report/report.h"
#include "report/terminal/text_table.h"

namespace lakehand {

struct PipelineView {
  bool dry_run = false;
  bool lists_files = false;  // in a status
  Style style;
};

Report DescribePipelines(std::span<const cdc::PipelineResult> results, const PipelineView& view);

// The two forms of one pipeline's result.
Json PipelineJson(const cdc::PipelineResult& result);
std::string PipelineText(const cdc::PipelineResult& result, const PipelineView& view);

}  // namespace lakehand
