#include "iceberg/scan/reachable_files.h"

#include <algorithm>
#include <functional>
#include <mutex>

#include "base/parallel.h"

namespace lakehand::iceberg {
namespace {

FileRole RoleOf(FileContent content) {
  if (content == FileContent::kData) return FileRole::kData;
  return content == FileContent::kPositionDeletes ? FileRole::kPositionDeletes : FileRole::kEqualityDeletes;
}

TableFile Recorded(FileRole role, FileFormat format, std::optional<std::int64_t> size_bytes,
                   std::optional<std::int64_t> rows) {
  return {.role = role,
          .format = format,
          .least_recorded_bytes = size_bytes,
          .most_recorded_bytes = size_bytes,
          .recorded_rows = rows};
}

// This class gathers the files that the walk over manifests finds, and their faults.
class ReachabilityWalk {
 public:
  ReachabilityWalk(const Env& env, ObjectStore& store, const PathMap& moves)
      : env_(env), store_(store), moves_(moves) {}

  Result<ReachableFiles> Run(const TableMetadata& metadata) {
    LH_TRY(RefuseEncrypted(metadata));
    for (const Snapshot& snapshot : metadata.snapshots()) {
      if (snapshot.manifest_list) LH_TRY(Add(*snapshot.manifest_list, {.role = FileRole::kManifestList}));
    }
    for (const char* key : kStatisticsLists) {
      if (const Json* list = FindMember(metadata.json(), key)) LH_TRY(AddStatistics(*list).In(key));
    }
    const WalkOptions options{
        .moves = moves_, .shows_progress = true, .after_file = std::bind_front(&ReachabilityWalk::Record, this)};
    LH_TRY(AddManifests(LH_TRY(ListManifests(env_, store_, metadata.snapshots(), options)), options));
    LH_TRY(MeasureFiles());
    return std::move(reachable_);
  }

 private:
  Status Add(const std::string& path, const TableFile& file) {
    const std::scoped_lock lock(mutex_);
    TableFile& known = reachable_.files.try_emplace(path, file).first->second;
    if (known.role != file.role) return Fail(ErrorKind::kCorrupt, "{} is recorded as two kinds of file", path);
    if (!file.least_recorded_bytes) return {};
    known.least_recorded_bytes = std::min(*file.least_recorded_bytes, known.least_recorded_bytes.value_or(INT64_MAX));
    known.most_recorded_bytes = std::max(file.most_recorded_bytes, known.most_recorded_bytes);
    return {};
  }

  Status AddStatistics(const Json& list) {
    if (!list.is_array()) return Fail(ErrorKind::kCorrupt, "it is not a list");
    for (const Json& entry : list) {
      const auto path = FindString(entry, "statistics-path");
      if (!path) return Fail(ErrorKind::kCorrupt, "an entry has no 'statistics-path'");
      const auto format =
          entry.contains("blob-metadata") ? FileFormat::kPuffin : FileFormatNamed(path->substr(path->rfind('.') + 1));
      LH_TRY(Add(*path, Recorded(FileRole::kStatistics, format, FindInt(entry, "file-size-in-bytes"), std::nullopt)));
    }
    return {};
  }

  // Adds the manifests, and the files that they name.
  Status AddManifests(std::vector<ListedManifest> manifests, const WalkOptions& options) {
    for (const ListedManifest& manifest : manifests) {
      const TableFile file{.role = FileRole::kManifest,
                           .least_recorded_bytes = manifest.least_recorded_bytes,
                           .most_recorded_bytes = manifest.most_recorded_bytes};
      if (const Status added = Add(manifest.file.path, file); !added) {
        reachable_.faults.emplace(manifest.file.path, added.error());
      }
    }
    std::erase_if(manifests,
                  [&](const ListedManifest& listed) { return reachable_.faults.contains(listed.file.path); });
    std::vector<std::uint8_t> has_position_deletes(manifests.size());
    const auto add = [&](std::size_t manifest, const ManifestEntry& entry) {
      if (entry.content == FileContent::kPositionDeletes) has_position_deletes[manifest] = 1;
      return Add(entry.path, Recorded(RoleOf(entry.content), entry.format, entry.size_bytes, entry.rows));
    };
    LH_TRY(ReadManifests(env_, store_, manifests, {}, add, options));
    for (std::size_t i = 0; i < manifests.size(); ++i) {
      if (has_position_deletes[i] == 0 || reachable_.faults.contains(manifests[i].file.path)) continue;
      reachable_.position_delete_manifests.push_back(std::move(manifests[i]));
    }
    return {};
  }

  Status MeasureFiles() {
    std::vector<ReachableFiles::Item*> items;
    for (ReachableFiles::Item& item : reachable_.files) {
      if (item.second.role != FileRole::kManifestList && item.second.role != FileRole::kManifest)
        items.push_back(&item);
    }
    env_.events.BeginStep("Measuring files", std::ssize(items), Unit::kItems);
    return ParallelFor(env_, items.size(), env_.limits.requests, [&](std::size_t i) -> Status {
      auto& [path, file] = *items[i];
      const Result<ObjectInfo> info = store_.Stat(moves_.ApplyOrKeep(path));
      env_.events.Advance(1);
      if (!info) return Record(path, 0, info.error());
      file.stored_bytes = info->size_bytes;
      return {};
    });
  }

  // Records how the reading of a file ended. Fails only if the error is not a fault of that file.
  Status Record(const std::string& path, std::int64_t stored_bytes, Status status) {
    if (!status && !status.Is(ErrorKind::kNotFound) && !status.Is(ErrorKind::kCorrupt)) return status;
    const std::scoped_lock lock(mutex_);
    reachable_.files.at(path).stored_bytes = stored_bytes;
    if (!status) reachable_.faults.emplace(path, status.error());
    return {};
  }

  const Env& env_;
  ObjectStore& store_;
  const PathMap& moves_;
  std::mutex mutex_;  // The mutex guards both maps of `reachable_` while files are read.
  ReachableFiles reachable_;
};

}  // namespace

std::optional<std::int64_t> TableFile::WrongSize() const {
  if (least_recorded_bytes != stored_bytes) return least_recorded_bytes;
  return most_recorded_bytes != stored_bytes ? most_recorded_bytes : std::nullopt;
}

std::vector<const ReachableFiles::Item*> ReachableFiles::With(std::initializer_list<FileRole> roles) const {
  std::vector<const Item*> items;
  for (const Item& item : files) {
    if (std::ranges::contains(roles, item.second.role)) items.push_back(&item);
  }
  return items;
}

std::int64_t ReachableFiles::StoredBytes() const {
  std::int64_t total = 0;
  for (const auto& [path, file] : files) total += file.stored_bytes;
  return total;
}

Result<ReachableFiles> FindReachableFiles(const Env& env, ObjectStore& store, const TableMetadata& metadata,
                                          const PathMap& moves) {
  return ReachabilityWalk(env, store, moves).Run(metadata);
}

std::int64_t MemoryForManifest(const TableFile& file) {
  return MemoryForManifest(std::max(file.most_recorded_bytes.value_or(0), file.stored_bytes));
}

}  // namespace lakehand::iceberg
