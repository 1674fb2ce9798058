#pragma once

#include <cstdint>
#include <string_view>

#include "iceberg/spec/types.h"
#include "rows/filter.h"
#include "rows/literal.h"

namespace lakehand::iceberg {

// A Transform derives a partition value from the value of one column.
class Transform {
 public:
  enum class Kind : std::uint8_t { kUnknown, kIdentity, kBucket, kTruncate, kYear, kMonth, kDay, kHour, kVoid };

  // Makes the transform that a partition spec calls `name`, such as "bucket[16]", for a column of type `source`. Its
  // kind is kUnknown if we do not know the name, or if the transform does not take that type.
  Transform(std::string_view name, const PrimitiveType& source);

  [[nodiscard]] Kind kind() const { return kind_; }
  // Returns the type of the partition values.
  [[nodiscard]] PrimitiveType result_type() const;

  // Returns the partition value for `value`, which must have the form of the source type. The transform must be known.
  [[nodiscard]] NullableLiteral Apply(const NullableLiteral& value) const;
  // Turns one comparison of the source column into a filter on the partition value, which it calls `partition`. The
  // result holds for the partition of every row for which `comparison` holds, and perhaps for others.
  [[nodiscard]] Filter Project(const Filter& comparison, const ColumnPath& partition) const;

 private:
  [[nodiscard]] std::int64_t TimeUnitsSince1970(std::int64_t value) const;
  [[nodiscard]] Literal Truncated(const Literal& value) const;
  [[nodiscard]] Filter ProjectTruncate(const Filter& comparison, const ColumnPath& partition) const;
  [[nodiscard]] Filter ProjectInOrder(const Filter& comparison, const ColumnPath& partition) const;

  Kind kind_ = Kind::kUnknown;
  PrimitiveType source_;
  std::int64_t parameter_ = 0;  // The parameter is the number of buckets, or the width to truncate to.
};

}  // namespace lakehand::iceberg
