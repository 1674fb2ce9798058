#pragma once

#include "jobs/snowflake_setup/plan.h"
#include "report/report.h"

namespace lakehand {

// Its text is a SQL script, with the IAM policy and the statements that undo it as comments.
Report DescribeSnowflakeSetup(const snowflake_setup::Plan& plan);

}  // namespace lakehand
