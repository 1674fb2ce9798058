#pragma once

#include "jobs/sync/register.h"
#include "jobs/sync/sync.h"
#include "report/report.h"
#include "report/terminal/text_table.h"

namespace lakehand {

Report DescribeSync(const mirror::Options& options, const mirror::Findings& findings, bool dry_run, const Style& style);
Report DescribeRegistration(const mirror::Registration& registration, bool dry_run);

}  // namespace lakehand
