#include "jobs/cdc/target/iceberg/opened_table.h"

#include <set>
#include <utility>

#include "base/parallel.h"
#include "base/text.h"
#include "catalog/ownership.h"
#include "jobs/cdc/target/iceberg/table_settings.h"
#include "jobs/maintain/health_cache.h"
#include "jobs/refs/rollback.h"
#include "storage/confined_store.h"

namespace lakehand::cdc {
namespace {

// Returns nullopt if the name is free. It reads no metadata if the entry is still that of `known`.
Result<std::optional<catalog::LoadedTable>> LoadTableIfPresent(const catalog::TableRef& ref,
                                                               const std::optional<catalog::LoadedTable>& known) {
  std::optional<catalog::Entry> entry = LH_TRY(catalog::FindEntry(*ref.catalog, ref.name));
  if (!entry) return std::nullopt;
  if (known && !entry->metadata && entry->metadata_location == known->file.path) entry->metadata = known->file.metadata;
  return LH_TRY(catalog::LoadTable(*ref.catalog, *std::move(entry)));
}

// `later` is null if the name is free.
Status CheckIsOpenedTable(const OpenedTable& table, const catalog::LoadedTable* later) {
  if (later == nullptr) return table.loaded ? Status(ConflictDuringRun("it was dropped")) : Status();
  if (!table.loaded) return ConflictDuringRun("another writer created it");
  if (later->file.metadata.uuid() != table.metadata()->uuid()) return ConflictDuringRun("another table took its name");
  if (later->entry.mirror && !table.loaded->entry.mirror) return ConflictDuringRun("it became a mirror");
  return {};
}

// Returns the paths of the state's files, except for those that a listing shows. The folder grows with the snapshots,
// so it is listed only where that saves requests. A role may be allowed to read and not to list.
std::vector<std::string> UnseenStateFiles(const OpenedTable& table, const StateFolder& folder) {
  constexpr std::size_t kSnapshotsPerPage = 250;
  std::set<std::string> unseen;
  for (const std::string& name : table.state.files) unseen.insert(folder.PathOf(name));
  if (unseen.size() > 4 + (table.metadata()->snapshots().size() / kSnapshotsPerPage)) {
    const auto listing = table.store->List(folder.path, Depth::kAllFiles).value_or(std::vector<ObjectInfo>());
    for (const ObjectInfo& file : listing) unseen.erase(JoinPath(folder.path, file.path));
  }
  return {unseen.begin(), unseen.end()};
}

// Fails with kNotFound or kCorrupt if the state is lost. The record is kept even then, if it can be read.
Status ReadWholeState(OpenedTable& table) {
  const Env& env = table.context.env();
  const StateFolder folder = IcebergStateFolder(table.location, iceberg::kPipelineStateFolder);
  table.state = LH_TRY(ReadStateRecord(*table.store, folder, table.state_name));
  const std::vector<std::string> unseen = UnseenStateFiles(table, folder);
  return ParallelFor(env, unseen.size(), env.limits.requests, [&](std::size_t i) -> Status {
    LH_TRY(table.store->Stat(unseen[i]));
    return {};
  });
}

Error LostStateFault(const OpenedTable& table, const Error& cause) {
  return Fail(ErrorKind::kFailed, "{} has lost the state that says which change files it holds: {}",
              table.ref.Describe(), cause.message)
      .WithHint(fmt::format(
          "Put the file back, or say which files the table holds with `lakehand cdc adopt {0} --applied-before TIME`. "
          "Its remembered deletes are then lost. If the change files are all there, `lakehand cdc reload {0}` brings "
          "them back afterwards.",
          ShellWord(table.context.pipeline.name)))
      .Permanent();
}

Error MovedStateFault(const OpenedTable& table) {
  const std::string name = table.ref.Describe();
  const iceberg::Snapshot* current = table.metadata()->current_snapshot();
  std::string hint;
  if (!NearestStateName(*table.metadata(), current).empty()) {
    hint = fmt::format("`{}` takes the ledger to that snapshot, and the next ingest applies the later files again. ",
                       refs::RollbackCommandLine(name, current->id, std::nullopt));
  }
  hint += fmt::format(
      "`lakehand cdc reload {0}` makes the table again from its change files. Or say which files it holds with "
      "`lakehand cdc adopt {0} --applied-before TIME`.",
      ShellWord(table.context.pipeline.name));
  return Fail(
             ErrorKind::kFailed,
             "another engine has rolled {} back or replaced it, so the ledger does not say which change files it holds",
             name)
      .WithHint(std::move(hint))
      .Permanent();
}

// What the record says of the table itself stays true.
void ForgetStateContent(OpenedTable& table) {
  table.state = StateRecord{.commits = table.state.commits, .own_folder = table.state.own_folder};
}

// Silver's state only saves work, so its fault stops no run. But such a state must not make a day the base of another.
void ForgetSilverState(OpenedTable& table, const OpenOptions* writing, std::string_view why) {
  ForgetStateContent(table);
  const Error fault =
      Fail(ErrorKind::kFailed, "{}: its state cannot be used: {}", table.ref.Describe(), why)
          .WithHint("The next day that is written makes a new one. A past day needs all the change files then.");
  if (writing != nullptr) table.context.env().events.Warn(fmt::format("{}. {}", fault.message, fault.hint));
  table.state_fault = fault;
}

Status NoteLostState(OpenedTable& table, const OpenOptions* writing, const Error& cause) {
  // Another run deletes the states that its own has replaced.
  const std::optional<catalog::LoadedTable> latest = LH_TRY(LoadLatest(table));
  if (CurrentStateName(latest->file.metadata) != table.state_name) return ConflictDuringRun("another run committed");
  if (table.tier == Tier::kSilver) {
    ForgetSilverState(table, writing, cause.message);
  } else {
    ForgetStateContent(table);
    table.state_fault = LostStateFault(table, cause);
  }
  return {};
}

Status OpenStateOfTable(OpenedTable& table, const OpenOptions* writing) {
  table.state_name = CurrentStateName(*table.metadata());
  if (table.state_name.empty()) return {};
  const Status read = ReadWholeState(table);
  if (read.Is(ErrorKind::kNotFound) || read.Is(ErrorKind::kCorrupt)) return NoteLostState(table, writing, read.error());
  LH_TRY(read);

  const Standing standing = LH_TRY(StandingOfState(*table.store, table.loaded->file));
  if (standing == Standing::kHolds || (writing != nullptr && writing->reloads)) return {};
  if (table.tier == Tier::kSilver) {
    ForgetSilverState(table, writing, "another engine may have rolled the table back");
  } else if (standing == Standing::kMoved) {
    table.state_fault = MovedStateFault(table);
  } else {
    table.context.env().events.Warn(
        fmt::format("{}: the pipeline's last snapshot has expired, and no metadata file tells whether another engine "
                    "undid it. If one did, run `lakehand cdc reload {}`",
                    table.ref.Describe(), ShellWord(table.context.pipeline.name)));
  }
  return {};
}

Status FillOpenedTable(OpenedTable& table, const OpenOptions* writing) {
  if (writing != nullptr) LH_TRY(catalog::CheckWritable(table.ref));
  table.loaded = LH_TRY(LoadTableIfPresent(table.ref, std::nullopt));
  std::shared_ptr<ObjectStore> store;
  if (table.loaded) {
    table.location = table.metadata()->location();
    store = table.loaded->store;
  } else {
    table.location = LocationOf(table.context.pipeline, table.tier);
    store = LH_TRY(table.ref.catalog->StoreOf(table.ref.name));
  }
  if (writing != nullptr) store = maintain::MakeManifestCache(table.context.env().limits, std::move(store));
  table.store = Confine(std::move(store), table.Folders());
  if (!table.loaded) return {};
  if (writing != nullptr) LH_TRY(catalog::CheckNotMirror(table.ref, table.loaded->entry));
  LH_TRY(OpenStateOfTable(table, writing));
  return writing == nullptr ? Status() : CheckTableFitsPipeline(table);
}

// Writing rows takes long, so an attempt on the table as it was opened would often be wasted.
catalog::CommitResult CommitToLatestState(const OpenedTable& table, const catalog::EditBuilder& build) {
  Result<std::optional<catalog::LoadedTable>> latest = LoadLatest(table);
  if (!latest) return {catalog::CommitState::kRejected, latest.error()};
  const auto checked = [&](const catalog::LoadedTable* current) -> Result<std::optional<iceberg::MetadataEdit>> {
    LH_TRY(CheckIsOpenedTable(table, current));
    return build(current);
  };
  return catalog::CommitWithRetry(table.context.env(), table.ref, *std::move(latest), checked);
}

Status LoadCommittedTable(OpenedTable& table) {
  catalog::LoadedTable committed = LH_TRY(catalog::LoadTable(table.ref));
  if (table.loaded) LH_TRY(CheckIsOpenedTable(table, &committed));
  table.loaded = std::move(committed);
  return {};
}

}  // namespace

std::vector<std::string> OpenedTable::Folders() const {
  std::vector<std::string> folders =
      iceberg::FoldersInProperties(loaded ? metadata()->Properties() : PropertiesOfNewTable(context.pipeline, tier));
  if (!location.empty()) folders.insert(folders.begin(), location);
  return folders;
}

InstantTime OpenedTable::LastCommit() const {
  const iceberg::Snapshot* current = loaded ? metadata()->current_snapshot() : nullptr;
  if (current == nullptr || (state_name.empty() && current->SummaryCount("total-records") == 0)) return {};
  const std::optional<std::string> name = current->SummaryText(iceberg::kPipelineStateKey);
  return name ? InstantOfStateName(*name) : InstantTime::At(current->committed_at);
}

Result<OpenedTable> OpenIcebergTable(const Context& context, Tier tier, const OpenOptions* writing) {
  OpenedTable table{.context = context, .tier = tier, .ref = EntryNameOf(context.pipeline, tier).value()};
  table.is_being_adopted = writing != nullptr && writing->adopts;
  LH_TRY(FillOpenedTable(table, writing).In(table.ref.Describe()));
  return table;
}

Result<std::optional<catalog::LoadedTable>> LoadLatest(const OpenedTable& table) {
  std::optional<catalog::LoadedTable> latest = LH_TRY(LoadTableIfPresent(table.ref, table.loaded));
  LH_TRY(CheckIsOpenedTable(table, latest ? &*latest : nullptr));
  return latest;
}

Error ConflictDuringRun(std::string_view what) {
  return Fail(ErrorKind::kConflict, "{} during this run", what).WithHint("Run the same command again.");
}

Error ConflictIfExpired(const OpenedTable& table, const iceberg::Snapshot* snapshot, const Error& error) {
  if (error.kind != ErrorKind::kNotFound || snapshot == nullptr) return error;
  const Result<std::optional<catalog::LoadedTable>> latest = LoadLatest(table);
  if (!latest) return latest.error();
  if (latest->value().file.metadata.FindSnapshot(snapshot->id) != nullptr) return error;
  return ConflictDuringRun(fmt::format("snapshot {} expired", snapshot->id));
}

Status CheckOwnsTable(OpenedTable& table) {
  if (table.loaded && !table.is_known_owner) {
    const IcebergOptions& options = table.context.pipeline.iceberg_options;
    catalog::OwnerCheck check{.assume_owner = options.assume_owner};
    if (!check.assume_owner && !table.ref.catalog->traits().keeps_mirror_marks && options.catalogs) {
      std::vector<std::shared_ptr<catalog::Catalog>> catalogs = LH_TRY(options.catalogs());
      check.other_catalogs = [catalogs = std::move(catalogs)] { return catalogs; };
    }
    LH_TRY(catalog::CheckIsOwner(table.context.env(), table.ref, *table.loaded, check).In(table.ref.Describe()));
  }
  table.is_known_owner = true;
  return {};
}

catalog::CommitResult CommitEdit(OpenedTable& table, const catalog::EditBuilder& build) {
  if (Status owned = CheckOwnsTable(table); !owned) return {catalog::CommitState::kRejected, std::move(owned)};
  catalog::CommitResult commit = CommitToLatestState(table, build);
  // An expiry may have deleted the manifests of the snapshot that the attempt built on.
  if (commit.status.Is(ErrorKind::kNotFound)) commit = CommitToLatestState(table, build);
  if (commit.state == catalog::CommitState::kCommitted) {
    const Status loaded = LoadCommittedTable(table);
    if (loaded) return commit;
    // Any other failure would say that the table is as it was.
    commit.state = catalog::CommitState::kUnknown;
    commit.status =
        Fail(ErrorKind::kUnknown, "the commit was made, but reading the table again failed: {}", loaded.error().message)
            .WithHint("Nothing was deleted. Run the same command again to go on.");
  }
  return {commit.state, std::move(commit.status).In(table.ref.Describe())};
}

}  // namespace lakehand::cdc
