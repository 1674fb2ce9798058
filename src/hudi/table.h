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

struct FileGroup {
  std::vector<BaseFile> versions;  // committed, oldest first; never empty
  std::string replaced_at;         // the replacecommit that ended the group; empty while it lives

  // The version that a reader at `instant` sees; null if none.
  [[nodiscard]] const BaseFile* At(std::string_view instant) const;
};

// A table's files, sorted out by its timeline.
struct FileView {
  std::vector<FileGroup> groups;
  std::vector<BaseFile> uncommitted;
  std::set<std::string> partitions;  // those with a metadata file

  [[nodiscard]] std::vector<BaseFile> At(std::string_view instant) const;
  [[nodiscard]] std::vector<BaseFile> Live() const;
};

// A copy-on-write table, as its timeline stood when it was opened.
class Table {
 public:
  // kNotFound if `location` holds no Hudi table. `store` outlives the table.
  static Result<Table> Open(ObjectStore& store, std::string location);

  [[nodiscard]] ObjectStore& store() const { return *store_; }
  [[nodiscard]] const std::string& location() const { return location_; }
  [[nodiscard]] const TableConfig& config() const { return config_; }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] std::string Path(std::string_view relative) const;
  [[nodiscard]] std::string TimelinePath(std::string_view name) const;

  // Each of these is kConflict if another writer has archived what it needs since Open.
  Result<CommitMetadata> ReadCommit(const Instant& instant) const;
  Result<FileView> ListFiles() const;
  // The data columns at `instant`, or now. Null if nothing has given the table a schema yet.
  Result<SchemaPtr> ReadSchema(std::optional<std::string_view> instant = std::nullopt) const;
  // Fails unless every file that a reader at `instant` needs is still there.
  Status CheckHistoryReaches(const FileView& view, std::string_view instant) const;

 private:
  ObjectStore* store_ = nullptr;
  std::string location_;
  TableConfig config_;
  Timeline timeline_;
};

}  // namespace lakehand::hudi
