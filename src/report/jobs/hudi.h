#pragma once

#include "jobs/cdc/read.h"
#include "report/report.h"
#include "report/terminal/text_table.h"

namespace lakehand {

Report DescribeHudi(const cdc::HudiFacts& table, const Style& style);

}  // namespace lakehand
