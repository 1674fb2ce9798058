#pragma once

#include <functional>
#include <memory>

#include "storage/object_store.h"
#include "storage/prefix_map.h"

namespace lakehand {

// A ForwardingStore hands each call to the store that Target gives for its path. Routers and wrappers derive from it.
class ForwardingStore : public ObjectStore {
 public:
  Result<VersionedBytes> GetVersioned(const std::string& path) override;
  Result<std::string> Get(const std::string& path) override;
  Status GetRange(const std::string& path, std::int64_t offset, std::span<char> out) override;
  Result<ObjectInfo> Stat(const std::string& path) override;
  Result<std::vector<ObjectInfo>> List(const std::string& folder, Depth depth) override;
  Result<std::vector<ObjectInfo>> ListAfter(const std::string& folder, const std::string& after) override;
  Status ListEach(const std::string& folder, const ListingSink& sink) override;
  Result<std::unique_ptr<ObjectWriter>> Create(const std::string& path) override;
  Status Put(const std::string& path, std::string_view bytes) override;
  Result<std::int64_t> Copy(ObjectStore& source, const std::string& from, const std::string& to) override;
  Result<std::string> PutIf(const std::string& path, std::string_view bytes,
                            const std::optional<std::string>& version) override;
  // A wrapper that checks deletes overrides TargetForDelete, so that neither of these passes it by.
  Status Delete(const std::string& path) final;
  std::vector<Status> DeleteMany(std::span<const std::string> paths) final;
  Status RemoveEmptyFolder(const std::string& folder) override;
  Result<std::unique_ptr<LivenessLock>> HoldLivenessLock(const std::string& path) override;
  Result<bool> IsHolderDead(const std::string& path) override;
  Result<bool> IsBeingWritten(const std::string& path) override;
  Result<ObjectStore*> StoreFor(const std::string& path) override;

 protected:
  // Returns the store that serves `path`, which must live as long as this one.
  virtual Result<ObjectStore*> Target(const std::string& path) = 0;
  // Works like Target, for a path that is about to be deleted.
  virtual Result<ObjectStore*> TargetForDelete(const std::string& path) { return Target(path); }
};

// Returns a store that asks `store_for` which store serves each path. `store_for` is called from many threads.
std::shared_ptr<ObjectStore> MakeRouter(std::function<Result<ObjectStore*>(const std::string& path)> store_for);

// Returns a store that hands each path to the store with the longest prefix that covers it, and any other path to
// `otherwise`. It keeps those stores alive.
std::shared_ptr<ObjectStore> MakePrefixRouter(PrefixMap<std::shared_ptr<ObjectStore>> stores,
                                              std::shared_ptr<ObjectStore> otherwise);

}  // namespace lakehand
