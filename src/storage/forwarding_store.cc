#include "storage/forwarding_store.h"

#include <map>

namespace lakehand {
namespace {

class Router final : public ForwardingStore {
 public:
  explicit Router(std::function<Result<ObjectStore*>(const std::string&)> store_for)
      : store_for_(std::move(store_for)) {}

 protected:
  Result<ObjectStore*> Target(const std::string& path) override { return store_for_(path); }

 private:
  std::function<Result<ObjectStore*>(const std::string&)> store_for_;
};

}  // namespace

Result<VersionedBytes> ForwardingStore::GetVersioned(const std::string& path) {
  return LH_TRY(Target(path))->GetVersioned(path);
}

Result<std::string> ForwardingStore::Get(const std::string& path) { return LH_TRY(Target(path))->Get(path); }

Status ForwardingStore::GetRange(const std::string& path, std::int64_t offset, std::span<char> out) {
  return LH_TRY(Target(path))->GetRange(path, offset, out);
}

Result<ObjectInfo> ForwardingStore::Stat(const std::string& path) { return LH_TRY(Target(path))->Stat(path); }

Result<std::vector<ObjectInfo>> ForwardingStore::List(const std::string& folder, Depth depth) {
  return LH_TRY(Target(folder))->List(folder, depth);
}

Result<std::vector<ObjectInfo>> ForwardingStore::ListAfter(const std::string& folder, const std::string& after) {
  return LH_TRY(Target(folder))->ListAfter(folder, after);
}

Status ForwardingStore::ListEach(const std::string& folder, const ListingSink& sink) {
  return LH_TRY(Target(folder))->ListEach(folder, sink);
}

Result<std::unique_ptr<ObjectWriter>> ForwardingStore::Create(const std::string& path) {
  return LH_TRY(Target(path))->Create(path);
}

Status ForwardingStore::Put(const std::string& path, std::string_view bytes) {
  return LH_TRY(Target(path))->Put(path, bytes);
}

Result<std::int64_t> ForwardingStore::Copy(ObjectStore& source, const std::string& from, const std::string& to) {
  return LH_TRY(Target(to))->Copy(source, from, to);
}

Result<std::string> ForwardingStore::PutIf(const std::string& path, std::string_view bytes,
                                           const std::optional<std::string>& version) {
  return LH_TRY(Target(path))->PutIf(path, bytes, version);
}

Status ForwardingStore::Delete(const std::string& path) { return LH_TRY(TargetForDelete(path))->Delete(path); }

std::vector<Status> ForwardingStore::DeleteMany(std::span<const std::string> paths) {
  std::vector<Status> outcomes(paths.size());
  std::map<ObjectStore*, std::vector<std::size_t>> by_target;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (const Result<ObjectStore*> target = TargetForDelete(paths[i])) {
      by_target[*target].push_back(i);
    } else {
      outcomes[i] = target.error();
    }
  }
  for (const auto& [target, indices] : by_target) {
    std::vector<std::string> batch;
    for (const std::size_t index : indices) batch.push_back(paths[index]);
    std::vector<Status> deleted = target->DeleteMany(batch);
    for (std::size_t i = 0; i < indices.size(); ++i) outcomes[indices[i]] = std::move(deleted[i]);
  }
  return outcomes;
}

Status ForwardingStore::RemoveEmptyFolder(const std::string& folder) {
  return LH_TRY(Target(folder))->RemoveEmptyFolder(folder);
}

Result<std::unique_ptr<LivenessLock>> ForwardingStore::HoldLivenessLock(const std::string& path) {
  return LH_TRY(Target(path))->HoldLivenessLock(path);
}

Result<bool> ForwardingStore::IsHolderDead(const std::string& path) { return LH_TRY(Target(path))->IsHolderDead(path); }

Result<bool> ForwardingStore::IsBeingWritten(const std::string& path) {
  return LH_TRY(Target(path))->IsBeingWritten(path);
}

Result<ObjectStore*> ForwardingStore::StoreFor(const std::string& path) { return LH_TRY(Target(path))->StoreFor(path); }

std::shared_ptr<ObjectStore> MakeRouter(std::function<Result<ObjectStore*>(const std::string& path)> store_for) {
  return std::make_shared<Router>(std::move(store_for));
}

std::shared_ptr<ObjectStore> MakePrefixRouter(PrefixMap<std::shared_ptr<ObjectStore>> stores,
                                              std::shared_ptr<ObjectStore> otherwise) {
  stores.try_emplace("", std::move(otherwise));
  return MakeRouter([stores = std::move(stores)](const std::string& path) -> Result<ObjectStore*> {
    return FindByPrefix(stores, path)->get();
  });
}

}  // namespace lakehand
