#include "jobs/cdc/target/iceberg/commit.h"

#include <algorithm>
#include <functional>
#include <span>
#include <utility>

#include "iceberg/scan/manifest_walk.h"
#include "iceberg/spec/partitioning.h"
#include "iceberg/write/carry_over.h"
#include "iceberg/write/new_snapshot.h"
#include "jobs/cdc/target/iceberg/conflicts.h"
#include "jobs/cdc/target/iceberg/schemas.h"
#include "jobs/cdc/target/iceberg/table_settings.h"
#include "storage/delete_files.h"

namespace lakehand::cdc {
namespace {

// Engines take a "replace" for a snapshot that changes no row, so none of ours is one.
const char* OperationOfMainCommit(const std::vector<iceberg::ManifestEntry>& added, bool removes_files) {
  const auto is_data = [](const iceberg::ManifestEntry& file) { return file.content == iceberg::FileContent::kData; };
  if (!removes_files && std::ranges::all_of(added, is_data)) return "append";
  return std::ranges::any_of(added, is_data) ? "overwrite" : "delete";
}

Status DeleteStateWithPrefix(const StateWriter& to) {
  const std::vector<ObjectInfo> entries = LH_TRY(to.store.List(to.folder.path, Depth::kChildren));
  for (const ObjectInfo& entry : entries) {
    if (entry.path.starts_with(to.prefix)) LH_TRY(DeleteFolder(to.store, JoinPath(to.folder.path, entry.path)));
  }
  return {};
}

// Returns the newest record that an earlier table has left in the folder of a new one, or nullopt.
Result<std::optional<StateRecord>> FindEarlierState(const OpenedTable& table) {
  const StateFolder folder = IcebergStateFolder(table.location, iceberg::kPipelineStateFolder);
  Result<std::vector<ObjectInfo>> entries = table.store->List(folder.path, Depth::kChildren);
  if (entries.Is(ErrorKind::kDenied) || entries.Is(ErrorKind::kNotFound)) return std::nullopt;
  if (!entries) return entries.error();
  std::ranges::sort(*entries, std::greater(), &ObjectInfo::path);
  for (const ObjectInfo& entry : *entries) {
    const std::string name = entry.path.substr(0, entry.path.find('/'));
    if (!name.ends_with(".json")) continue;
    const Result<StateRecord> record = ReadStateRecord(*table.store, folder, name);
    if (record) return std::optional(*record);
    if (!record.Is(ErrorKind::kNotFound)) return record.error();
  }
  return std::nullopt;
}

// A table that has moved to another entry still has its files there, and a new one would apply every change file again.
Status CheckHoldsNoEarlierTable(const OpenedTable& table) {
  if (table.location.empty()) return {};
  const std::optional<StateRecord> earlier = LH_TRY(FindEarlierState(table));
  if (!earlier) return {};
  LH_TRY(LoadLatest(table));  // Another run of the pipeline may just have made the table.
  if (earlier->commits == 1) {
    table.context.env().events.Warn(
        fmt::format("{}: it is made anew in {}, which has the state of an earlier first run. That does no harm if the "
                    "run failed. If its table was moved or unregistered, name that one as `{}.table` instead",
                    table.ref.Describe(), table.location, NameOf(table.tier)));
    return {};
  }
  return Fail(ErrorKind::kFailed, "it does not exist, but {} has the state of a pipeline's table with {} commits",
              table.location, earlier->commits)
      .WithHint(fmt::format("If that table was moved, name it as `{0}.table`. If it was unregistered, `lakehand "
                            "register` it again. To start anew, delete the folder, or set another `{0}.location`.",
                            NameOf(table.tier)))
      .Permanent();
}

// Files that begin with an underscore, as this run's staging folder does, do not count, since orphan removal spares
// them. A folder that may not be listed counts as used.
Result<bool> IsUnusedTableFolder(ObjectStore& store, const std::string& location) {
  bool is_unused = true;
  const Status listed = store.ListEach(location, [&](std::span<ObjectInfo> files) -> Status {
    for (const ObjectInfo& file : files) is_unused = is_unused && file.path.starts_with('_');
    if (is_unused) return {};
    return Fail(ErrorKind::kFailed, "enough has been seen");
  });
  if (!is_unused || listed.Is(ErrorKind::kDenied)) return false;
  LH_TRY(listed);
  return true;
}

// A MainCommit is one call of CommitToMain.
class MainCommit {
 public:
  MainCommit(OpenedTable& table, const TableWrite& write, const CommitRules& rules)
      : table_(table), context_(table.context), env_(table.context.env()), write_(write), rules_(rules) {}

  Result<Written> Run(const StateBuilder& build_state) {
    if (!table_.loaded && !writes_rows()) {
      env_.events.Warn(fmt::format("{}: a table needs a column, so nothing is recorded until a change file has rows",
                                   table_.ref.Describe()));
      return Written();
    }
    LH_TRY(PlanNextTable().In(table_.ref.Describe()));
    const bool fills_day_columns = table_.tier == Tier::kSilver && write_.operation == Operation::kReplaceDay;
    if (context_.job.dry_run) {
      return Written{.files = writes_rows() ? CountIcebergFiles(context_, *next_, write_, fills_day_columns) : 0};
    }
    LH_TRY(CheckOwnsTable(table_));
    record_.own_folder = table_.state.own_folder;
    if (!table_.loaded && LH_TRY(IsUnusedTableFolder(*table_.store, table_.location)))
      record_.own_folder = table_.location;
    if (writes_rows()) written_ = LH_TRY(WriteIcebergRows(context_, *next_, write_, fills_day_columns));
    LH_TRY(CommitWithState(build_state));

    Written result = CountWrittenFiles(written_);
    result.instant = record_.instant;
    result.snapshot_id = snapshot_->snapshot().id;
    table_.state_name = state_name_;
    table_.state = std::move(record_);
    table_.state_fault.reset();
    table_.has_committed = true;
    table_.next_instant = InstantTime();
    return result;
  }

 private:
  [[nodiscard]] bool writes_rows() const {
    return write_.operation != Operation::kStateOnly && write_.operation != Operation::kDropDays;
  }

  Status PlanNextTable() {
    if (!table_.loaded) {
      LH_TRY(CheckHoldsNoEarlierTable(table_));
      next_ = LH_TRY(PlanNewTable(table_, write_));
      return {};
    }
    const iceberg::TableMetadata& base = *table_.metadata();
    next_ = base;
    if (!writes_rows()) return {};
    iceberg::Schema schema = LH_TRY(NextIcebergSchema(base, write_.schema, write_.defaults));
    changes_schema_ = schema.fields != base.schema().fields;
    if (!changes_schema_) return {};
    iceberg::MetadataEdit edit = iceberg::MetadataEdit::ForPreview(base);
    LH_TRY(edit.SetSchema(std::move(schema)));
    next_ = LH_TRY(edit.Preview());
    return {};
  }

  Status CommitWithState(const StateBuilder& build_state) {
    if (table_.next_instant.empty()) {
      const InstantTime newest = std::max({NewestStateInstant(*next_), table_.LastCommit(), write_.after});
      table_.next_instant = InstantTime::Next(env_.clock.Now(), newest);
    }
    const StateWriter to{*table_.store, IcebergStateFolder(table_.location, iceberg::kPipelineStateFolder),
                         table_.next_instant, NewStatePrefix(env_.ids, table_.next_instant)};
    catalog::CommitResult commit{catalog::CommitState::kRejected, WriteState(to, build_state)};
    if (commit.status) commit = CommitEdit(table_, [&](const catalog::LoadedTable* latest) { return EditFor(latest); });
    if (commit.state == catalog::CommitState::kRejected) {
      DeleteRejectedWrite(env_, written_, to);
    } else {
      snapshot_->KeepFiles();
    }
    return commit.status;
  }

  Status WriteState(const StateWriter& to, const StateBuilder& build_state) {
    NextState next = LH_TRY(build_state(to));
    record_.version = next.version;
    record_.instant = to.instant;
    record_.commits = table_.state.commits + 1;
    record_.source_location = context_.pipeline.source_location;
    record_.days = table_.state.days;
    record_.files = std::move(next.files);
    record_.content = std::move(next.content);
    if (rules_.amend) rules_.amend(written_, record_);
    state_name_ = LH_TRY(WriteStateRecord(to, record_));
    return {};
  }

  [[nodiscard]] Result<std::vector<iceberg::ManifestEntry>> FilesToRemove(const iceberg::TableMetadata& current) const {
    const bool removes_all = write_.operation == Operation::kReplaceAll;
    const bool removes_days = write_.operation == Operation::kReplaceDay || write_.operation == Operation::kDropDays;
    if (!removes_all && !(removes_days && rules_.removes)) return written_.removed;
    const iceberg::Partitioning partitioning = LH_TRY(iceberg::Partitioning::Of(current));
    const auto manifests = LH_TRY(iceberg::ListCurrentManifests(env_, *table_.store, current));
    return iceberg::ReadLiveEntries(
        env_, *table_.store, manifests, {.partitioning = &partitioning},
        [&](const iceberg::ManifestEntry& file) { return removes_all || rules_.removes(file); });
  }

  Result<std::optional<iceberg::MetadataEdit>> EditFor(const catalog::LoadedTable* latest) {
    snapshot_.reset();  // Another attempt begins only after a rejection.
    if (latest != nullptr) LH_TRY(CheckWriteStillHolds(table_, write_, written_, changes_schema_, latest->file));
    iceberg::MetadataEdit edit(latest != nullptr ? latest->file : iceberg::MetadataFile{"", *next_}, env_.clock.Now());
    if (changes_schema_) LH_TRY(edit.SetSchema(next_->schema()));
    const iceberg::TableMetadata current = LH_TRY(edit.Preview());
    const std::vector<iceberg::ManifestEntry> removed = LH_TRY(FilesToRemove(current));
    iceberg::FileChanges changes{.operation = OperationOfMainCommit(written_.added, !removed.empty()),
                                 .added = written_.added,
                                 .removed = removed,
                                 .summary = write_.notes};
    changes.summary[iceberg::kPipelineStateKey] = state_name_;
    snapshot_ = LH_TRY(iceberg::NewSnapshot::WithChanges(env_, *table_.store, current, changes));
    LH_TRY(snapshot_->AddTo(edit));
    SetCurrentState(edit, state_name_, snapshot_->snapshot());
    return edit;
  }

  OpenedTable& table_;
  const Context& context_;
  const Env& env_;
  const TableWrite& write_;
  const CommitRules& rules_;
  std::optional<iceberg::TableMetadata> next_;  // This is the table that the rows are written for.
  bool changes_schema_ = false;                 // This is false for a new table.
  WrittenFiles written_;
  StateRecord record_;
  std::string state_name_;
  std::optional<iceberg::NewSnapshot> snapshot_;  // This is that of the latest attempt.
};

}  // namespace

Result<Written> CommitToMain(OpenedTable& table, const TableWrite& write, const StateBuilder& build_state,
                             const CommitRules& rules) {
  return MainCommit(table, write, rules).Run(build_state);
}

Written CountWrittenFiles(const WrittenFiles& written) {
  Written counts;
  for (const iceberg::ManifestEntry& file : written.added) {
    ++counts.files;
    counts.size_bytes += file.size_bytes;
    if (file.content == iceberg::FileContent::kData) counts.rows += file.rows;
  }
  return counts;
}

void DeleteRejectedWrite(const Env& env, const WrittenFiles& written, const StateWriter& to) {
  std::vector<std::string> paths;
  for (const iceberg::ManifestEntry& file : written.added) paths.push_back(file.path);
  const Cancellation never;  // A run that is interrupted still clears up.
  const Status rows = DeleteFiles({env.clock, env.ids, env.events, never, env.limits}, to.store, paths);
  if (!rows) env.events.Warn(fmt::format("unused files stay, as orphans: {}", rows.error().message));
  const Status state = DeleteStateWithPrefix(to);
  if (!state) env.events.Warn(fmt::format("an unused state stays until a later run: {}", state.error().message));
}

}  // namespace lakehand::cdc
