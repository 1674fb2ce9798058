#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/env.h"
#include "iceberg/spec/metadata.h"
#include "storage/object_store.h"

// These functions list the data files of an unpartitioned version 2 table without delete files, and write the manifests
// that replace those files. They serve Overwrite, and so only the inventory and the demo: the manifests have no
// partitions and no metrics, and carry over no file.

namespace lakehand::iceberg {

struct DataFile {
  std::string path;
  std::int64_t rows = 0;
  std::int64_t size_bytes = 0;
  // `sequence_number`, `file_sequence_number` and `spec_id` are set only for a file that has been committed.
  std::int64_t sequence_number = 0;
  std::int64_t file_sequence_number = 0;
  std::int64_t spec_id = 0;
};

// Returns the live data files of the current snapshot. Fails with kUnsupported if the table is partitioned, encrypted
// or not of version 2, or if it has delete files or files other than Parquet.
Result<std::vector<DataFile>> ReadDataFiles(const Env& env, ObjectStore& store, const TableMetadata& metadata);
// Returns the data files as ReadDataFiles does, but accepts a table of version 1 or 2, partitioned or not. The files
// that it returns must not be among a Replacement's removed files.
Result<std::vector<DataFile>> ReadAnyDataFiles(const Env& env, ObjectStore& store, const TableMetadata& metadata);

// A Replacement lists the files that one snapshot adds and removes. `removed` must be all of the table's data files,
// since the snapshot keeps none. It does not own the lists.
struct Replacement {
  std::span<const DataFile> added;
  std::span<const DataFile> removed;
};

// Returns the snapshot summary of a replacement: the operation, the engine, and the counts of files, rows and bytes.
std::map<std::string, std::string> SummaryOf(const Replacement& files);
// Writes one manifest to `manifest_path`, unless no file is added or removed, and then the snapshot's manifest list to
// `snapshot.manifest_list`, which must be set.
Status WriteManifests(ObjectStore& store, const TableMetadata& base, const Snapshot& snapshot, const Replacement& files,
                      const std::string& manifest_path);

}  // namespace lakehand::iceberg
