#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "changes/names.h"
#include "rows/batches.h"

namespace lakehand::changes {

inline constexpr int kMostDecimalDigits = 38;

// The stored type (changes/source.h) that holds this one without loss, all nullable. A time of day becomes text.
// Any other type is kUnsupported.
Result<TypePtr> StoredTypeOf(const TypePtr& type);
// Refuses two names for one column (changes/names.h).
Status CheckNamesDiffer(const std::vector<std::shared_ptr<arrow::Field>>& fields);

// Conform, except that nanoseconds are cut to microseconds. A timestamp without a zone is taken for UTC.
Result<ArrayPtr> ToStored(const ArrayPtr& values, const TypePtr& type);

Result<TypePtr> StoredDecimal(std::int64_t precision, std::int64_t scale);
const TypePtr& StoredTimeType();

}  // namespace lakehand::changes
