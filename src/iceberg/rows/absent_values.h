#pragma once

#include <cstdint>
#include <map>

#include "iceberg/spec/schema.h"
#include "iceberg/spec/types.h"

// These functions give the value of a field that a file lacks.

namespace lakehand::iceberg {

// An IdentityValue is the value of an identity partition field, in the form of its column's latest `type`.
struct IdentityValue {
  NullableLiteral value;
  PrimitiveType type;
};
// The keys are the ids of the source columns.
using IdentityValues = std::map<std::int64_t, IdentityValue>;

// Returns one row of `type`, which is that of `field`. It holds the field's partition value, or else its initial
// default, or else null.
Result<ArrayPtr> AbsentValue(const Field& field, const TypePtr& type, const IdentityValues& partition);
// Returns a column that has the one row of `value` in each of its `rows`.
Result<ArrayPtr> RepeatRow(const ArrayPtr& value, std::int64_t rows);

}  // namespace lakehand::iceberg
