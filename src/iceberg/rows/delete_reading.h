#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>

#include "base/parallel.h"
#include "iceberg/spec/manifest.h"

namespace lakehand::iceberg {

// Calls `read` with the index of each of `files`: on many threads if the files are small, and otherwise on as many as
// memory allows. It lends no core to another worker, so the caller may hold a lock.
inline Status ReadDeleteFiles(const Env& env, std::span<const ManifestEntry* const> files,
                              const std::function<Status(std::size_t)>& read) {
  constexpr std::int64_t kSmallFileBytes = 256 << 10;
  constexpr std::int64_t kMemoryPerSmallFile = 16 << 20;
  constexpr std::int64_t kMemoryPerLargeFile = 256 << 20;
  constexpr int kMostWorkers = 16;
  const bool are_small =
      std::ranges::all_of(files, [](const ManifestEntry* file) { return file->size_bytes <= kSmallFileBytes; });
  const std::int64_t fitting = env.limits.memory_bytes / (are_small ? kMemoryPerSmallFile : kMemoryPerLargeFile);
  const int most = are_small ? std::min(env.limits.requests, kMostWorkers) : env.limits.threads;
  return ParallelFor(env, files.size(), static_cast<int>(std::min<std::int64_t>(fitting, most)), read);
}

}  // namespace lakehand::iceberg
