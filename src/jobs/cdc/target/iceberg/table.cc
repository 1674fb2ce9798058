#include "jobs/cdc/target/iceberg/table.h"

#include "jobs/cdc/target/iceberg/commit.h"
#include "jobs/cdc/target/iceberg/conflicts.h"
#include "jobs/cdc/target/iceberg/rounds/partitions.h"
#include "jobs/cdc/target/iceberg/rounds/row_format.h"
#include "jobs/cdc/target/iceberg/rounds/stored_files.h"
#include "jobs/cdc/target/iceberg/schemas.h"
#include "jobs/cdc/target/iceberg/table_settings.h"
#include "jobs/cdc/target/iceberg/upkeep.h"
#include "jobs/cdc/target/iceberg/verify.h"

namespace lakehand::cdc {
namespace {

// Loading the table after a commit or its maintenance may bring in another run's commit, or a rollback. No version may
// stand for such a table, which is not the one that the state describes.
std::string VersionOfOpenedTable(const OpenedTable& table) {
  if (!table.loaded || table.state_fault || CurrentStateName(*table.metadata()) != table.state_name) return "";
  const std::string nearest = NearestStateName(*table.metadata(), table.metadata()->current_snapshot());
  return nearest.empty() || nearest == table.state_name ? table.loaded->entry.metadata_location : "";
}

}  // namespace

TableView IcebergTable::view() const {
  const iceberg::TableMetadata* metadata = table_.metadata();
  const int version =
      metadata != nullptr ? metadata->format_version() : FormatVersionOfNewTable(table_.context.pipeline, table_.tier);
  TableView known{.name = table_.ref.Describe(),
                  .format = "Iceberg",
                  .exists = metadata != nullptr,
                  .has_day_columns = table_.tier == Tier::kSilver,
                  .last_commit = table_.LastCommit(),
                  .keeps_defaults = version >= 3,
                  .state_folder = IcebergStateFolder(table_.location, iceberg::kPipelineStateFolder),
                  .state_fault = table_.state_fault,
                  .version = VersionOfOpenedTable(table_)};
  const iceberg::Snapshot* current = metadata != nullptr ? metadata->current_snapshot() : nullptr;
  if (current != nullptr) known.snapshot_id = current->id;
  return known;
}

RowFormatSpec IcebergTable::row_format() const {
  const Pipeline& pipeline = table_.context.pipeline;
  IcebergLayout layout;
  if (const iceberg::TableMetadata* metadata = table_.metadata()) {
    layout.spec_id = FindInt(metadata->json(), "default-spec-id").value_or(0);
    // A table with an unknown transform cannot be opened for writing.
    layout.terms = TermsOfDefaultSpec(*metadata).value_or(std::vector<PartitionTerm>());
    layout.requires_key = RequiresWholeKey(pipeline, metadata->schema());
  } else {
    layout.terms = TermsOfNewTable(pipeline, table_.tier);
  }
  return IcebergRowFormatSpec(pipeline, layout);
}

Result<SchemaPtr> IcebergTable::ReadSchema() {
  if (!table_.loaded) return nullptr;
  return ColumnsOfIcebergSchema(table_.metadata()->schema()).In(table_.ref.Describe());
}

bool IcebergTable::NeedsRewriting(const SchemaPtr& stored, const SchemaPtr& next) const {
  return NeedsNewFieldIds(stored, next);
}

Result<LiveFiles> IcebergTable::ListFiles(std::optional<Date> /*day*/) {
  if (!table_.loaded) return LiveFiles();
  const Context context{table_.context.job, *table_.store, table_.context.pipeline};
  while (true) {
    const iceberg::TableMetadata& listed = *table_.metadata();
    Result<LiveFiles> files = ListIcebergFiles(context, listed, listed.current_snapshot(), listed.schema());
    if (files) return files;
    const Error error = ConflictIfExpired(table_, listed.current_snapshot(), files.error());
    if (error.kind != ErrorKind::kConflict || !LH_TRY(CatchUp())) return error.In(table_.ref.Describe());
  }
}

Result<std::unique_ptr<jobs::WorkerPool>> IcebergTable::StartWorkers() {
  const Context& context = table_.context;
  const Pipeline& pipeline = context.pipeline;
  jobs::JobStorage storage{.source = context.store,
                           .target = *table_.store,
                           .source_folders = table_.Folders(),
                           .target_folders = table_.Folders()};
  storage.source_folders.insert(storage.source_folders.begin(), pipeline.source_location);
  if (table_.tier == Tier::kSilver) {
    storage.source_folders.push_back(pipeline.bronze.location);
  } else if (HasSilverTable(pipeline)) {
    storage.source_folders.push_back(pipeline.silver->location);
  }
  storage.claim_staging = [this, &env = context.env()]() -> Result<std::string> {
    if (table_.staging.empty()) {
      const std::string name = NewStatePrefix(env.ids, InstantTime::At(env.clock.Now()));
      table_.staging = JoinPath(JoinPath(table_.location, iceberg::kPipelineStagingFolder), name);
    }
    return JoinPath(table_.staging, env.ids.Uuid());
  };
  return context.job.executor.StartWorkers(context.env(), storage);
}

Result<Written> IcebergTable::Commit(const TableWrite& write, const StateBuilder& build_state) {
  return CommitToMain(table_, write, build_state);
}

Result<Cleaned> IcebergTable::FollowUp(bool must_clean) { return LookAfterTable(table_, {.must_clean = must_clean}); }

Status IcebergTable::Verify(VerifyResult& result) {
  VerifyIcebergState(table_, result);
  const Result<LiveFiles> stored = ListFiles(std::nullopt);
  if (!stored) return AddFindingOrFail(table_, stored.error(), result);
  const SchemaPtr columns = LH_TRY(ReadSchema());
  return VerifyIcebergFiles(table_, table_.ref.Describe(), *stored, columns, result);
}

Result<bool> IcebergTable::CatchUp() {
  constexpr int kMostLookups = 8;
  if (!table_.loaded || ++conflicts_ >= kMostLookups) return false;
  std::optional<catalog::LoadedTable> latest = LH_TRY(LoadLatest(table_).In(table_.ref.Describe()));
  if (!LH_TRY(DiffersOnlyInFiles(table_, latest->file))) return false;
  table_.loaded = std::move(latest);
  return true;
}

}  // namespace lakehand::cdc
