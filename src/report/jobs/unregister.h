#pragma once

#include "jobs/sync/unregister.h"
#include "report/report.h"

namespace lakehand::report {

Report DescribeUnregistration(const sync::Unregistration& result, bool dry_run);

}  // namespace lakehand::report
