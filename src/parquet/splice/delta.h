#pragma once

// DELTA_BINARY_PACKED. libparquet's decoder does not tell where the numbers end, and in DELTA_BYTE_ARRAY more follows.
// T is std::uint32_t or std::uint64_t: the differences wrap around, so signs do not matter.

#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace lakehand::pq {

// Reads from the front of `bytes`, which must hold exactly as many numbers as `out`.
template <typename T>
Status TakeDeltas(std::string_view& bytes, std::span<T> out);

template <typename T>
void AppendDeltas(std::span<const T> values, std::string& out);

}  // namespace lakehand::pq
