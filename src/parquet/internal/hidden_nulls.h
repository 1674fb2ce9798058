#pragma once

#include "rows/batches.h"

namespace lakehand::parquet {

// Arrow lets a required member be null where a struct above it is null, but libparquet refuses to write such an array.
// Returns the same values without those nulls. A null that a reader could see stays, and is refused.
ArrayPtr WithoutHiddenNulls(const ArrayPtr& values);

}  // namespace lakehand::parquet
