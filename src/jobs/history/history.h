#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/selection.h"
#include "jobs/history/event.h"
#include "jobs/job.h"

namespace lakehand::history {

struct Request {
  Period period;
  // The events are all held until they are sorted and printed, so the run fails with kUsage if there are more.
  std::int64_t max_events = 0;
};

// A Gap is a stretch of a table's past whose metadata files were not at hand.
struct Gap {
  When when;
  std::string why;
};

struct TableHistory {
  std::string table;
  std::optional<Error> error;  // The error names the table. With one, the other members are empty.
  std::string uuid;
  std::string metadata_location;
  std::vector<Event> events;  // The events are not sorted, but those of one moment are in order.
  std::vector<Gap> gaps;
  std::set<std::int64_t> expired;  // `expired` has the snapshots that the events name, and the table no longer has.
};

// Returns the history of a table that is already loaded, and is called `name`. Fails if it cannot be read.
Result<TableHistory> ReadTable(const Env& env, const std::string& name, const catalog::LoadedTable& table,
                               const Request& request);

// Returns the histories of the selected tables, in the order of their names. A table that cannot be read has the error
// in its own result. Fails if a pattern without wildcards names anything but an Iceberg table.
Result<std::vector<TableHistory>> ReadTables(const jobs::JobEnv& job, const catalog::Selection& tables,
                                             const Request& request);

// Returns the error for a Hudi table, which is called `name`.
Error HudiIsRefused(const std::string& name);

}  // namespace lakehand::history
