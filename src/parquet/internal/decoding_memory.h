#pragma once

#include <cstdint>

#include <parquet/properties.h>

#include "base/result.h"

// libparquet allocates whatever a page's header or its levels claim. These put a limit on that.

namespace lakehand::pq {

inline constexpr std::int64_t kBufferLimitBytes = 256 << 20;

// Arrow's default pool, which refuses any one buffer of kBufferLimitBytes or more.
arrow::MemoryPool* DecodingPool();
bool IsPastBufferLimit(const Error& error);

// For reading pages one at a time from that pool, with their checksums verified.
parquet::ReaderProperties PageReading();

}  // namespace lakehand::pq
