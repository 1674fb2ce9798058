#pragma once

#include "jobs/inventory/inventory.h"
#include "report/jobs/inventory_filter.h"
#include "report/report.h"
#include "report/terminal/text_table.h"

namespace lakehand::report {

// A PageFile is the file that --html names, both as the user typed it and as a resolved path.
struct PageFile {
  std::string typed;
  std::string path;
  std::optional<Error> error;  // The error says why the file was not written.
};

// Only the tables that pass `only` are listed. The outcome, the errors, the problems and the counts cover them all.
Report DescribeInventory(const inventory::Request& request, const inventory::InventoryResult& results,
                         const std::optional<PageFile>& page, const InventoryFilter& only, bool dry_run,
                         const Style& style);

// Adds to `report` the tables' metrics, and a notice for each table that has turned stale or has recovered.
void AddMetricsAndNotices(const inventory::Request& request, const inventory::InventoryResult& results, Time now,
                          Report& report);

}  // namespace lakehand::report
