#pragma once

// Parquet's hybrid of run-length encoding and bit packing, which holds levels and dictionary indices. libparquet has
// its own, but does not export it.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace lakehand::pq {

// `count` values: those in `packed`, or if that is empty, `value` each time.
struct HybridRun {
  std::size_t count = 0;
  std::uint32_t value = 0;
  std::string_view packed;
};

// Cuts the run short at `most` values.
Result<HybridRun> TakeHybridRun(std::string_view& bytes, int bit_width, std::size_t most);
// `packed` is whole groups of 8 values.
void AppendPackedRuns(std::string_view packed, int bit_width, std::string& out);

void AppendRun(std::uint32_t value, std::int64_t count, int bit_width, std::string& out);
void AppendHybrid(std::span<const std::uint32_t> values, int bit_width, std::string& out);

// The value, if `bytes` starts with a run of at least `count`.
std::optional<std::uint32_t> LeadingRun(std::string_view bytes, std::size_t count, int bit_width);
// Fills `out`.
Status DecodeHybrid(std::string_view bytes, int bit_width, std::span<std::uint32_t> out);

}  // namespace lakehand::pq
