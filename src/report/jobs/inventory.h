#pragma once

#include "jobs/inventory/inventory.h"
#include "report/report.h"
#include "report/terminal/text_table.h"

namespace lakehand {

// The file of --html.
struct PageFile {
  std::string typed;
  std::string path;
  std::optional<Error> error;  // why it is not written
};

Report DescribeInventory(const inventory::Request& request, const inventory::Findings& findings,
                         const std::optional<PageFile>& page, bool dry_run, const Style& style);

}  // namespace lakehand
