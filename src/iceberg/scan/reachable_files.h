#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/env.h"
#include "iceberg/scan/manifest_walk.h"
#include "iceberg/spec/manifest.h"
#include "iceberg/spec/metadata.h"
#include "iceberg/spec/path_map.h"
#include "storage/object_store.h"

namespace lakehand::iceberg {

enum class FileRole : std::uint8_t { kManifestList, kManifest, kData, kEqualityDeletes, kPositionDeletes, kStatistics };

// A TableFile holds what a table's metadata records about one file, and the file's stored size.
struct TableFile {
  FileRole role = FileRole::kData;
  FileFormat format = FileFormat::kAvro;
  // Several manifests or manifest lists may record a file's size, and need not agree, so the least and the most are
  // kept. A manifest list has no recorded size.
  std::optional<std::int64_t> least_recorded_bytes;
  std::optional<std::int64_t> most_recorded_bytes;
  std::optional<std::int64_t> recorded_rows;  // Only data and delete files have recorded rows.
  std::int64_t stored_bytes = 0;

  // Returns a recorded size that differs from the stored size, or nullopt if there is none.
  [[nodiscard]] std::optional<std::int64_t> WrongSize() const;
};

// ReachableFiles holds every file that a table's snapshots and statistics reach, keyed by its recorded path: the one
// that the metadata gives, wherever the file lies. Nothing is found by listing.
struct ReachableFiles {
  using Item = std::pair<const std::string, TableFile>;

  std::map<std::string, TableFile> files;
  // `faults` holds the error for each of `files` that is missing (kNotFound) or damaged (kCorrupt). `files` may lack
  // those that only a faulty manifest or manifest list names.
  std::map<std::string, Error> faults;
  // These are the sound manifests that name a live position delete file.
  std::vector<ListedManifest> position_delete_manifests;

  // Returns the files that have one of `roles`. The pointers lead into `files`.
  [[nodiscard]] std::vector<const Item*> With(std::initializer_list<FileRole> roles) const;
  [[nodiscard]] std::int64_t StoredBytes() const;
};

// These members of table metadata list statistics files.
inline constexpr std::initializer_list<const char*> kStatisticsLists = {"statistics", "partition-statistics"};

// Returns the table's reachable files. It reads the manifest lists and manifests, and asks for the size of every other
// file. `moves` maps recorded paths to where the files lie. Fails for an encrypted table, and on any error that is not
// a fault of one file.
Result<ReachableFiles> FindReachableFiles(const Env& env, ObjectStore& store, const TableMetadata& metadata,
                                          const PathMap& moves);

// Returns roughly how much memory it takes to read or rewrite a manifest or a manifest list.
std::int64_t MemoryForManifest(const TableFile& file);

}  // namespace lakehand::iceberg
