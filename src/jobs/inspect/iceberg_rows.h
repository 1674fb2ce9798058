#pragma once

#include <memory>

#include "base/env.h"
#include "iceberg/spec/metadata_file.h"
#include "jobs/inspect/row_source.h"
#include "storage/object_store.h"

namespace lakehand::inspect {

struct IcebergRowsRequest {
  iceberg::MetadataFile table;
  RowQuery query;      // The query's `as_of` is a REF.
  bool moved = false;  // A moved table's files lie beside its metadata file, not where that records them.
};

// Plans the scan of an Iceberg table, and reads no data. Fails with kUnsupported if the query needs a column that
// cannot be read, and the hint then lists those that can. `env` must outlive the result.
Result<std::unique_ptr<RowSource>> OpenIcebergRows(const Env& env, std::shared_ptr<ObjectStore> store,
                                                   const IcebergRowsRequest& request);

}  // namespace lakehand::inspect
