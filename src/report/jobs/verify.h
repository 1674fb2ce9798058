#pragma once

#include <string>

#include "jobs/verify/verify.h"
#include "report/report.h"
#include "report/terminal/text_table.h"

namespace lakehand {

Report DescribeVerification(const std::string& table, const Verification& result, const Style& style);

}  // namespace lakehand
