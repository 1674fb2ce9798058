#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace lakehand {

struct ObjectInfo {
  std::string path;  // relative to the folder in a listing; as given in Stat
  std::int64_t size_bytes = 0;
  Time modified;
  std::string stamp;  // changes whenever the content does, and perhaps when it does not
  bool is_folder = false;
};

struct VersionedBytes {
  std::string bytes;
  std::string version;  // for PutIf
};

enum class Depth : std::uint8_t {
  kChildren,  // the files and folders directly inside
  kAllFiles,  // the files at any depth
};

// One object being written. Nothing shows at its path until Finish succeeds; destroying it earlier abandons the write.
class ObjectWriter {
 public:
  virtual ~ObjectWriter() = default;
  virtual Status Append(std::string_view bytes) = 0;
  virtual Status Finish() = 0;
};

// A sign of life that ends with this object, or with the process, however it dies.
class Presence {
 public:
  virtual ~Presence() = default;
};

// Bytes at whole paths (storage/path.h). Every method is thread-safe, and its errors name the path.
// A missing object is kNotFound. A write appears whole or not at all, and is durable once it returns. After a failed
// write the object may exist all the same.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  virtual Result<VersionedBytes> GetVersioned(const std::string& path) = 0;
  virtual Result<std::string> Get(const std::string& path);
  // Fills `out`. An object that ends too soon is kCorrupt.
  virtual Status GetRange(const std::string& path, std::int64_t offset, std::span<char> out) = 0;
  virtual Result<ObjectInfo> Stat(const std::string& path) = 0;
  // Sorted by path. A missing folder is empty.
  virtual Result<std::vector<ObjectInfo>> List(const std::string& folder, Depth depth) = 0;

  // These three replace what is there, and create folders as needed.
  virtual Result<std::unique_ptr<ObjectWriter>> Create(const std::string& path) = 0;
  virtual Status Put(const std::string& path, std::string_view bytes);
  // Copies `from`, which `source` can read, and returns its size. The default streams it through this process.
  virtual Result<std::int64_t> Copy(ObjectStore& source, const std::string& from, const std::string& to);

  // Writes only if the object has `version` or, given none, is absent, and returns the new version. kConflict means
  // that nothing was written; after any other error, read again to learn the outcome. Never resent. A version follows
  // the content, so a writer makes each content unique.
  virtual Result<std::string> PutIf(const std::string& path, std::string_view bytes,
                                    const std::optional<std::string>& version) = 0;

  // Deleting what is absent succeeds.
  virtual Status Delete(const std::string& path) = 0;
  // Removes `folder` if it holds nothing but empty folders and abandoned writes. Stores without folders do nothing.
  virtual Status RemoveEmptyFolder(const std::string& /*folder*/) { return {}; }

  // Where the store can tell a dead process from a live one, Announce creates `path` and HasLeft says whether the
  // process that announced it is gone. Elsewhere Announce gives null and HasLeft false.
  virtual Result<std::unique_ptr<Presence>> Announce(const std::string& /*path*/) { return nullptr; }
  virtual Result<bool> HasLeft(const std::string& /*path*/) { return false; }

  // Whether some process is known to have the file open for writing. An object that shows only when whole never is.
  virtual Result<bool> IsBeingWritten(const std::string& /*path*/) { return false; }

  // The store that does the work for `path`, behind any routing, so that Copy can recognise its own kind.
  virtual Result<ObjectStore*> StoreFor(const std::string& /*path*/) { return this; }
};

// False only if the object is known to be absent.
Result<bool> Exists(ObjectStore& store, const std::string& path);
// Deletes every file under `folder`, then the folder.
Status DeleteFolder(ObjectStore& store, const std::string& folder);

}  // namespace lakehand
