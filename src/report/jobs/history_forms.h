#pragma once

#include <span>
#include <string>

#include "jobs/history/history.h"
#include "report/terminal/text_table.h"

// These are the two forms between which DescribeHistory chooses.

namespace lakehand::report {

struct EventOfTable {
  const history::TableHistory* table = nullptr;
  const history::Event* event = nullptr;
};

Json HistoryJson(std::span<const history::TableHistory> tables, std::span<const EventOfTable> events,
                 const history::Period& period);
std::string HistoryText(std::span<const history::TableHistory> tables, std::span<const EventOfTable> events,
                        const Style& style);

}  // namespace lakehand::report
