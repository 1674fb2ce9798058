#pragma once

#include "jobs/refs/rollback.h"
#include "jobs/refs/tag.h"
#include "report/report.h"
#include "report/terminal/text_table.h"

namespace lakehand::report {

Report DescribeRollback(const refs::RollbackResult& result, bool dry_run, const Style& style);
Report DescribeTag(const refs::TagResult& result, bool dry_run);

}  // namespace lakehand::report
