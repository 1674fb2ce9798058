#pragma once

#include <memory>

#include "iceberg/rows/row_file.h"

namespace lakehand::iceberg {

// Does the work of RowFile::Open for Avro. The file is read a block at a time. In its schema, a map is a list of
// structs, a fixed is binary, and a column that holds a union of several types is a union without members.
Result<std::unique_ptr<RowFile>> OpenAvroFile(ObjectStore& store, const ManifestEntry& entry);

}  // namespace lakehand::iceberg
