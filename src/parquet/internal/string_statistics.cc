#include "parquet/internal/string_statistics.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include <arrow/array/array_binary.h>
#include <parquet/properties.h>

namespace lakehand::parquet {
namespace {

constexpr std::size_t kPrefixBytes = sizeof(std::uint64_t);

// `end` is the end of the buffer that holds `value`. Away from it, one load of a fixed size will do.
std::uint64_t PrefixOf(std::string_view value, const char* end) {
  const std::size_t length = std::min(value.size(), kPrefixBytes);
  if (length == 0) return 0;
  std::uint64_t bytes = 0;
  if (std::cmp_greater_equal(end - value.data(), kPrefixBytes)) {
    std::memcpy(&bytes, value.data(), kPrefixBytes);
  } else {
    std::memcpy(&bytes, value.data(), length);
  }
  return std::byteswap(bytes) & (UINT64_MAX << (8 * (kPrefixBytes - length)));
}

}  // namespace

bool StringStatistics::Takes(const arrow::DataType& type) {
  return type.id() == arrow::Type::STRING || type.id() == arrow::Type::BINARY;
}

void StringStatistics::Widen(std::string_view value, std::uint64_t prefix) {
  value = value.substr(0, ::parquet::DEFAULT_MAX_STATISTICS_SIZE + 1);  // Encode leaves out a bound of this length.
  if (!has_bounds_ || prefix < min_prefix_ || (prefix == min_prefix_ && value < min_)) {
    min_ = value;
    min_prefix_ = prefix;
  }
  if (!has_bounds_ || prefix > max_prefix_ || (prefix == max_prefix_ && value > max_)) {
    max_ = value;
    max_prefix_ = prefix;
  }
  has_bounds_ = true;
}

void StringStatistics::Add(const arrow::Array& values) {
  const auto& strings = dynamic_cast<const arrow::BinaryArray&>(values);
  const bool has_nulls = strings.null_count() > 0;
  nulls_ += strings.null_count();
  const char* end = reinterpret_cast<const char*>(strings.raw_data()) + strings.value_offset(strings.length());
  for (std::int64_t row = 0; row < strings.length(); ++row) {
    if (has_nulls && strings.IsNull(row)) continue;
    const std::string_view value = strings.GetView(row);
    const std::uint64_t prefix = PrefixOf(value, end);
    if (prefix <= min_prefix_ || prefix >= max_prefix_) Widen(value, prefix);
  }
}

::parquet::EncodedStatistics StringStatistics::Encode() const {
  ::parquet::EncodedStatistics statistics;
  statistics.set_null_count(nulls_);
  if (!has_bounds_) return statistics;
  statistics.set_min(min_).set_max(max_);
  statistics.is_min_value_exact = statistics.is_max_value_exact = true;
  statistics.ApplyStatSizeLimits(::parquet::DEFAULT_MAX_STATISTICS_SIZE);
  return statistics;
}

}  // namespace lakehand::parquet
