#pragma once

// The smallest pieces of Parquet's pages. Each Take reads from the front of `bytes`, and fails if they end too soon.

#include <bit>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace lakehand::pq {

inline constexpr std::size_t kWordBytes = 8;

static_assert(std::endian::native == std::endian::little);

Error DamagedPage();

Result<std::string_view> Take(std::string_view& bytes, std::size_t count);

Result<std::uint64_t> TakeVarint(std::string_view& bytes);
void AppendVarint(std::uint64_t value, std::string& out);

// Four bytes of length, then that many bytes.
Result<std::string_view> TakeWithLength(std::string_view& bytes);
void AppendWithLength(std::string_view bytes, std::string& out);

// Values of `bit_width` bits each, lowest bit first. T is std::uint32_t or std::uint64_t, and has that many bits.
template <typename T>
Status TakeBits(std::string_view& bytes, int bit_width, std::span<T> out);
// Zeros follow `values`, up to `slots` values, which is a multiple of 8.
template <typename T>
void AppendBits(std::span<const T> values, std::size_t slots, int bit_width, std::string& out);

}  // namespace lakehand::pq
