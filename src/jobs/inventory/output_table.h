#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "iceberg/write/overwrite.h"
#include "jobs/inventory/rows.h"

namespace lakehand::inventory {

// With --adopt, the job takes over output tables that a Spark job wrote, whose rows have only bare table names. An
// Origin is the catalog and namespace that those names belong to.
struct Origin {
  std::string catalog;
  std::string ns;  // The namespace is spelt as in TableKey.
};

// An OutputTable is one of the two tables that the job writes, as it was when it was opened. Errors name the table.
class OutputTable {
 public:
  // Opens the table. Writes nothing, even if the table is missing. Fails with kUnsupported if the job could not have
  // written the table, unless it has just the shared columns of `output_schema` and `adopt` is given. Such an adopted
  // table is read, and committed, as if it were one of ours.
  static Result<OutputTable> Open(const Env& env, const catalog::TableRef& table, const OutputSchema& output_schema,
                                  const std::optional<Origin>& adopt);

  [[nodiscard]] bool IsBeingAdopted() const { return adoption_.has_value(); }
  [[nodiscard]] const catalog::TableRef& table() const { return table_; }
  // Returns the table's metadata file, which has no path if the table is missing.
  [[nodiscard]] const iceberg::MetadataFile& file() const { return file_; }
  // Returns the value of `key` in the current snapshot's summary, or nullopt if there is none.
  [[nodiscard]] std::optional<std::string> Summary(const std::string& key) const;

  [[nodiscard]] const std::vector<iceberg::ManifestEntry>& data_files() const { return data_files_; }
  // Passes the rows of `files`, which are among data_files(), to `sink`, which is called by one thread at a time.
  Status ReadRows(const Env& env, std::span<const iceberg::ManifestEntry> files,
                  const iceberg::FlatRowSink& sink) const;
  // Returns the data files that have a row which `is_wanted` accepts. It gets only `columns`, and is called on many
  // threads at once. The table must not be one that is being adopted.
  Result<std::vector<iceberg::ManifestEntry>> FindFiles(
      const Env& env, const iceberg::Schema& columns,
      const std::function<bool(const iceberg::FlatRow&)>& is_wanted) const;
  // Passes to `sink` the rows of the file that Overwrite::Attach added to the current snapshot. Returns false if the
  // snapshot has no attachment, or the file is gone.
  Result<bool> ReadAttachment(const iceberg::Schema& schema, const iceberg::FlatRowSink& sink) const;

  // Starts replacing `files`, which are among data_files(). `env` and this object must outlive the result.
  [[nodiscard]] std::unique_ptr<iceberg::Overwrite> BeginOverwrite(const Env& env,
                                                                   std::vector<iceberg::ManifestEntry> files) const;
  // Commits `overwrite`, and then deletes the files that are no longer needed. Fails with kConflict if anyone has
  // changed the table's rows or columns since Open, so that two runs which overlap never interleave.
  Status Commit(const Env& env, iceberg::Overwrite& overwrite, std::map<std::string, std::string> summary) const;

 private:
  struct Adoption {
    Origin origin;
    std::size_t shared_columns = 0;
  };

  OutputTable(catalog::TableRef table, std::shared_ptr<ObjectStore> store, iceberg::MetadataFile file)
      : table_(std::move(table)), store_(std::move(store)), file_(std::move(file)) {}
  static Result<OutputTable> OpenMissing(const Env& env, const catalog::TableRef& table, const iceberg::Schema& schema);
  static Result<OutputTable> OpenExisting(const Env& env, const catalog::TableRef& table, catalog::Entry entry,
                                          const OutputSchema& output_schema, const std::optional<Origin>& adopt);
  Result<iceberg::MetadataEdit> EditFor(const Env& env, const iceberg::Overwrite& overwrite,
                                        const catalog::LoadedTable* table) const;

  catalog::TableRef table_;
  std::shared_ptr<ObjectStore> store_;
  iceberg::MetadataFile file_;
  std::optional<catalog::LoadedTable> loaded_;  // `loaded_` is the table as its catalog had it, before any adoption.
  std::vector<iceberg::ManifestEntry> data_files_;
  std::optional<Adoption> adoption_;
};

}  // namespace lakehand::inventory
