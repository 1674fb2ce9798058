#include "storage/local_store.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <map>

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/document_limit.h"
#include "base/ids.h"
#include "storage/durable_folders.h"
#include "storage/object_store.h"
#include "storage/path.h"
#include "storage/posix_file.h"

namespace lakehand {
namespace {

#ifndef SYS_copy_file_range  // The oldest supported C library predates the call; this is its number on x86-64.
constexpr long SYS_copy_file_range = 326;
#endif

Result<std::string> AbsoluteLocalPath(const std::string& path) {
  auto local = LocalPath(path);
  if (local && !local->starts_with('/')) {
    return Fail(ErrorKind::kUnsupported, "{} is not an absolute path on this machine", path)
        .WithHint(
            "A table made under a relative warehouse records such paths. Give the warehouse as an absolute path, and "
            "copy the table with: lakehand copy ./FOLDER TARGET --moved");
  }
  if (!local || local->contains('\0')) {
    return Fail(ErrorKind::kUnsupported, "{} is not an absolute path on this machine", path);
  }
  return std::move(*local);
}

// Opens `path` for writing, and creates its folders as needed. Errors name `shown`. They are never kNotFound, which
// callers take for an absent input.
Result<PosixFile> CreateWithFolders(const std::string& path, int flags, const std::string& shown) {
  const auto create = [&]() -> Result<PosixFile> {
    LH_TRY(MakeFolders(std::string(ParentOf(path))).In(shown));
    auto file = PosixFile::Open(path, O_WRONLY | O_CREAT | flags);
    if (!file) return ErrnoError("create", shown);
    return file;
  };
  // RemoveEmptyFolder may take a new folder away before the file is in it.
  constexpr int kAttempts = 5;
  for (int attempt = 1;; ++attempt) {
    auto file = create();
    if (!file.Is(ErrorKind::kNotFound)) return file;
    if (attempt == kAttempts) return file.error().As(ErrorKind::kFailed);
  }
}

ObjectInfo Describe(std::string path, const struct stat& status) {
  const std::int64_t modified_ns = (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec;
  // Unlike the modification time, the change time cannot be set back by a copy that keeps dates.
  return {std::move(path), status.st_size, Time(Duration(modified_ns / 1000)),
          fmt::format("{:x}.{:x}", status.st_ctim.tv_sec, status.st_ctim.tv_nsec), S_ISDIR(status.st_mode)};
}

Result<bool> IsLocked(const std::string& path) {
  const auto file = PosixFile::Open(path, O_RDONLY);
  if (file.Is(ErrorKind::kNotFound)) return false;
  if (!file) return file.error();
  return ::flock(file->descriptor(), LOCK_SH | LOCK_NB) != 0;
}

// Calls `visit` with every name in a folder, temporary files included. A missing folder has no names.
Status ForEachName(const std::string& folder, const std::function<Status(std::string_view)>& visit) {
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(::opendir(folder.c_str()), ::closedir);
  if (!stream && (errno == ENOENT || errno == ENOTDIR)) return {};
  if (!stream) return ErrnoError("list", folder);
  while (true) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (entry == nullptr) break;
    if (const std::string_view name = entry->d_name; name != "." && name != "..") LH_TRY(visit(name));
  }
  if (errno != 0 && errno != ENOENT) return ErrnoError("list", folder);
  return {};
}

struct FolderWalk {
  std::string root;
  Depth depth = Depth::kAllFiles;
  bool shows_abandoned_drafts = false;
  std::function<Status(ObjectInfo)> found;
};

Status WalkFolder(const FolderWalk& walk, const std::string& relative) {
  return ForEachName(JoinPath(walk.root, relative), [&](std::string_view name) -> Status {
    std::string child = JoinPath(relative, name);
    const std::string path = JoinPath(walk.root, child);
    if (name.starts_with(kDraftPrefix) && (!walk.shows_abandoned_drafts || IsLocked(path).value_or(true))) return {};
    struct stat status{};
    int failed = ::lstat(path.c_str(), &status);
    const bool is_link = failed == 0 && S_ISLNK(status.st_mode);
    if (is_link) failed = ::stat(path.c_str(), &status);
    if (failed != 0 && errno == ENOENT) return {};  // The file was deleted meanwhile.
    if (failed != 0) return ErrnoError("examine", path);
    // A linked folder is listed even with Depth::kAllFiles, so that the caller can tell that some files are not listed.
    if (S_ISDIR(status.st_mode) && !is_link && walk.depth == Depth::kAllFiles) return WalkFolder(walk, child);
    return walk.found(Describe(std::move(child), status));
  });
}

// Removes a file's name. Returns its folder, or an empty string if there was no such file.
Result<std::string> Unlink(const std::string& path) {
  const std::string local = LH_TRY(AbsoluteLocalPath(path));
  if (::unlink(local.c_str()) == 0) return std::string(ParentOf(local));
  if (errno != ENOENT && errno != ENOTDIR) return ErrnoError("delete", local);
  LH_TRY(SyncFolderOnce(ParentOf(local)));
  return std::string();
}

// A TempFileWriter writes the hidden temporary file that becomes an object. The file is locked while it is written,
// which tells it from an abandoned one.
class TempFileWriter final : public ObjectWriter {
 public:
  static Result<std::unique_ptr<TempFileWriter>> Start(const std::string& path) {
    std::string target = LH_TRY(AbsoluteLocalPath(path));
    const std::string folder(ParentOf(target));
    std::string draft = JoinPath(folder, fmt::format("{}{:x}", kDraftPrefix, SystemIds().Random()));
    PosixFile file = LH_TRY(CreateWithFolders(draft, O_EXCL, target));
    ::flock(file.descriptor(), LOCK_EX | LOCK_NB);
    return std::make_unique<TempFileWriter>(std::move(file), std::move(draft), std::move(target));
  }

  TempFileWriter(PosixFile file, std::string draft, std::string target)
      : file_(std::move(file)), draft_(std::move(draft)), target_(std::move(target)) {}
  ~TempFileWriter() override {
    if (!draft_.empty()) ::unlink(draft_.c_str());
  }

  Status Append(std::string_view bytes) override {
    if (!file_.WriteAt(size_bytes_, bytes)) return ErrnoError("write", target_);
    size_bytes_ += std::ssize(bytes);
    return {};
  }

  // Copies all of `source`, and returns its size. The kernel moves the bytes, or shares them where the file system can.
  Result<std::int64_t> FillFrom(const PosixFile& source) {
    constexpr std::size_t kStepBytes = 1 << 30;
    bool same_file_system = true;
    while (true) {
      const int from = source.descriptor();
      const int to = file_.descriptor();
      const ssize_t count = same_file_system ? ::syscall(SYS_copy_file_range, from, nullptr, to, nullptr, kStepBytes, 0)
                                             : ::sendfile(to, from, nullptr, kStepBytes);
      if (count == 0) return size_bytes_;
      if (count > 0) {
        size_bytes_ += count;
      } else if (errno != EINTR && !std::exchange(same_file_system, false)) {
        return ErrnoError("write", target_);
      }
    }
  }

  Status Finish() override {
    LH_TRY(file_.Sync());
    if (::rename(draft_.c_str(), target_.c_str()) != 0) return ErrnoError("write", target_).As(ErrorKind::kFailed);
    draft_.clear();
    return SyncFolder(ParentOf(target_));
  }

  // Gives the file the target's name, like Finish, but fails with kConflict if the target exists.
  Status FinishAsNew() {
    LH_TRY(file_.Sync());
    if (::link(draft_.c_str(), target_.c_str()) == 0) return SyncFolder(ParentOf(target_));
    const ErrorKind kind = errno == EEXIST ? ErrorKind::kConflict : ErrorKind::kFailed;
    return ErrnoError("create", target_).As(kind);
  }

 private:
  PosixFile file_;
  std::string draft_;
  std::string target_;
  std::int64_t size_bytes_ = 0;
};

class LockedFile final : public LivenessLock {
 public:
  LockedFile(PosixFile file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}
  ~LockedFile() override { ::unlink(path_.c_str()); }

 private:
  PosixFile file_;
  std::string path_;
};

// A paused process can hold the lock for ever, so the wait is bounded.
Result<PosixFile> LockFolder(std::string_view folder) {
  constexpr int kWaitMs = 10'000;
  PosixFile file = LH_TRY(PosixFile::OpenFolder(folder));
  for (int waited_ms = 0; ::flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0; ++waited_ms) {
    if (errno != EWOULDBLOCK) return ErrnoError("lock", folder);
    if (waited_ms == kWaitMs) return Fail(ErrorKind::kConflict, "another process keeps {} locked", folder);
    SystemClock().Sleep(std::chrono::milliseconds(1));
  }
  return file;
}

class LocalStore final : public ObjectStore {
 public:
  Result<std::string> Get(const std::string& path) override {
    const PosixFile file = LH_TRY(OpenToRead(path));
    const std::int64_t size_bytes = LH_TRY(file.Size());
    if (size_bytes > kMaxWholeObjectBytes) {
      return Fail(ErrorKind::kUnsupported, "{} is larger than {} MB, the limit for a file that is read whole", path,
                  kMaxWholeObjectBytes >> 20);
    }
    LH_TRY(DocumentLimit::Check(size_bytes).In(path));
    std::string bytes(size_bytes, '\0');
    LH_TRY(file.ReadAt(0, bytes));
    return bytes;
  }

  Result<VersionedBytes> GetVersioned(const std::string& path) override {
    std::string bytes = LH_TRY(Get(path));
    LH_TRY(SyncFolderOnce(ParentOf(LH_TRY(AbsoluteLocalPath(path)))));
    std::string version = UuidFromName(bytes);
    return VersionedBytes{std::move(bytes), std::move(version)};
  }

  Status GetRange(const std::string& path, std::int64_t offset, std::span<char> out) override {
    return LH_TRY(OpenToRead(path)).ReadAt(offset, out);
  }

  Result<ObjectInfo> Stat(const std::string& path) override {
    const std::string local = LH_TRY(AbsoluteLocalPath(path));
    struct stat status{};
    if (::stat(local.c_str(), &status) != 0) return ErrnoError("find", local);
    if (S_ISDIR(status.st_mode)) return Fail(ErrorKind::kNotFound, "{} is a folder, not a file", local);
    LH_TRY(SyncFolderOnce(ParentOf(local)));
    return Describe(path, status);
  }

  Result<std::vector<ObjectInfo>> List(const std::string& folder, Depth depth) override {
    const std::string root = LH_TRY(AbsoluteLocalPath(folder));
    std::vector<ObjectInfo> found;
    const auto keep = [&](ObjectInfo entry) {
      found.push_back(std::move(entry));
      return Status();
    };
    const FolderWalk walk{.root = root, .depth = depth, .found = keep};
    LH_TRY(WalkFolder(walk, ""));
    LH_TRY(SyncFolderOnce(root));
    std::ranges::sort(found, {}, &ObjectInfo::path);
    return found;
  }

  Status ListEach(const std::string& folder, const ListingSink& sink) override {
    const std::string root = LH_TRY(AbsoluteLocalPath(folder));
    const auto pass = [&](ObjectInfo entry) { return sink(std::span(&entry, 1)); };
    const FolderWalk walk{.root = root, .shows_abandoned_drafts = true, .found = pass};
    LH_TRY(WalkFolder(walk, ""));
    return SyncFolderOnce(root);
  }

  Result<std::unique_ptr<ObjectWriter>> Create(const std::string& path) override {
    return LH_TRY(TempFileWriter::Start(path));
  }

  Result<std::int64_t> Copy(ObjectStore& source, const std::string& from, const std::string& to) override {
    if (dynamic_cast<LocalStore*>(LH_TRY(source.StoreFor(from))) == nullptr) return ObjectStore::Copy(source, from, to);
    const PosixFile file = LH_TRY(OpenToRead(from));
    const auto draft = LH_TRY(TempFileWriter::Start(to));
    const std::int64_t size_bytes = LH_TRY(draft->FillFrom(file));
    LH_TRY(draft->Finish());
    return size_bytes;
  }

  Result<std::string> PutIf(const std::string& path, std::string_view bytes,
                            const std::optional<std::string>& version) override {
    const auto draft = LH_TRY(TempFileWriter::Start(path));
    LH_TRY(draft->Append(bytes));
    if (!version) {
      LH_TRY(draft->FinishAsNew());
      return UuidFromName(bytes);
    }
    const std::string local = LH_TRY(AbsoluteLocalPath(path));
    const PosixFile lock = LH_TRY(LockFolder(ParentOf(local)));
    const auto current = GetVersioned(path);
    if (!current && !current.Is(ErrorKind::kNotFound)) return current.error();
    if (!current || current->version != *version) return Fail(ErrorKind::kConflict, "{} was changed meanwhile", path);
    LH_TRY(draft->Finish());
    return UuidFromName(bytes);
  }

  Status Delete(const std::string& path) override { return DeleteMany(std::span(&path, 1)).at(0); }

  std::vector<Status> DeleteMany(std::span<const std::string> paths) override {
    std::vector<Status> outcomes(paths.size());
    std::map<std::string, std::vector<std::size_t>> by_folder;
    for (std::size_t i = 0; i < paths.size(); ++i) {
      const Result<std::string> folder = Unlink(paths[i]);
      if (!folder) outcomes[i] = folder.error();
      if (folder && !folder->empty()) by_folder[*folder].push_back(i);
    }
    // The folders are synced because callers go on to forget the files: they must not come back after a power cut.
    for (const auto& [folder, indices] : by_folder) {
      const Status synced = SyncFolder(folder);
      if (synced || synced.Is(ErrorKind::kNotFound)) continue;
      for (const std::size_t index : indices) outcomes[index] = synced;
    }
    return outcomes;
  }

  Status RemoveEmptyFolder(const std::string& folder) override {
    const std::string local = LH_TRY(AbsoluteLocalPath(folder));
    struct stat status{};
    if (::lstat(local.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return {};
    LH_TRY(ForEachName(local, [&](std::string_view name) -> Status {
      const std::string child = JoinPath(local, name);
      if (!name.starts_with(kDraftPrefix)) return RemoveEmptyFolder(child);
      return LH_TRY(IsLocked(child)) ? Status() : Delete(child);
    }));
    if (::rmdir(local.c_str()) == 0 || errno == ENOTEMPTY || errno == ENOENT) return {};
    return ErrnoError("remove the folder", local);
  }

  Result<std::unique_ptr<LivenessLock>> HoldLivenessLock(const std::string& path) override {
    std::string local = LH_TRY(AbsoluteLocalPath(path));
    PosixFile file = LH_TRY(CreateWithFolders(local, 0, local));
    if (::flock(file.descriptor(), LOCK_EX | LOCK_NB) != 0) return ErrnoError("lock", local);
    return std::make_unique<LockedFile>(std::move(file), std::move(local));
  }

  Result<bool> IsHolderDead(const std::string& path) override {
    const std::string local = LH_TRY(AbsoluteLocalPath(path));
    return !LH_TRY(IsLocked(local));
  }

  // Linux refuses a read lease on a file that is open for writing. It answers only the file's owner, and root.
  Result<bool> IsBeingWritten(const std::string& path) override {
    const auto file = OpenToRead(path);
    if (!file) return false;  // Reading the file will report this.
    // A writer that opens the file during the lease sends us a signal. The default one would end the process.
    if (::fcntl(file->descriptor(), F_SETSIG, SIGURG) != 0) return false;
    return ::fcntl(file->descriptor(), F_SETLEASE, F_RDLCK) != 0 && errno == EAGAIN && !IsOnNetwork(*file);
  }

 private:
  // NFS and SMB refuse a lease that their server has not delegated, whether or not the file is open.
  static bool IsOnNetwork(const PosixFile& file) {
    constexpr std::array<std::uint32_t, 3> kNfsAndSmb{0x6969, 0xff534d42, 0xfe534d42};
    struct statfs system{};
    return ::fstatfs(file.descriptor(), &system) == 0 &&
           std::ranges::contains(kNfsAndSmb, static_cast<std::uint32_t>(system.f_type));
  }

  static Result<PosixFile> OpenToRead(const std::string& path) {
    const std::string local = LH_TRY(AbsoluteLocalPath(path));
    // Without O_NONBLOCK, opening a pipe would wait.
    PosixFile file = LH_TRY(PosixFile::Open(local, O_RDONLY | O_NONBLOCK));
    struct stat status{};
    if (::fstat(file.descriptor(), &status) != 0) return ErrnoError("examine", local);
    if (S_ISDIR(status.st_mode)) return Fail(ErrorKind::kNotFound, "{} is a folder, not a file", local);
    // A pipe has no size, and would pass for an empty file.
    if (S_ISFIFO(status.st_mode)) return Fail(ErrorKind::kUnsupported, "{} is a pipe, not a file", local);
    return file;
  }
};

}  // namespace

std::shared_ptr<ObjectStore> MakeLocalStore() { return std::make_shared<LocalStore>(); }

}  // namespace lakehand
