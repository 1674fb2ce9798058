#include "jobs/inventory/output_table.h"

#include <algorithm>
#include <mutex>

#include "base/parallel.h"
#include "catalog/ownership.h"
#include "catalog/transaction.h"
#include "iceberg/write/own_files.h"
#include "jobs/inventory/output_edits.h"
#include "storage/confined_store.h"
#include "storage/path.h"

namespace lakehand::inventory {
namespace {

constexpr const char* kChooseAnother = "Choose another name with --inventory-table or --state-table.";

bool IsSameColumn(const iceberg::Field& a, const iceberg::Field& b) {
  return a.name == b.name && a.type == b.type && a.required == b.required;
}

// Returns whether `schema` has just the shared columns of `output_schema`, in any order, and whether required or not.
bool HasOnlySharedColumns(const iceberg::Schema& schema, const OutputSchema& output_schema) {
  const auto is_alike = [](const iceberg::Field& a, const iceberg::Field& b) {
    return a.name == b.name && a.type == b.type;
  };
  return std::ranges::is_permutation(
      schema.fields, std::span(output_schema.schema.fields).first(output_schema.shared_columns), is_alike);
}

int FilesReadAtOnce(const Env& env) {
  constexpr std::int64_t kBytesOfReader = 16 << 20;
  return static_cast<int>(std::min<std::int64_t>(env.limits.memory_bytes / kBytesOfReader, env.limits.requests));
}

}  // namespace

Result<OutputTable> OutputTable::Open(const Env& env, const catalog::TableRef& table, const OutputSchema& output_schema,
                                      const std::optional<Origin>& adopt) {
  LH_TRY(catalog::CheckWritable(table).In(table.Describe()));
  auto entry = LH_TRY(catalog::FindEntry(*table.catalog, table.name).In(table.Describe()));
  return (entry ? OpenExisting(env, table, *std::move(entry), output_schema, adopt)
                : OpenMissing(env, table, output_schema.schema))
      .In(table.Describe());
}

Result<OutputTable> OutputTable::OpenMissing(const Env& env, const catalog::TableRef& table,
                                             const iceberg::Schema& schema) {
  const std::string location = LH_TRY(table.catalog->DefaultLocation(table.name));
  auto store = LH_TRY(table.catalog->StoreOf(table.name));
  auto metadata = LH_TRY(iceberg::NewTableMetadata(env.ids.Uuid(), location, schema, env.clock.Now()));
  return OutputTable(table, Confine(std::move(store), {location}), {"", std::move(metadata)});
}

Result<OutputTable> OutputTable::OpenExisting(const Env& env, const catalog::TableRef& table, catalog::Entry entry,
                                              const OutputSchema& output_schema, const std::optional<Origin>& adopt) {
  catalog::LoadedTable loaded = LH_TRY(catalog::LoadTable(*table.catalog, std::move(entry)));
  if (const auto& mark = loaded.entry.mirror) {
    return Fail(ErrorKind::kUnsupported, "it is a mirror of {}", mark->source()).WithHint(kChooseAnother);
  }
  const iceberg::TableMetadata& metadata = loaded.file.metadata;
  OutputTable output(table, Confine(loaded.store, {metadata.location()}), loaded.file);
  output.loaded_ = loaded;
  if (std::ranges::equal(metadata.schema().fields, output_schema.schema.fields, IsSameColumn)) {
    output.data_files_ = LH_TRY(iceberg::ReadDataFiles(env, *loaded.store, metadata));
    return output;
  }
  if (!HasOnlySharedColumns(metadata.schema(), output_schema)) {
    return Fail(ErrorKind::kUnsupported, "it exists, with other columns than lakehand writes").WithHint(kChooseAnother);
  }
  if (!adopt) {
    return Fail(ErrorKind::kUnsupported, "it exists, and another inventory job wrote it")
        .WithHint("Stop that job, then add --adopt to take the table over with its rows.");
  }
  output.data_files_ = LH_TRY(iceberg::ReadAnyDataFiles(env, *loaded.store, metadata));
  iceberg::MetadataEdit edit(loaded.file, env.clock.Now());
  LH_TRY(ReshapeAdopted(edit, output_schema.schema));
  output.file_.metadata = LH_TRY(edit.Preview());
  output.adoption_ = Adoption{*adopt, output_schema.shared_columns};
  return output;
}

std::optional<std::string> OutputTable::Summary(const std::string& key) const {
  const iceberg::Snapshot* current = file_.metadata.current_snapshot();
  return current == nullptr ? std::nullopt : current->SummaryText(key);
}

Status OutputTable::ReadRows(const Env& env, std::span<const iceberg::ManifestEntry> files,
                             const iceberg::FlatRowSink& sink) const {
  const std::size_t columns = file_.metadata.schema().fields.size();
  iceberg::Schema stored = file_.metadata.schema();
  if (adoption_) stored.fields.resize(adoption_->shared_columns);
  std::mutex mutex;
  const auto read = [&](std::size_t i) -> Status {
    // A file has the lock from its first row to its end. The requests before that row overlap with those of others.
    std::unique_lock lock(mutex, std::defer_lock);
    return iceberg::ReadFlatRows(*store_, files[i].path, stored, [&](iceberg::FlatRow& row) {
      if (!lock.owns_lock()) lock.lock();
      if (adoption_) {
        row.emplace_back(adoption_->origin.catalog);
        row.emplace_back(adoption_->origin.ns);
        row.resize(columns);
      }
      return sink(row);
    });
  };
  return ParallelFor(env, files.size(), FilesReadAtOnce(env), read).In(table_.Describe());
}

Result<std::vector<iceberg::ManifestEntry>> OutputTable::FindFiles(
    const Env& env, const iceberg::Schema& columns,
    const std::function<bool(const iceberg::FlatRow&)>& is_wanted) const {
  std::mutex mutex;
  std::vector<iceberg::ManifestEntry> found;
  const auto search = [&](std::size_t i) -> Status {
    const iceberg::ManifestEntry& file = data_files_[i];
    bool has_wanted_row = false;
    const auto look = [&](const iceberg::FlatRow& row) -> Status {
      has_wanted_row = has_wanted_row || is_wanted(row);
      return {};
    };
    LH_TRY(iceberg::ReadFlatRows(*store_, file.path, columns, look, file.size_bytes));
    const std::scoped_lock lock(mutex);
    if (has_wanted_row) found.push_back(file);
    return {};
  };
  LH_TRY(ParallelFor(env, data_files_.size(), FilesReadAtOnce(env), search).In(table_.Describe()));
  return found;
}

Result<bool> OutputTable::ReadAttachment(const iceberg::Schema& schema, const iceberg::FlatRowSink& sink) const {
  const auto name = Summary(iceberg::kAttachmentKey);
  if (!name || !StaysInside(*name)) return false;
  const Status read = iceberg::ReadFlatRows(*store_, JoinPath(file_.metadata.location(), *name), schema, sink);
  if (read.Is(ErrorKind::kCorrupt)) {
    return read.error().In(table_.Describe()).WithHint("Delete that file: the next run reads every table again.");
  }
  if (!read && !read.Is(ErrorKind::kNotFound)) return read.error().In(table_.Describe());
  return read.has_value();
}

std::unique_ptr<iceberg::Overwrite> OutputTable::BeginOverwrite(const Env& env,
                                                                std::vector<iceberg::ManifestEntry> files) const {
  return std::make_unique<iceberg::Overwrite>(env, *store_, file_, std::move(files));
}

Result<iceberg::MetadataEdit> OutputTable::EditFor(const Env& env, const iceberg::Overwrite& overwrite,
                                                   const catalog::LoadedTable* table) const {
  if (table != nullptr) LH_TRY(catalog::CheckNotMirror(table_, table->entry));
  iceberg::MetadataEdit edit(table == nullptr ? file_ : table->file, env.clock.Now());
  // The inventory deletes its old files, and only in the table's location.
  edit.StayInLocation();
  if (adoption_) LH_TRY(ReshapeAdopted(edit, file_.metadata.schema()));
  LH_TRY(overwrite.AddTo(edit));
  LimitHistory(edit, env.clock.Now());
  return edit;
}

Status OutputTable::Commit(const Env& env, iceberg::Overwrite& overwrite,
                           std::map<std::string, std::string> summary) const {
  LH_TRY(overwrite.Finish(std::move(summary)).In(table_.Describe()));
  const auto build = [&](const catalog::LoadedTable* table) -> Result<std::optional<iceberg::MetadataEdit>> {
    return LH_TRY(EditFor(env, overwrite, table));
  };
  catalog::CommitResult commit = catalog::CommitWithRetry(env, table_, loaded_, build);
  if (commit.state != catalog::CommitState::kRejected) overwrite.KeepFiles();
  LH_TRY(std::move(commit.status).In(table_.Describe()));
  if (!loaded_) return {};

  // A catalog that writes the metadata itself may have kept more than the change asked for.
  const Status swept = [&]() -> Status {
    const catalog::LoadedTable now = LH_TRY(catalog::LoadTable(table_));
    return iceberg::SweepOwnFiles(env, *Confine(now.store, {now.file.metadata.location()}), now.file);
  }();
  if (!swept) env.events.Warn(fmt::format("{}: old files stay for now: {}", table_.Describe(), swept.error().message));
  return {};
}

}  // namespace lakehand::inventory
