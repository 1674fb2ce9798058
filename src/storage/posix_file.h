#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace lakehand {

// "cannot `action` `path`: " and the reason in errno, with the kind that it implies.
Error ErrnoError(std::string_view action, std::string_view path);

// An open file or folder, closed on destruction.
class PosixFile {
 public:
  static Result<PosixFile> Open(const std::string& path, int flags);
  static Result<PosixFile> OpenFolder(std::string_view folder);
  // A file in `folder` that has no name, so that nothing is left of it once it is closed.
  static Result<PosixFile> Anonymous(const std::string& folder);

  PosixFile(PosixFile&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)), path_(std::move(other.path_)) {}
  PosixFile& operator=(PosixFile&&) = delete;
  ~PosixFile();

  [[nodiscard]] int descriptor() const { return descriptor_; }
  Result<std::int64_t> Size() const;
  Status ReadAt(std::int64_t offset, std::span<char> out) const;
  Status WriteAt(std::int64_t offset, std::string_view bytes) const;
  Status Sync() const;

 private:
  PosixFile(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}

  int descriptor_;
  std::string path_;
};

}  // namespace lakehand
