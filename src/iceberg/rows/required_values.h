#pragma once

#include "rows/batches.h"

namespace lakehand::iceberg {

// Returns `column`, which has the type of `field`, with no null in any required field at any depth. A required member
// of a null struct is given an arbitrary value, as Arrow and Parquet demand. Fails with kCorrupt for any other such
// null.
Result<ArrayPtr> WithRequiredValues(const arrow::Field& field, const ArrayPtr& column);

}  // namespace lakehand::iceberg
