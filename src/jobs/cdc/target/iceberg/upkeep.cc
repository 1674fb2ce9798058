#include "jobs/cdc/target/iceberg/upkeep.h"

#include <set>
#include <utility>

#include "base/text.h"
#include "catalog/optimizers.h"
#include "jobs/cdc/target/iceberg/rounds/write.h"
#include "jobs/cdc/target/iceberg/state_cleaning.h"
#include "jobs/copy/marks.h"
#include "jobs/maintain/expiry_record.h"
#include "jobs/maintain/health_cache.h"
#include "jobs/maintain/maintain.h"
#include "jobs/maintain/other_entries.h"
#include "storage/real_path.h"

namespace lakehand::cdc {
namespace {

constexpr std::int64_t kCommitsBetweenUpkeeps = 10;

// UpkeepEvents puts the table's name before the warnings of the steps, which do not name it.
class UpkeepEvents final : public Events {
 public:
  UpkeepEvents(Events& run, std::string name) : run_(run), name_(std::move(name)) {}

  void Warn(std::string_view message) override { run_.Warn(fmt::format("{}: {}", name_, message)); }
  void Trace(std::string_view message) override { run_.Trace(message); }
  void BeginStep(std::string_view label, std::int64_t total, Unit unit) override { run_.BeginStep(label, total, unit); }
  void Advance(std::int64_t amount) override { run_.Advance(amount); }

 private:
  Events& run_;
  std::string name_;
};

maintain::Settings SettingsOfUpkeep(const OpenedTable& table) {
  using maintain::Step;
  const Pipeline& pipeline = table.context.pipeline;
  const iceberg::Snapshot* current = table.metadata()->current_snapshot();
  const bool has_deletes = current != nullptr && current->SummaryCount("total-delete-files").value_or(0) > 0;
  std::set<Step> steps{Step::kManifests, Step::kExpire};
  // A copy-on-write ingest fills small files itself.
  if (has_deletes || IsMergeOnReadTable(*table.metadata())) steps.insert(Step::kCompact);
  // In any other folder, such as that of a copy, a file that no snapshot names may be somebody's data.
  const std::string& own_folder = table.state.own_folder;
  if (!own_folder.empty() && IsSameFolder(own_folder, table.location)) steps.insert(Step::kOrphans);

  maintain::Settings settings;
  settings.only = std::move(steps);
  if (table.tier == Tier::kBronze) settings.keep_last = pipeline.iceberg_options.keep_snapshots;
  settings.keep_superseded = pipeline.keep_superseded;
  return settings;
}

// An Upkeep is one run's care of a table that exists.
class Upkeep {
 public:
  Upkeep(OpenedTable& table, const UpkeepRequest& request)
      : table_(table),
        request_(request),
        options_(table.context.pipeline.iceberg_options),
        events_(table.context.env().events, table.ref.Describe()),
        env_{table.context.env().clock, table.context.env().ids, events_, table.context.env().cancellation,
             table.context.env().limits},
        job_{env_, table.context.job.executor},
        maintained_{job_, table.ref, table.loaded.value(), SettingsOfUpkeep(table)},
        surroundings_(
            maintain::Surroundings::Options{.catalogs = options_.catalogs, .assume_owner = options_.assume_owner}) {}

  Result<Cleaned> Run() {
    const Status maintained = options_.maintains ? MaintainIfDue() : Status();
    const bool is_left_to_others = !options_.maintains || (!maintained && IsMaintainedByItsService());
    if (!maintained && !is_left_to_others) LH_TRY(ExcuseSteps(maintained.error()));
    if (permit_ || (is_left_to_others && IsRegularTurn() && !metadata().ForbidsDeletingFiles())) {
      if (const Status deleted = DeleteOwnFiles(); !deleted) LH_TRY(Excuse("old files stay", deleted.error()));
    }
    if (CurrentStateName(metadata()) == CurrentStateName(*table_.metadata())) {
      table_.loaded->entry = maintained_.loaded.entry;
      table_.loaded->file = maintained_.loaded.file;
    }
    return Cleaned{deleted_.files, deleted_.size_bytes, steps_.expire ? std::ssize(steps_.expire->snapshots) : 0};
  }

 private:
  [[nodiscard]] const iceberg::TableMetadata& metadata() const { return maintained_.metadata(); }

  [[nodiscard]] bool IsRegularTurn() const {
    return table_.has_committed && table_.state.commits % kCommitsBetweenUpkeeps == 0;
  }

  [[nodiscard]] Result<bool> IsDue(const iceberg::Expiry& expiry) const {
    if (IsRegularTurn()) return true;
    // Each snapshot of silver may hold a whole day that has been dropped.
    const bool is_urgent = request_.frees_days || table_.tier == Tier::kSilver;
    if (std::ssize(expiry.snapshots) >= (is_urgent ? 1 : kCommitsBetweenUpkeeps)) return true;
    if (!request_.must_clean) return false;

    // A run that dropped days may have stopped before it expired their snapshots, or before it deleted their files.
    std::set<std::int64_t> off_main = expiry.snapshots;
    for (const iceberg::Snapshot* kept : metadata().Ancestry(metadata().current_snapshot())) off_main.erase(kept->id);
    if (!off_main.empty()) return true;
    const std::vector<maintain::ExpiryRecord> unfinished =
        LH_TRY(maintain::ReadExpiryRecords(maintained_.store(), metadata()));
    return !unfinished.empty();
  }

  Status MaintainIfDue() {
    const iceberg::Expiry expiry =
        LH_TRY(iceberg::PlanExpiry(metadata(), maintain::RetentionOf(maintained_.settings), env_.clock.Now()));
    // The history is another engine's, and its owner must get the chance to keep it.
    if (table_.is_being_adopted && !expiry.snapshots.empty()) {
      events_.Warn(
          fmt::format("later runs will expire {} of its snapshots, by the table's retention. To keep its history, set "
                      "`keep-superseded` or `maintain: false`",
                      expiry.snapshots.size()));
      return {};
    }
    if (!LH_TRY(IsDue(expiry))) return {};
    // The guard and each step walk the same manifests.
    maintained_.loaded.store = maintain::MakeManifestCache(env_.limits, maintained_.loaded.store);
    maintain::Permit permit = LH_TRY(maintain::MaintainOneTable(maintained_, surroundings_, Counter(), steps_));
    permit_.emplace(std::move(permit));
    return {};
  }

  // Orphan removal may have deleted a metadata file that is due here too, so each path counts once.
  maintain::DeletionSink Counter() {
    return [this](maintain::Step /*step*/, std::span<const SizedPath> files) -> Status {
      for (const SizedPath& file : files) {
        if (counted_.Insert(file.path)) deleted_.AddFile(file.size_bytes);
      }
      return {};
    };
  }

  [[nodiscard]] bool IsMaintainedByItsService() const {
    catalog::Catalog& service = *table_.ref.catalog;
    const Result<catalog::DropEffect> effect = service.EffectOfDrop(maintained_.loaded.entry);
    if (effect && *effect == catalog::DropEffect::kDeletesFiles) return true;
    if (service.optimizers() == nullptr) return false;
    const auto enabled = service.optimizers()->FindEnabled(std::span(&table_.ref.name, 1));
    return enabled && !enabled->empty();
  }

  Status DeleteOwnFiles() {
    std::vector<iceberg::TableMetadata> others;
    if (permit_ && !permit_->other_entries.empty()) {
      const std::vector<maintain::OtherEntry> entries =
          LH_TRY(maintain::FindOtherEntries(maintained_, surroundings_, permit_->folders));
      for (const maintain::OtherEntry& other : entries) {
        if (other.file) others.push_back(other.file->metadata);
      }
    }
    if (permit_) LH_TRY(DeleteMetadataOffTheLog(*permit_));
    return DeleteUnusedState(table_, metadata(), others, deleted_);
  }

  // A file with a number that the log still has may be that of a commit which is under way.
  Status DeleteMetadataOffTheLog(const maintain::Permit& permit) {
    const std::vector<std::string> log = metadata().EarlierFiles();
    const std::optional<bool> asked =
        ParseBoolean(metadata().Properties()["write.metadata.delete-after-commit.enabled"]);
    if (log.empty() || !asked.value_or(false)) return {};
    const std::int64_t first_number = iceberg::MetadataFileNumber(log.front()).value_or(0);
    FileList files(env_);
    LH_TRY(permit.folder.other_metadata.ForEachPart([&](std::span<SizedPath> part) -> Status {
      for (const SizedPath& file : part) {
        if (iceberg::IsOwnFileName(BaseName(file.path), metadata()) &&
            iceberg::MetadataFileNumber(file.path).value_or(first_number) < first_number &&
            IsSameFolder(ParentOf(file.path), ParentOf(maintained_.loaded.file.path))) {
          LH_TRY(files.Add(file));
        }
      }
      return {};
    }));
    FileCount gone;
    return maintain::Deleter(maintained_, permit, Counter())
        .Delete(maintain::Step::kOrphans, files, permit.needed, gone);
  }

  // The hints of the steps name options that only `lakehand maintain` has.
  Status ExcuseSteps(const Error& cause) {
    const Error error = ConflictIfExpired(table_, metadata().current_snapshot(), cause);
    const bool may_pass =
        error.kind == ErrorKind::kConflict || error.kind == ErrorKind::kTransient || error.kind == ErrorKind::kUnknown;
    const std::string hint = fmt::format(
        "{}To leave the table's maintenance to others, set `maintain: false`.",
        may_pass ? "A later run tries again. "
                 : fmt::format("`lakehand maintain {} --dry-run` says more. ", ShellWord(table_.ref.Describe())));
    return Excuse("its maintenance is unfinished", error.WithHint(hint));
  }

  // Warns of the error, or returns it if the run must stop.
  Status Excuse(std::string_view outcome, const Error& error) {
    LH_TRY(env_.cancellation.Check());
    if (request_.must_clean && error.kind != ErrorKind::kDenied) return error.In(outcome).In(table_.ref.Describe());
    events_.Warn(fmt::format("{}: {}{}{}", outcome, error.message, error.hint.empty() ? "" : ". ", error.hint));
    return {};
  }

  OpenedTable& table_;
  const UpkeepRequest& request_;
  const IcebergOptions& options_;
  UpkeepEvents events_;
  Env env_;
  jobs::JobEnv job_;
  maintain::Table maintained_;
  maintain::Surroundings surroundings_;
  maintain::TableResult steps_;
  std::optional<maintain::Permit> permit_;  // There is one only after all steps have run.
  PathSet counted_;
  FileCount deleted_;
};

// A commit would end a copy's top-ups, and an expiry would remove the snapshots that mending a state needs.
bool MayHaveUpkeep(const OpenedTable& table) {
  return table.loaded && !table.context.job.dry_run && !copy::WasWrittenByCopy(table.loaded->file) &&
         (!table.state_fault || table.tier == Tier::kSilver);
}

}  // namespace

Result<Cleaned> LookAfterTable(OpenedTable& table, const UpkeepRequest& request) {
  const Env& env = table.context.env();
  if (!table.staging.empty() && !table.context.job.dry_run) {
    const Status deleted = DeleteFolder(*table.store, std::exchange(table.staging, ""));
    LH_TRY(env.cancellation.Check());
    if (!deleted)
      env.events.Warn(fmt::format("{}: staged files stay: {}", table.ref.Describe(), deleted.error().message));
  }
  Cleaned cleaned;
  if (MayHaveUpkeep(table)) cleaned = LH_TRY(Upkeep(table, request).Run());
  const iceberg::Snapshot* current = table.loaded ? table.metadata()->current_snapshot() : nullptr;
  if (current != nullptr) cleaned.stored_bytes = current->SummaryCount("total-files-size");
  return cleaned;
}

}  // namespace lakehand::cdc
