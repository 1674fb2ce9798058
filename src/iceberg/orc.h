#pragma once

#include <functional>
#include <string>

#include "rows/batches.h"
#include "storage/object_store.h"

// ORC files, through Arrow's adapter. It keeps Iceberg's column ids, as the metadata of each field.

namespace lakehand::iceberg {

// Holds a stripe at a time. A damaged file is kCorrupt. Errors name the file.
Result<SchemaPtr> ScanOrc(ObjectStore& store, const std::string& path, std::int64_t size_bytes, const BatchSink& sink);

// The bytes of a file of the rows that `fill` gives to its sink.
Result<std::string> WriteOrc(const SchemaPtr& schema, const std::function<Status(const BatchSink&)>& fill);

}  // namespace lakehand::iceberg
