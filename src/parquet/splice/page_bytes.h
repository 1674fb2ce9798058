#pragma once

// These functions read and write the smallest parts of Parquet's pages. Each Take function reads from the front of
// `bytes` and advances it, and fails with kCorrupt if the bytes end too soon.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace lakehand::parquet {

inline constexpr std::size_t kWordBytes = 8;

static_assert(std::endian::native == std::endian::little);

Error DamagedPage();

Result<std::string_view> Take(std::string_view& bytes, std::size_t count);

Result<std::uint64_t> TakeVarint(std::string_view& bytes);
void AppendVarint(std::uint64_t value, std::string& out);

// TakeWithLength and AppendWithLength read and write four bytes of length, followed by that many bytes.
Result<std::string_view> TakeWithLength(std::string_view& bytes);
void AppendWithLength(std::string_view bytes, std::string& out);

// Fills `out` with values of `bit_width` bits each, packed lowest bit first. T is std::uint32_t or std::uint64_t, and
// must have at least `bit_width` bits.
template <typename T>
Status TakeBits(std::string_view& bytes, int bit_width, std::span<T> out);
// Writes `values` as TakeBits reads them, with zeros up to a multiple of 8 values, and returns where they end.
template <typename T>
char* PutBits(std::span<const T> values, int bit_width, char* out);

// A ByteCut is a range of bytes to remove. The cuts in a list ascend, and do not overlap.
struct ByteCut {
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

// A Removal says which of a page's `count` values to remove. The positions must be strictly ascending, and less than
// `count`.
struct Removal {
  std::size_t count = 0;
  std::span<const std::uint32_t> positions;
};

}  // namespace lakehand::parquet
