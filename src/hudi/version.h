#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "hudi/table.h"

namespace lakehand::hudi {

// A Version is a table's rows at one instant: the files that hold them, and the columns in which they are read.
struct Version {
  std::vector<BaseFile> files;
  SchemaPtr schema;  // The schema has no meta columns. It is null only if the table has never had a row.
};

// Returns the version at `instant`, or the newest one. Fails if some of its files have been cleaned, or if they alone
// do not give whole rows.
Result<Version> ReadVersion(const Table& table, const FileView& view, const std::optional<InstantTime>& instant);

// Reads an instant time, the start of one, or a time as base/time_argument.h takes it. Fails with kUsage.
Result<InstantTime> ParseInstant(std::string_view text, Time now);

}  // namespace lakehand::hudi
