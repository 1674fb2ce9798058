#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"
#include "parquet/splice/cut.h"

namespace lakehand::pq {

// A page's small values, packed end to end, lowest bit first. It moves them a word at a time and never unpacks one.
// The object only keeps memory from page to page.
class BitString {
 public:
  // Each replaces the contents with the values that the cut leaves. `bit_width` is from 1 to 32.
  Status AssignHybrid(std::string_view bytes, int bit_width, Cut cut);
  Status AssignPacked(std::string_view bytes, int bit_width, Cut cut);

  // Zeros fill the last group of 8 values.
  [[nodiscard]] std::string_view bytes() const { return std::string_view(bits_).substr(0, size_bytes_); }
  [[nodiscard]] std::size_t CountOnes(std::size_t begin_bit, std::size_t end_bit) const;

 private:
  std::string_view Start(std::string_view bytes, int bit_width, Cut cut);

  std::string source_;  // with room behind it for loading a whole word
  std::string bits_;    // likewise
  std::size_t size_bytes_ = 0;
};

}  // namespace lakehand::pq
