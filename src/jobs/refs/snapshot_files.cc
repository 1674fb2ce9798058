#include "jobs/refs/snapshot_files.h"

#include <algorithm>
#include <mutex>

#include "base/parallel.h"
#include "iceberg/scan/manifest_walk.h"

namespace lakehand::refs {

Result<std::int64_t> CheckSnapshotFiles(const Env& env, ObjectStore& store, const iceberg::TableMetadata& table,
                                        const iceberg::Snapshot& snapshot) {
  LH_TRY(iceberg::RefuseEncrypted(table));
  env.events.BeginStep("Checking the snapshot's files", 0, Unit::kItems);
  const std::vector<iceberg::ListedManifest> manifests =
      LH_TRY(iceberg::ListManifests(env, store, std::span(&snapshot, 1)));
  const auto memory_of = [](const iceberg::ListedManifest& manifest) {
    return iceberg::MemoryForManifest(manifest.file.size_bytes);
  };
  std::int64_t files = 0;
  LH_TRY(InWaves(env, std::span(manifests), memory_of, [&](std::span<const iceberg::ListedManifest> wave) -> Status {
    std::mutex mutex;
    std::vector<std::string> paths;
    LH_TRY(iceberg::ReadManifests(env, store, wave, {}, [&](std::size_t /*manifest*/, iceberg::ManifestEntry& entry) {
      const std::scoped_lock lock(mutex);
      paths.push_back(std::move(entry.path));
      return Status();
    }));
    // One Puffin file holds many deletion vectors.
    std::ranges::sort(paths);
    paths.erase(std::ranges::unique(paths).begin(), paths.end());
    files += std::ssize(paths);
    return ParallelFor(env, paths.size(), env.limits.requests, [&](std::size_t i) -> Status {
      LH_TRY(store.Stat(paths[i]));
      env.events.Advance(1);
      return {};
    });
  }));
  return files;
}

}  // namespace lakehand::refs
