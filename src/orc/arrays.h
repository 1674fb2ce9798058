#pragma once

#include <memory>
#include <string>

#include <orc/Type.hh>
#include <orc/Vector.hh>

#include "rows/batches.h"

// These functions turn the ORC library's types and vectors into Arrow's. They throw, as that library does.

namespace lakehand::orc {

// Returns a column as Reader::schema describes it. `nanoseconds` is for timestamps that Iceberg did not write.
Result<std::shared_ptr<arrow::Field>> FieldOf(const std::string& name, const ::orc::Type& type, bool nanoseconds);
// Returns a copy of `vector`. `type` must be the one that FieldOf gave its column.
Result<ArrayPtr> ArrayOf(const ::orc::ColumnVectorBatch& vector, const TypePtr& type);

}  // namespace lakehand::orc
