#pragma once

#include <cstdint>

#include "base/env.h"

namespace lakehand::cli {

// Allocations says how a command uses the heap. Decoding thousands of small files makes many small ones.
enum class Allocations : std::uint8_t { kFewAndLarge, kManyAndSmall };

// Tunes the C library's allocator: for speed if the memory limit is generous, and to save memory if it is tight. Call
// it before any thread starts, since one that has freed memory by then keeps an arena of its own.
void FitAllocatorTo(const Limits& limits, Allocations allocations = Allocations::kFewAndLarge);

}  // namespace lakehand::cli
