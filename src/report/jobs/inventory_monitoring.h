#pragma once

#include "jobs/inventory/inventory.h"
#include "report/report.h"

namespace lakehand {

// Gives `report` the tables' metrics, and as news those that have turned stale or recovered.
void AddMetricsAndNews(const inventory::Request& request, const inventory::Findings& findings, Time now,
                       Report& report);

}  // namespace lakehand
