#pragma once

// These decide whether a table can be captured with the pipeline's settings.

#include <string>
#include <vector>

#include "capture/postgres/catalog.h"
#include "capture/postgres/stream.h"

namespace lakehand::postgres {

// Fails unless publishing the table is harmless, and the log would then have the key of each change. It leaves the
// role's rights out of account. The result is null if the settings have no `find_rules`.
Result<capture::RulesPtr> FindFittingRules(const Settings& settings, const Table& table);
// Does the same, but fails if the role may not read the table, too.
Result<capture::RulesPtr> AdmitTable(const Settings& settings, const Table& table);

// Returns the names of the columns that the log does not carry, and that the settings do not exclude.
std::vector<std::string> UnsentColumns(const Table& table, const changes::Source& source);

}  // namespace lakehand::postgres
