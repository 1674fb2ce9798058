#include "storage/object_store.h"

#include <algorithm>

#include "storage/budget.h"
#include "storage/path.h"

namespace lakehand {

Result<std::string> ObjectStore::Get(const std::string& path) { return LH_TRY(GetVersioned(path)).bytes; }

Result<std::vector<ObjectInfo>> ObjectStore::ListAfter(const std::string& folder, const std::string& after) {
  std::vector<ObjectInfo> entries = LH_TRY(List(folder, Depth::kAllFiles));
  std::erase_if(entries, [&](const ObjectInfo& entry) { return entry.path <= after; });
  return entries;
}

Status ObjectStore::ListEach(const std::string& folder, const ListingSink& sink) {
  std::vector<ObjectInfo> entries = LH_TRY(List(folder, Depth::kAllFiles));
  return sink(entries);
}

Status ObjectStore::Put(const std::string& path, std::string_view bytes) {
  const auto writer = LH_TRY(Create(path));
  LH_TRY(writer->Append(bytes));
  return writer->Finish();
}

Result<std::int64_t> ObjectStore::Copy(ObjectStore& source, const std::string& from, const std::string& to) {
  const std::int64_t size_bytes = LH_TRY(source.Stat(from)).size_bytes;
  const auto writer = LH_TRY(Create(to));
  std::string block;
  for (std::int64_t offset = 0; offset < size_bytes; offset += kCopyBlockBytes) {
    block.resize(std::min(kCopyBlockBytes, size_bytes - offset));
    LH_TRY(source.GetRange(from, offset, block));
    LH_TRY(writer->Append(block));
  }
  LH_TRY(writer->Finish());
  return size_bytes;
}

std::vector<Status> ObjectStore::DeleteMany(std::span<const std::string> paths) {
  std::vector<Status> outcomes;
  Status last;
  for (const std::string& path : paths) {
    if (last) last = Delete(path);
    outcomes.push_back(last);
  }
  return outcomes;
}

Result<bool> Exists(ObjectStore& store, const std::string& path) {
  const auto info = store.Stat(path);
  if (!info && !info.Is(ErrorKind::kNotFound)) return info.error();
  return info.has_value();
}

Status DeleteFolder(ObjectStore& store, const std::string& folder) {
  const auto files = LH_TRY(store.List(folder, Depth::kAllFiles));
  for (std::size_t first = 0; first < files.size(); first += kMostDeletedAtOnce) {
    std::vector<std::string> paths;
    for (const ObjectInfo& file : std::span(files).subspan(first, std::min(kMostDeletedAtOnce, files.size() - first)))
      paths.push_back(JoinPath(folder, file.path));
    const std::vector<Status> outcomes = store.DeleteMany(paths);
    // After a signal, S3's store no longer deletes what its batch has left.
    for (std::size_t i = 0; i < paths.size(); ++i)
      LH_TRY(outcomes[i].Is(ErrorKind::kInterrupted) ? store.Delete(paths[i]) : outcomes[i]);
  }
  return store.RemoveEmptyFolder(folder);
}

}  // namespace lakehand
