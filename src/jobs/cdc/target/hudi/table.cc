#include "jobs/cdc/target/hudi/table.h"

#include <arrow/api.h>
#include <fmt/ranges.h>

#include "avro/names.h"
#include "base/text.h"
#include "hudi/cleanup.h"
#include "jobs/cdc/target/hudi/day_partitions.h"
#include "jobs/cdc/target/hudi/publish.h"
#include "jobs/cdc/target/hudi/rounds/checks.h"
#include "jobs/cdc/target/hudi/rounds/row_format.h"
#include "jobs/cdc/target/hudi/rounds/stored_files.h"
#include "merge/evolution.h"
#include "storage/path.h"

namespace lakehand::cdc {
namespace {

Status CheckMatches(const hudi::TableConfig& config, const hudi::TableConfig& wanted) {
  const auto compare = [](std::string_view what, const auto& stored, const auto& configured) -> Status {
    if (std::ranges::equal(stored, configured, EqualsIgnoringCase)) return {};
    return Fail(ErrorKind::kUsage, "the table's {} is [{}], but the pipeline's is [{}]", what, fmt::join(stored, ", "),
                fmt::join(configured, ", "))
        .WithHint("Make the pipeline match the table, or give it a new location.");
  };
  LH_TRY(compare("key", config.key_fields(), wanted.key_fields()));
  LH_TRY(compare("partitioning", config.partition_fields(), wanted.partition_fields()));
  if (config.ordering_field().empty()) return {};
  return compare("ordering column", std::array{config.ordering_field()}, std::array{wanted.ordering_field()});
}

Status CheckNoOtherWriter(const hudi::TableWriter& writer) {
  LH_TRY(writer.CheckCanWrite());
  const std::optional<hudi::Instant> pending = LH_TRY(writer.FindForeignPending());
  if (!pending) return {};
  return Fail(ErrorKind::kConflict, "{} has a pending {} at {}, by another writer", writer.location(), pending->action,
              pending->time)
      .WithHint(
          fmt::format("Wait for that writer. If it is dead, run `cdc ingest` with --roll-back {}.", pending->time));
}

// If silver is merely busy, that is no concern of an ingest.
Status RollBackInSilver(const Context& context, const InstantTime& instant) {
  const auto silver =
      LH_TRY(hudi::TableWriter::Open(context.env(), context.store, LocationOf(context.pipeline, Tier::kSilver)));
  if (silver->table() == nullptr || silver->table()->timeline().Find(instant) == nullptr || context.job.dry_run)
    return {};
  LH_TRY(silver->Recover());
  return silver->RollBackForeign(instant);
}

std::vector<InstantTime> PendingInstantsOf(const hudi::Table& table) {
  std::vector<InstantTime> times;
  for (const hudi::Instant& instant : table.timeline().pending()) times.push_back(instant.time);
  return times;
}

std::string VersionOfHudiTable(const hudi::LeaseRecord& lease, const hudi::Timeline& timeline) {
  if (lease.state.empty()) return "";
  return fmt::format("{} {} {} {}", lease.state, lease.instant, timeline.last_commit(), timeline.newest());
}

Days DaysIn(const hudi::FileView& view) {
  Days days;
  for (const auto& [date, files] : FilesByDay(view)) {
    StoredDay day{.files = std::ssize(files), .instant = files.front().instant};
    for (const hudi::BaseFile& file : files) {
      day.size_bytes += file.size_bytes;
      if (file.instant != day.instant) day.instant = InstantTime();
    }
    days.emplace(date, std::move(day));
  }
  return days;
}

}  // namespace

hudi::TableConfig NewHudiConfig(const Pipeline& pipeline, Tier tier, const KeyFormat& key) {
  const bool partitioned = tier == Tier::kSilver || pipeline.bronze.by_event_day;
  return hudi::TableConfig::For({.name = avro::AllowedName(pipeline.name),
                                 .key = key,
                                 .partition_fields = partitioned ? kDayColumns : std::vector<std::string>(),
                                 .ordering_field = pipeline.source.order_by.front(),
                                 .global_key = tier == Tier::kBronze});
}

Result<std::unique_ptr<TargetTable>> HudiTable::OpenForReading(const Context& context, Tier tier) {
  auto writer = LH_TRY(hudi::TableWriter::Open(context.env(), context.store, LocationOf(context.pipeline, tier)));
  return std::make_unique<HudiTable>(context, tier, std::move(writer));
}

Result<std::unique_ptr<TargetTable>> HudiTable::OpenForWriting(const Context& context, Tier tier,
                                                               const OpenOptions& options) {
  if (options.roll_back && tier == Tier::kBronze && context.pipeline.silver)
    LH_TRY(RollBackInSilver(context, *options.roll_back));
  const std::string& location = LocationOf(context.pipeline, tier);
  auto writer = LH_TRY(hudi::TableWriter::Open(context.env(), context.store, location));
  if (const hudi::Table* table = writer->table()) {
    LH_TRY(table->config().CheckWritable().In(location));
    LH_TRY(CheckMatches(table->config(), NewHudiConfig(context.pipeline, tier, {context.pipeline.source.key}))
               .In(location));
  }
  if (const std::optional<catalog::TableRef>& entry = EntryNameOf(context.pipeline, tier)) {
    LH_TRY(CheckEntry(*entry, location, NewHudiConfig(context.pipeline, tier, {context.pipeline.source.key})));
  }
  if (!context.job.dry_run) {
    LH_TRY(writer->Recover());
    if (options.roll_back) LH_TRY(writer->RollBackForeign(*options.roll_back));
  }
  if (!context.job.dry_run || !options.roll_back) LH_TRY(CheckNoOtherWriter(*writer));
  if (writer->table() != nullptr && writer->table()->config().has_metadata_table() && !options.allow_indexes) {
    return Fail(ErrorKind::kUnsupported, "{} has a metadata table, which lakehand does not keep up to date", location)
        .WithHint("Run `cdc adopt` with --drop-metadata-table, and set hoodie.metadata.enable=false in Spark jobs.");
  }
  return std::make_unique<HudiTable>(context, tier, std::move(writer));
}

TableView HudiTable::view() const {
  const hudi::Table* table = writer_->table();
  TableView known{.name = writer_->location(),
                  .format = "Hudi",
                  .exists = table != nullptr,
                  .has_day_columns = tier_ == Tier::kSilver || context_.pipeline.bronze.by_event_day,
                  .state_folder = {.path = hudi::StatePath(writer_->location(), "")}};
  if (table == nullptr) return known;
  known.last_commit = table->timeline().last_commit();
  known.pending = PendingInstantsOf(*table);
  if (const InstantTime& commit = writer_->state().commit; !commit.empty() && !table->timeline().IsCommitted(commit)) {
    known.state_fault =
        Fail(ErrorKind::kFailed, "commit {} of {} has been undone, so the ledger lists files whose rows are gone",
             commit, known.name)
            .WithHint("Say which files the table holds with `cdc adopt --applied-before TIME`.")
            .Permanent();
  } else {
    known.version = VersionOfHudiTable(writer_->lease(), table->timeline());
  }
  return known;
}

RowFormatSpec HudiTable::row_format() const {
  return HudiRowFormatSpec(tier_ == Tier::kBronze && context_.pipeline.bronze.by_event_day);
}

Result<SchemaPtr> HudiTable::ReadSchema() {
  const hudi::Table* table = writer_->table();
  if (table == nullptr) return nullptr;
  SchemaPtr schema = LH_TRY(table->ReadSchema());
  if (!schema) return nullptr;
  LH_TRY(CheckColumnsStorable(schema).In(table->location()));
  for (const std::string& name : table->config().partition_fields()) {
    const auto field = schema->GetFieldByName(name);
    if (field && (field->type()->id() == arrow::Type::INT32 || field->type()->id() == arrow::Type::STRING)) continue;
    return Fail(ErrorKind::kUnsupported, "{}: the partition column '{}' must be stored as int or string",
                table->location(), name);
  }
  return schema;
}

bool HudiTable::NeedsRewriting(const SchemaPtr& stored, const SchemaPtr& next) const {
  return merge::NeedsRewriting(stored, next);
}

Status HudiTable::EnsureListed() {
  if (files_) return {};
  hudi::FileView listed;
  if (writer_->table() != nullptr) listed = LH_TRY(writer_->table()->ListFiles());
  files_ = std::move(listed);
  return {};
}

Result<LiveFiles> HudiTable::ListFiles(std::optional<Date> day) {
  LH_TRY(EnsureListed());
  if (is_pinned_) {
    // A cleaner that honours no pin, such as Spark's, may have run between our listings of the timeline and the files.
    const hudi::Table now = LH_TRY(hudi::Table::Open(context_.store, writer_->location()));
    const Status whole = now.CheckHistoryReaches(*files_, writer_->table()->timeline().last_commit());
    if (whole.Is(ErrorKind::kFailed)) return whole.error().As(ErrorKind::kConflict).WithHint("Run the command again.");
    LH_TRY(whole);
  }
  if (!day) return HudiLiveFiles(writer_->location(), files_->Live());
  auto by_day = FilesByDay(*files_);
  return HudiLiveFiles(writer_->location(), by_day[*day]);
}

Result<Days> HudiTable::ListDays() {
  files_.reset();
  LH_TRY(EnsureListed());
  return DaysIn(*files_);
}

Result<std::unique_ptr<jobs::WorkerPool>> HudiTable::StartWorkers() {
  const Pipeline& pipeline = context_.pipeline;
  const auto claim_staging = [&]() -> Result<std::string> {
    LH_TRY(writer_->Lock());
    return JoinPath(hudi::StagingFolder(writer_->location()), context_.env().ids.Uuid());
  };
  return context_.job.executor.StartWorkers(
      context_.env(), {.source = context_.store,
                       .target = writer_->store(),
                       .source_folders = {pipeline.source_location, pipeline.bronze.location, writer_->location()},
                       .target_folders = {writer_->location()},
                       .claim_staging = claim_staging});
}

Status HudiTable::Pin() {
  is_pinned_ = true;
  if (context_.job.dry_run) return {};
  const std::string& location = LocationOf(context_.pipeline, tier_);
  pin_ = LH_TRY(hudi::Pin::Take(context_.env(), context_.store, location, view().last_commit));
  writer_ = LH_TRY(hudi::TableWriter::Open(context_.env(), context_.store, location));
  files_.reset();
  return {};
}

Status HudiTable::RestoreSettings(const KeyFormat& key) {
  const hudi::TableConfig whole =
      writer_->table()->config().CompletedFrom(NewHudiConfig(context_.pipeline, tier_, key));
  if (whole == writer_->table()->config() || context_.job.dry_run) return {};
  context_.env().events.Warn(
      fmt::format("{}: put back the options for Spark that hoodie.properties had lost", writer_->location()));
  return writer_->SaveConfig(whole);
}

Result<std::string> ReadHudiBronzeVersion(const Env& env, ObjectStore& store, const Pipeline& pipeline) {
  const Bronze& bronze = pipeline.bronze;
  std::shared_ptr<ObjectStore> of_catalog;
  if (bronze.table) of_catalog = LH_TRY(bronze.table->catalog->StoreOf(bronze.table->name));
  ObjectStore& files = of_catalog ? *of_catalog : store;
  const auto lease = LH_TRY(hudi::Lease::Read(env, files, bronze.location));
  // Every table version that we write has its timeline in this folder.
  const hudi::Timeline timeline = LH_TRY(hudi::Timeline::Load(files, JoinPath(bronze.location, ".hoodie")));
  return VersionOfHudiTable(lease->record(), timeline);
}

Result<SilverSurvey> SurveyHudiSilver(const Context& context) {
  const auto table = hudi::Table::Open(context.store, LocationOf(context.pipeline, Tier::kSilver));
  if (table.Is(ErrorKind::kNotFound)) return SilverSurvey();
  if (!table) return table.error();
  const hudi::FileView view = LH_TRY(table->ListFiles());
  return SilverSurvey{DaysIn(view), PendingInstantsOf(*table)};
}

}  // namespace lakehand::cdc
