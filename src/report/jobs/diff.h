#pragma once

#include <string>

#include "jobs/diff/diff.h"
#include "report/report.h"
#include "report/terminal/text_table.h"

namespace lakehand::report {

Report DescribeDifference(const std::string& table, const diff::Difference& difference, const Style& style);

}  // namespace lakehand::report
