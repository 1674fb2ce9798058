#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace lakehand {

// Get and GetVersioned refuse a larger object before they hold any of it.
inline constexpr std::int64_t kMaxWholeObjectBytes = std::int64_t{1} << 30;
inline constexpr std::size_t kMostDeletedAtOnce = 1000;
// On a local disk, a file has a name that begins so until it is complete.
inline constexpr std::string_view kDraftPrefix = ".lakehand-draft-";

struct ObjectInfo {
  std::string path;  // The path is relative to the folder in a listing. From Stat, it is the path as given.
  std::int64_t size_bytes = 0;
  Time modified;
  std::string etag;  // The etag changes whenever the content does, and perhaps when it does not.
  bool is_folder = false;
  bool is_archived = false;  // A listing sets it if the storage class needs a restore before a read, as Glacier does.
};

// A ListingSink receives one part of a listing, and may move from its entries.
using ListingSink = std::function<Status(std::span<ObjectInfo> entries)>;

struct VersionedBytes {
  std::string bytes;
  std::string version;  // The version is what PutIf needs in order to replace these bytes.
};

// A Depth says how far below a folder a listing reaches.
enum class Depth : std::uint8_t {
  kChildren,  // The listing has the files and folders directly inside.
  kAllFiles,  // The listing has the files at any depth, and on a local disk any link to a folder, unentered.
};

// An ObjectWriter writes one object. Nothing shows at the object's path until Finish succeeds, and destroying the
// writer before then abandons the write. Only one thread at a time may use it, and its store must outlive it.
class ObjectWriter {
 public:
  virtual ~ObjectWriter() = default;
  virtual Status Append(std::string_view bytes) = 0;
  virtual Status Finish() = 0;
};

// A LivenessLock keeps a file locked, so that other processes can tell with ObjectStore::IsHolderDead that this one is
// alive. The lock is released when this object is destroyed, or when the process ends, however it dies.
class LivenessLock {
 public:
  virtual ~LivenessLock() = default;
};

// An ObjectStore reads and writes objects, which it names by full paths (storage/path.h). Every method is thread-safe,
// and its errors name the path. Reading a missing object fails with kNotFound. A write appears whole or not at all, and
// is durable once it returns. After a failed write the object may exist all the same.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  // Returns the whole object, with the version that PutIf needs.
  virtual Result<VersionedBytes> GetVersioned(const std::string& path) = 0;
  virtual Result<std::string> Get(const std::string& path);
  // Fills `out` with the object's bytes from `offset` on. Fails with kCorrupt if the object ends too soon.
  virtual Status GetRange(const std::string& path, std::int64_t offset, std::span<char> out) = 0;
  virtual Result<ObjectInfo> Stat(const std::string& path) = 0;
  // Returns the entries of `folder`, sorted by path. A missing folder has no entries.
  virtual Result<std::vector<ObjectInfo>> List(const std::string& folder, Depth depth) = 0;
  // Returns the entries of List(folder, Depth::kAllFiles) whose paths sort after `after`.
  virtual Result<std::vector<ObjectInfo>> ListAfter(const std::string& folder, const std::string& after);
  // Passes the entries that List(folder, Depth::kAllFiles) would return to `sink`, some at a time and in any order, so
  // that memory does not grow with the folder. On a local disk it also passes the drafts that no process is writing.
  // `sink` may be called on any thread, but its calls never overlap. Its failure ends them, and is returned unchanged.
  virtual Status ListEach(const std::string& folder, const ListingSink& sink);

  // Create, Put and Copy replace any object at their path, and create folders as needed.
  virtual Result<std::unique_ptr<ObjectWriter>> Create(const std::string& path) = 0;
  virtual Status Put(const std::string& path, std::string_view bytes);
  // Copies the object `from`, which `source` can read, to `to`, and returns its size. The default implementation
  // streams it through this process.
  virtual Result<std::int64_t> Copy(ObjectStore& source, const std::string& from, const std::string& to);

  // Writes the object only if it has `version` or, when `version` is nullopt, only if it is absent. Returns the new
  // version. Fails with kConflict if nothing was written; after any other error, read again to learn the outcome. A
  // write whose reply is lost is never sent again; one that the store throttles is. A version is derived from the
  // content, so a writer must make each content unique.
  virtual Result<std::string> PutIf(const std::string& path, std::string_view bytes,
                                    const std::optional<std::string>& version) = 0;

  // Deletes the object. Deleting an absent object succeeds.
  virtual Status Delete(const std::string& path) = 0;
  // Deletes at most kMostDeletedAtOnce objects, in as few requests as the store can. Returns the outcome for each.
  // After a failure the store may leave other objects untried, and then gives them that failure too.
  virtual std::vector<Status> DeleteMany(std::span<const std::string> paths);
  // Removes `folder` if it holds nothing but empty folders and abandoned writes. Stores without folders do nothing.
  virtual Status RemoveEmptyFolder(const std::string& /*folder*/) { return {}; }

  // Creates `path` if it is absent, and locks it. Destroying the result deletes the file. Fails if the file is already
  // locked. Returns null if the store cannot tell a dead process from a live one.
  virtual Result<std::unique_ptr<LivenessLock>> HoldLivenessLock(const std::string& /*path*/) { return nullptr; }
  // Returns true if no process holds a LivenessLock on `path`, as when the file is absent. Returns false if the store
  // cannot tell a dead process from a live one.
  virtual Result<bool> IsHolderDead(const std::string& /*path*/) { return false; }

  // Returns whether some process is known to have the file open for writing. It is always false in a store whose
  // objects show only once they are complete.
  virtual Result<bool> IsBeingWritten(const std::string& /*path*/) { return false; }

  // Returns the store that does the work for `path`, behind any routers and wrappers, so that Copy can recognise a
  // source of its own kind.
  virtual Result<ObjectStore*> StoreFor(const std::string& /*path*/) { return this; }
};

// Returns whether the object exists. It returns false only if the object is known to be absent; any other failure is
// returned as an error.
Result<bool> Exists(ObjectStore& store, const std::string& path);
// Deletes every file under `folder`, then the folder. A signal does not stop it, since an interrupted run rolls back.
Status DeleteFolder(ObjectStore& store, const std::string& folder);

}  // namespace lakehand
