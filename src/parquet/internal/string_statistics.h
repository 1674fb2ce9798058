#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <parquet/statistics.h>

#include "rows/batches.h"

namespace lakehand::parquet {

// A StringStatistics finds the bounds and counts the nulls of a column of strings or binaries. libparquet calls memcmp
// twice for each value to do so, which is a sixth of the time that writing a typical table takes.
class StringStatistics {
 public:
  static bool Takes(const arrow::DataType& type);

  void Add(const arrow::Array& values);
  // As in libparquet, a bound of more than 4 KB is left out.
  [[nodiscard]] ::parquet::EncodedStatistics Encode() const;

 private:
  void Widen(std::string_view value, std::uint64_t prefix);

  std::int64_t nulls_ = 0;
  bool has_bounds_ = false;
  std::string min_;
  std::string max_;
  // A prefix is a value's first eight bytes, padded with zeros, as a big-endian number. Most comparisons end there.
  std::uint64_t min_prefix_ = UINT64_MAX;
  std::uint64_t max_prefix_ = 0;
};

}  // namespace lakehand::parquet
