#pragma once

#include <cstdint>
#include <span>

#include "jobs/history/history.h"
#include "report/report.h"
#include "report/terminal/text_table.h"

namespace lakehand::report {

// Returns about how much memory one event takes, from when it is found until it is printed.
std::int64_t MemoryPerHistoryEvent(bool as_json);

// Describes the tables' events in the order of time. A history can be long, so the report has only its JSON or only its
// text.
Report DescribeHistory(std::span<const history::TableHistory> tables, const history::Period& period, bool as_json,
                       const Style& style);

}  // namespace lakehand::report
