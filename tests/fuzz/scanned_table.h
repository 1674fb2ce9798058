#pragma once

#include <map>
#include <string>
#include <string_view>

#include "iceberg/spec/metadata.h"
#include "rows/batches.h"

// The targets of a scan share one small Iceberg table. It has data in each format, each kind of delete, a file without
// field ids, partitions and defaults.

namespace lakehand::fuzz {

inline constexpr const char* kScannedMetadata = "/t/metadata/1.json";

// Returns the bytes of each of the table's files, by its path. None is compressed.
const std::map<std::string, std::string>& ScannedFiles();
const iceberg::TableMetadata& ScannedTable();
// Returns the rows that each data file holds. They have the table's first columns.
BatchPtr ScannedRows();

// Returns a Roaring bitmap with an array, a run and a second bucket.
std::string SeedBitmap();
// Returns the deletion vector that holds `bitmap`, with the right size and checksum.
std::string VectorOf(std::string_view bitmap);

}  // namespace lakehand::fuzz
