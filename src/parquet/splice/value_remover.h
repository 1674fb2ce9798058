#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "parquet/splice/bit_string.h"
#include "parquet/splice/page_bytes.h"

namespace lakehand::parquet {

// Appends to `cuts` the places of the removed values among the plain ones that `page` has from `begin` on. Each takes
// `value_bytes`, or has its length before it if that is nullopt.
Status FindPlainValues(std::string_view page, std::size_t begin, std::optional<std::size_t> value_bytes,
                       Removal removal, std::vector<ByteCut>& cuts);

// A ValueRemover removes values from a page. Each method takes values in one encoding, and appends those that remain
// after the removal to `out`, in the same encoding. The object is reused from page to page only to keep its memory.
class ValueRemover {
 public:
  Status PlainBooleans(std::string_view bytes, Removal removal, std::string& out);
  Status Hybrid(std::string_view bytes, int bit_width, Removal removal, std::string& out);
  Status DictionaryIndices(std::string_view bytes, Removal removal, std::string& out);
  Status Deltas32(std::string_view bytes, Removal removal, std::string& out);
  Status Deltas64(std::string_view bytes, Removal removal, std::string& out);
  Status DeltaByteArrays(std::string_view bytes, Removal removal, std::string& out);

 private:
  BitString bits_;
  std::vector<std::uint32_t> numbers_;
  std::vector<std::uint64_t> wide_numbers_;
  std::vector<std::uint32_t> suffix_lengths_;
  std::string suffixes_;
};

}  // namespace lakehand::parquet
