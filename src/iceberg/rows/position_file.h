#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "iceberg/rows/position_set.h"
#include "iceberg/spec/manifest.h"
#include "storage/object_store.h"

// These functions read the files that delete rows by their position.

namespace lakehand::iceberg {

// The keys are the paths of data files.
using PositionsByPath = std::map<std::string, PositionSet, std::less<>>;

// Reads a position delete file. With `data_file`, it keeps the positions of that file alone, and skips the row groups
// whose bounds rule it out. Errors name the file.
Result<PositionsByPath> ReadPositionFile(ObjectStore& store, const ManifestEntry& entry,
                                         const std::optional<std::string>& data_file = std::nullopt);
// Reads the deletion vector of `entry`, and no other bytes of its file. Errors name the file.
Result<PositionSet> ReadDeletionVector(ObjectStore& store, const ManifestEntry& entry);

// Returns the error for a position delete that names no data file.
Error NoDeletedPath();
// Returns the index of the column of a position delete file that names the data files.
Result<int> FindPathColumn(const arrow::Schema& schema);
// Calls `visit` for each run of equal values in that column.
Status ForEachPathRun(
    const arrow::Array& paths,
    const std::function<void(std::string_view path, std::int64_t first_row, std::int64_t rows)>& visit);

}  // namespace lakehand::iceberg
