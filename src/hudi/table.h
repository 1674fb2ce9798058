#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "hudi/commit_metadata.h"
#include "hudi/file_listing.h"
#include "hudi/table_config.h"
#include "hudi/timeline.h"
#include "rows/batches.h"

namespace lakehand::hudi {

// A FileGroup holds the base files that share a partition and a file id. Each is a version that supersedes the last.
struct FileGroup {
  std::vector<BaseFile> versions;  // The versions are committed, and oldest first. There is at least one.
  // `replaced_at` is the time of the replacecommit that ended the group, or empty while the group is live.
  InstantTime replaced_at;

  // Returns the version that a reader at `instant` sees, or null if it sees none.
  [[nodiscard]] const BaseFile* At(const InstantTime& instant) const;
};

// A FileView holds a table's files, which its timeline divides into file groups and uncommitted files.
struct FileView {
  std::vector<FileGroup> groups;  // The groups are sorted by partition and file id.
  std::vector<BaseFile> uncommitted;
  std::set<std::string> partitions;  // A partition is listed only if it has a metadata file.

  // At returns the files that a reader at `instant` sees, and Live those that a reader of the newest commit sees.
  [[nodiscard]] std::vector<BaseFile> At(const InstantTime& instant) const;
  [[nodiscard]] std::vector<BaseFile> Live() const;

  // Adds the files that our own next commit wrote. It must have replaced no file group.
  void Add(const std::vector<WriteStat>& written);
};

// A Table reads a copy-on-write table as its timeline stood when it was opened.
class Table {
 public:
  // Reads the table's properties and lists its timeline. Fails with kNotFound if `location` holds no Hudi table, and
  // with kUnsupported if TableConfig::CheckReadable does. `store` must outlive the table.
  static Result<Table> Open(ObjectStore& store, std::string location);

  [[nodiscard]] ObjectStore& store() const { return *store_; }
  [[nodiscard]] const std::string& location() const { return location_; }
  [[nodiscard]] const TableConfig& config() const { return config_; }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] std::string Path(std::string_view relative) const;
  [[nodiscard]] std::string TimelinePath(std::string_view name) const;

  // ReadCommit, ListFiles, ReadSchema and CheckHistoryReaches read commits from the timeline. Each fails with kConflict
  // if another writer has archived one that it needs since Open. The instant given to ReadCommit must be completed.
  Result<CommitMetadata> ReadCommit(const Instant& instant) const;
  Result<FileView> ListFiles() const;
  // Returns the data columns as of `instant`, or of the newest commit. Returns null if the table has no schema yet.
  Result<SchemaPtr> ReadSchema(const std::optional<InstantTime>& instant = std::nullopt) const;
  // Fails with kFailed unless `view` still has every file that a reader at `instant` needs.
  Status CheckHistoryReaches(const FileView& view, const InstantTime& instant) const;

 private:
  ObjectStore* store_ = nullptr;
  std::string location_;
  TableConfig config_;
  Timeline timeline_;
};

}  // namespace lakehand::hudi
