#pragma once

#include <memory>
#include <string>

#include "base/env.h"
#include "jobs/inspect/row_source.h"
#include "storage/object_store.h"

namespace lakehand::inspect {

struct HudiRowsRequest {
  std::string location;
  // The query's `as_of` is an instant time, the start of one, a timestamp, or a duration that means so long ago. Its
  // columns and its condition may name the meta columns.
  RowQuery query;
  // `partition` is a whole partition or its first levels, in which `month=02`, `month=2` and `2` are equal. It is empty
  // to select all partitions.
  std::string partition;
  bool meta_columns = false;  // The meta columns then come before those that the query selects.
};

// Finds the files of any copy-on-write Hudi table, ours or not. Returns null if the table has no schema yet, and so no
// rows. `env` and `store` must outlive the result.
Result<std::unique_ptr<RowSource>> OpenHudiRows(const Env& env, ObjectStore& store, const HudiRowsRequest& request);

}  // namespace lakehand::inspect
