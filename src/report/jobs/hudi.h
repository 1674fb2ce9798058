#pragma once

#include "jobs/inspect/hudi_facts.h"
#include "report/report.h"
#include "report/terminal/text_table.h"

namespace lakehand::report {

Report DescribeHudi(const inspect::HudiFacts& table, const Style& style);

}  // namespace lakehand::report
