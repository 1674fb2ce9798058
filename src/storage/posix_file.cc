#include "storage/posix_file.h"

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace lakehand {

Error ErrnoError(std::string_view action, std::string_view path) {
  const int code = errno;
  ErrorKind kind = ErrorKind::kFailed;
  if (code == ENOENT || code == ENOTDIR) kind = ErrorKind::kNotFound;
  if (code == EACCES || code == EPERM || code == EROFS) kind = ErrorKind::kDenied;
  Error error = Fail(kind, "cannot {} {}: {}", action, path, std::generic_category().message(code));
  if (code == ENOSPC || code == EDQUOT) error.hint = "Make room on that disk, and run the same command again.";
  if (code == EFBIG) error.hint = "Raise the limit on a file's size (`ulimit -f`), and run the same command again.";
  return error;
}

Result<PosixFile> PosixFile::Open(const std::string& path, int flags) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (descriptor < 0) return ErrnoError((flags & O_CREAT) != 0 ? "create" : "open", path);
  return PosixFile(descriptor, path);
}

Result<PosixFile> PosixFile::OpenFolder(std::string_view folder) {
  return Open(std::string(folder), O_RDONLY | O_DIRECTORY);
}

Result<PosixFile> PosixFile::Anonymous(const std::string& folder) {
  std::string path = folder + "/lakehand-XXXXXX";
  const int descriptor = ::mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) return ErrnoError("create a file in", folder).As(ErrorKind::kFailed);
  ::unlink(path.c_str());
  return PosixFile(descriptor, path);
}

PosixFile::~PosixFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

Result<std::int64_t> PosixFile::Size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) return ErrnoError("examine", path_);
  return status.st_size;
}

Status PosixFile::ReadAt(std::int64_t offset, std::span<char> out) const {
  while (!out.empty()) {
    const ssize_t count = ::pread(descriptor_, out.data(), out.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return ErrnoError("read", path_);
    if (count == 0) return Fail(ErrorKind::kCorrupt, "{} ends before byte {}", path_, offset + std::ssize(out));
    out = out.subspan(count);
    offset += count;
  }
  return {};
}

Status PosixFile::WriteAt(std::int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return ErrnoError("write", path_);
    bytes.remove_prefix(count);
    offset += count;
  }
  return {};
}

Status PosixFile::Sync() const {
  if (::fsync(descriptor_) != 0) return ErrnoError("sync", path_);
  return {};
}

}  // namespace lakehand
