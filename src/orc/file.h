#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <string>

#include <orc/OrcFile.hh>

#include "storage/object_store.h"

// This header includes the ORC library's, so include it only from .cc files. Our readers use the library itself,
// because Arrow's adapter gives times in nanoseconds, and so garbles the years 1 and 9999.

namespace lakehand::orc {

inline constexpr int kMostDepth = 64;
inline constexpr std::uint64_t kMostColumnBytes = 256 << 20;

// A File is an ORC file in a store, opened with the ORC library and with a limit on the memory that it may claim. Only
// one thread at a time may use it. Only the store's own errors name the file.
class File {
 public:
  // Reads the file's footer. Fails with kUnsupported unless the file holds rows. `store` must outlive the result.
  static Result<std::unique_ptr<File>> Open(ObjectStore& store, const std::string& path, std::int64_t size_bytes);

  // The library throws, so call it only within Guard. What it makes must be destroyed before this object.
  [[nodiscard]] const ::orc::Reader& library() const { return *reader_; }

  // Runs `work`, which returns a Result. If the library throws, it returns the store's error, or else kCorrupt.
  template <typename Work>
  auto Guard(const Work& work) -> decltype(work()) {
    try {
      return work();
    } catch (const std::exception& error) {
      LH_TRY(store_failure_);
      return Fail(ErrorKind::kCorrupt, "the ORC file cannot be decoded: {}", error.what());
    }
  }

 private:
  Status store_failure_;  // The library turns an error into bare text, so the store's first one is kept here.
  std::unique_ptr<::orc::MemoryPool> pool_;
  std::unique_ptr<::orc::Reader> reader_;
};

}  // namespace lakehand::orc
