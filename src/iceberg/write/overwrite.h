#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/env.h"
#include "iceberg/update/metadata_edit.h"
#include "iceberg/write/data_files.h"
#include "iceberg/write/flat_rows.h"
#include "iceberg/write/new_snapshot.h"
#include "iceberg/write/uncommitted_files.h"

namespace lakehand::iceberg {

// An Overwrite writes the files of one snapshot that replaces data files of a table. It is made for the inventory's and
// the demo's tables, which are flat and unpartitioned. Only one thread at a time may use it. Its destructor deletes the
// files that it wrote, unless KeepFiles has been called.
class Overwrite {
 public:
  // `files` are the data files that the snapshot removes from `base`, which has no path if the table is new. `env` and
  // `store` must outlive this object.
  Overwrite(const Env& env, ObjectStore& store, MetadataFile base, std::vector<ManifestEntry> files);

  Status Append(FlatRow row);
  // Finishes the data file, if there is one, so that the next row begins another. Append ends a file at 128 MB.
  Status EndFile();
  // Writes `rows` to an attachment: a file that is not part of the table's data, and that the snapshot's summary names.
  // Returns that name, which is relative to the table's location. The summary names only the last attachment.
  Result<std::string> Attach(const Schema& schema, std::vector<FlatRow> rows);
  // Finishes the data files, and writes the manifests and their list. The keys of `summary` are added to the snapshot's
  // usual ones.
  Status Finish(std::map<std::string, std::string> summary);
  // Adds the finished snapshot to `edit`, and makes it current. The edit may be of a later state than `base`. Fails
  // with kConflict if that state has another snapshot, schema or partitioning. A tag or a property does not matter.
  Status AddTo(MetadataEdit& edit) const;

  // Stops the destructor from deleting the files. Call it once a commit names them, or may have done so.
  void KeepFiles();

 private:
  [[nodiscard]] std::string PathOf(const std::string& name) const;

  const Env& env_;
  ObjectStore& store_;
  MetadataFile base_;
  std::vector<ManifestEntry> removed_;
  std::vector<ManifestEntry> added_;
  UncommittedFiles written_;             // These files outlive the writer.
  std::optional<FlatRowWriter> writer_;  // The writer writes the file added_.back().
  std::optional<std::string> attachment_;
  std::optional<NewSnapshot> snapshot_;
};

}  // namespace lakehand::iceberg
