#pragma once

#include <memory>

#include "jobs/inspect/cat.h"

namespace lakehand::inspect {

// Returns an output that passes one Parquet file to `write`. Every row is encoded afresh, so no dictionary or bound of
// the file holds a value of a row that was left out.
std::unique_ptr<RowOutput> MakeParquetOutput(const Env& env, WriteBytes write);

}  // namespace lakehand::inspect
