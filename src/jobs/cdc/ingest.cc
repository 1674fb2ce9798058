#include "jobs/cdc/ingest.h"

#include <utility>

#include <arrow/api.h>

#include "base/text.h"
#include "jobs/cdc/captured_files.h"
#include "jobs/cdc/day_columns.h"
#include "jobs/cdc/ingest_files.h"
#include "jobs/cdc/key_index.h"
#include "jobs/cdc/ledger_files.h"
#include "jobs/cdc/retyping.h"
#include "jobs/cdc/rounds/column_defaults.h"
#include "jobs/cdc/short_ledger.h"
#include "jobs/cdc/target/target.h"
#include "jobs/cdc/warnings.h"
#include "rows/hive_type.h"
#include "storage/path.h"

namespace lakehand::cdc {
namespace {

bool IsBadInput(const Result<Merged>& merged) {
  return merged.Is(ErrorKind::kCorrupt) || merged.Is(ErrorKind::kUnsupported);
}

changes::Observations ObservationsOfMerge(const Merged& merged) {
  changes::Observations seen{.caveats = merged.caveats};
  for (const InputSummary& input : merged.inputs) seen.Add(input.seen);
  return seen;
}

// An Ingestion is one run of `cdc ingest` on one table. It finds the waiting files, merges them, merges again from an
// earlier point if they hold a truncate or a full load, and commits. Nothing is written before Commit or
// SaveLedgerAlone.
class Ingestion {
 public:
  Ingestion(const Context& context, const IngestOptions& options, TargetTable& bronze)
      : context_(context), pipeline_(context.pipeline), options_(options), bronze_(bronze), view_(bronze.view()) {}

  Result<IngestResult> Run() {
    LH_TRY(Open());
    LH_TRY(WarnOfFiles(context_, options_, pending_, ledger_, files_->new_entries()));
    if (!files_->new_entries().empty() || (options_.reload && view_.exists)) {
      LH_TRY(Apply());
    } else if (!pending_.updated_entries.empty() || gives_up_files_) {
      LH_TRY(SaveLedgerAlone());
    } else if (!view_.exists && pending_.unfinished.empty()) {
      context_.env().events.Warn(fmt::format("there are no change files under {}", pipeline_.source_location));
    }
    if (result_.reloaded) result_.files = files_->entries_read_again();
    result_.files.insert(result_.files.end(), files_->new_entries().begin(), files_->new_entries().end());
    workers_.reset();  // A cluster's workers empty their staging folder as they end, which spares the cleaner that.
    result_.cleaned = LH_TRY(bronze_.FollowUp(/*must_clean=*/false));
    result_.table_version = bronze_.view().version;
    return std::move(result_);
  }

  // Reads the first waiting files as Run would, and writes nothing.
  Status Check() {
    constexpr std::int64_t kMostBytes = 256 << 20;
    only_checks_ = true;
    LH_TRY(Open());
    if (files_->new_entries().empty()) return {};
    files_->KeepFirst(kMostBytes);
    LH_TRY(OpenTable());
    LH_TRY(MergeNewFiles());
    return {};
  }

 private:
  Status LoadState() {
    if (view_.state_fault) return *view_.state_fault;
    if (NeedsAdopting(bronze_)) {
      return Fail(ErrorKind::kUnsupported, "{} was written by another engine, and has no ledger of applied files",
                  view_.name)
          .WithHint(fmt::format("Take it over with `lakehand cdc adopt {} --applied-before TIME`.",
                                ShellWord(pipeline_.name)));
    }
    state_ = LH_TRY(ReadBronzeState(pipeline_, bronze_));
    if (view_.exists && !state_.adopted) LH_TRY(bronze_.RestoreSettings(state_.key));
    if (pipeline_.captured) has_new_load_ = LH_TRY(StartFromNewLoad(pipeline_, view_, options_, state_));
    return {};
  }

  Status Open() {
    LH_TRY(LoadState());
    LedgerAndFiles found = LH_TRY(OpenLedger(context_, options_, view_.state_folder, state_));
    ledger_ = std::move(found.ledger);
    pending_ = std::move(found.pending);
    if (pipeline_.captured && !ledger_.is_short())
      gives_up_files_ = LH_TRY(CheckNoCapturedFileIsLost(context_, view_, options_, pending_, ledger_, state_));
    for (const auto& [index, entry] : pending_.updated_entries) ledger_.Replace(index, entry);
    if (pending_.reload && pipeline_.on_reload != OnReload::kReplace && !options_.reload) {
      return Fail(ErrorKind::kUnsupported, "{} has new content, so DMS has reloaded the table",
                  JoinPath(pipeline_.source_location, *pending_.reload))
          .WithHint("Nothing was changed. Set `source.on-reload: replace` to make the new load the table.");
    }
    files_.emplace(context_, pending_, state_, ledger_);
    return files_->TakeWaiting(options_);
  }

  // A restart depends on all the applied files, and may read them again.
  Status LoadWholeLedger() {
    ledger_ = LH_TRY(NotFoundAsConflict(Ledger::Load(context_.store, view_.state_folder, state_.ledger)));
    files_->FindApplied(state_);
    const auto listing = LH_TRY(context_.store.List(pipeline_.source_location, Depth::kAllFiles));
    // The waiting files stay at the end, so that they count as they were first listed.
    pending_.listing.insert(pending_.listing.begin(), listing.begin(), listing.end());
    return {};
  }

  void Warn(std::string_view text) const { context_.env().events.Warn(fmt::format("{}: {}", pipeline_.name, text)); }

  Status OpenTable() {
    base_.stored = LH_TRY(bronze_.ListFiles(std::nullopt));
    stored_ = LH_TRY(bronze_.ReadSchema());
    if (!options_.reload && !pending_.reload && !has_new_load_) LH_TRY(CheckHashing(pipeline_, state_, stored_));
    stored_data_ = view_.has_day_columns ? WithoutDayColumns(stored_) : stored_;
    base_.schema = stored_data_;
    base_.state_folder = view_.state_folder;
    base_.deletes = state_.deletes;
    base_.forget_deletes_before_ms = ForgetDeletesBeforeMs(context_);
    if (has_new_load_) {
      // The load has every column, in its present type.
      result_.reloaded = true;
      stored_data_ = nullptr;
      StartFromNoRows(nullptr);
    }
    LH_TRY(LoadKeyRanges(context_, state_.key, base_));
    std::int64_t size_bytes = base_.stored.size_bytes();
    for (const ObjectInfo& file : options_.reload ? pending_.listing : pending_.waiting) size_bytes += file.size_bytes;
    LH_TRY(context_.MakeRoomFor(size_bytes));
    workers_ = LH_TRY(bronze_.StartWorkers());
    return {};
  }

  void StartFromNoRows(const SchemaPtr& schema) {
    base_.schema = schema;
    base_.stored = LiveFiles();
    base_.deletes.clear();
  }

  [[nodiscard]] Rules RulesNow() const {
    Rules rules = RulesOf(pipeline_, state_, ledger_, stored_data_);
    if (result_.reloaded) rules.source.sent_times_until_us = 0;
    // Where nothing else tells, a file of a later run comes after a truncate or a load.
    if (!result_.reloaded && !result_.truncated) rules.source.since.places.clear();
    return rules;
  }

  // Bad files are not skipped when the table is made again, since that would lose rows that it had.
  Result<Merged> Merge() {
    const bool has_silver_table = HasSilverTable(pipeline_);
    const ReadPlan plan{.rules = RulesNow(),
                        .format = bronze_.row_format(),
                        .reserves_day_columns = view_.has_day_columns || has_silver_table,
                        .skip_bad_files = pipeline_.skip_bad_files && !result_.reloaded && !result_.truncated,
                        .only_checks = only_checks_,
                        .keeps_defaults = view_.keeps_defaults};
    const std::vector<MergeInput> inputs = files_->Inputs();
    const auto attempt = [&] {
      return result_.truncated ? MergeChanges(context_.env(), *workers_, plan, inputs, base_)
                               : MergeRetyping(context_, *workers_, plan, inputs, base_);
    };
    Result<Merged> merged = attempt();
    while (merged.Is(ErrorKind::kConflict) && LH_TRY(CatchUp())) merged = attempt();
    if (IsBadInput(merged)) return WithRecoveryHint(merged.error());
    if (merged) LH_TRY(files_->CheckUnchanged(merged->inputs));
    return merged;
  }

  // Moves the base to the table's latest files after a conflict. Returns false if that will not help.
  Result<bool> CatchUp() {
    if (replaces() || !LH_TRY(bronze_.CatchUp())) return false;
    base_.stored = LH_TRY(bronze_.ListFiles(std::nullopt));
    LH_TRY(LoadKeyRanges(context_, state_.key, base_));
    return true;
  }

  // Adds what the user can do about a bad file. Skipping is not offered where a setting can mend a sound file.
  [[nodiscard]] Error WithRecoveryHint(const Error& error) const {
    std::string hint = error.hint + (error.hint.empty() ? "" : " ") + "Nothing was changed.";
    const auto is_named = [&](const LedgerEntry& entry) {
      return error.message.contains(JoinPath(pipeline_.source_location, entry.path) + ":");
    };
    const auto file = std::ranges::find_if(files_->new_entries(), is_named);
    const bool is_sound = error.kind == ErrorKind::kUnsupported && error.hint.contains("source.");
    if (file != files_->new_entries().end() && pipeline_.source.format == changes::Format::kPostgres && !is_sound) {
      hint += fmt::format(" Correct any such row in the database, and run `lakehand cdc reload {}`.",
                          ShellWord(pipeline_.name));
    } else if (file != files_->new_entries().end() && !is_sound && !pending_.reload) {
      hint +=
          " If the file is wrong, mend it. As a last resort, `--skip-file` leaves it out, and all its other rows are "
          "lost.";
    }
    return error.WithHint(hint);
  }

  // Merges the waiting files. Returns nullopt if they are to stay waiting, because a full load is not yet whole.
  Result<std::optional<Merged>> MergeNewFiles() {
    if (pending_.reload) {
      state_.reloaded_at_us = pending_.reloaded_at.time_since_epoch().count();
      state_.load = {};
      state_.truncates.clear();
      return MergeAsReload();
    }
    Result<Merged> merged = Merge();
    if (!merged && !IsBadInput(merged)) return merged.error();
    // A reload may be the very reason why a file does not fit the table.
    const bool has_seen_all =
        merged && std::ranges::all_of(merged->inputs, &std::string::empty, &InputSummary::problem);
    std::vector<InputSummary> events;
    if (!has_seen_all) events = LH_TRY(FindEventsInFiles());
    const Restart restart = LH_TRY(PlanRestartBy(has_seen_all ? merged->inputs : events));
    if (restart.waits) return std::nullopt;
    if (restart.load) {
      AdvanceTo(restart);
      LH_TRY(RequireNoneGone(files_->ReadAgain(state_.since())));
      return MergeAsReload();
    }
    if (!merged) return merged.error();
    LH_TRY(files_->RecordSummaries(merged->inputs));
    if (restart.truncates.empty()) return *std::move(merged);
    // The ledger keeps what came before the truncate, so that earlier days can be rebuilt.
    AdvanceTo(restart);
    LH_TRY(RequireNoneGone(files_->ReadAgain(state_.since())));
    result_.truncated = true;
    StartFromNoRows(merged->schema);
    return LH_TRY(Merge());
  }

  // Merges every file since the last full load, for `cdc reload`.
  Result<std::optional<Merged>> MergeAllFiles() {
    std::vector<const LedgerEntry*> gone = files_->ReadAgain(state_.since());
    result_.reloaded = true;
    files_->ForgetOthers();
    const Restart restart = LH_TRY(PlanRestartBy(LH_TRY(FindEventsInFiles())));
    AdvanceTo(restart);
    const std::vector<LedgerEntry*> files = files_->ToRead();
    // An entry without positions is older than a load if its file is older than the load's first one.
    const auto first = restart.saw_start_of_load
                           ? std::ranges::find(files, restart.load->places.front().path, &LedgerEntry::path)
                           : files.end();
    std::erase_if(gone, [&](const LedgerEntry* entry) {
      return EndsBefore(*entry, state_.since()) ||
             (!entry->has_positions() && first != files.end() && entry->modified_us < (*first)->modified_us);
    });
    if (options_.allow_missing) {
      for (const LedgerEntry* entry : gone)
        state_.reloaded_at_us = std::max(state_.reloaded_at_us, entry->last_event_us);
      return MergeAsReload();
    }
    if (!gone.empty()) return Gone(*gone.front());
    const auto is_load = [&](const LedgerEntry* entry) { return changes::IsLoadFile(pipeline_.source, entry->path); };
    if (state_.adopted && state_.last_reload().empty() && state_.since().empty() &&
        std::ranges::none_of(files, is_load)) {
      return Fail(ErrorKind::kUnsupported, "the table was adopted, and its source has no full load to start from")
          .WithHint(
              "Nothing was changed. Have the source load the table again. If the files are its whole history, add "
              "--allow-missing.");
    }
    return MergeAsReload();
  }

  // Merges the files of the ingest into an empty table.
  Result<std::optional<Merged>> MergeAsReload() {
    result_.reloaded = true;
    files_->ForgetOthers();
    state_.has_common_spellings = true;
    if (!state_.since().empty()) {
      state_.load = state_.since();
      state_.truncates.clear();
      state_.reloaded_at_us = std::max(state_.reloaded_at_us, state_.load.time_us);
    }
    StartFromNoRows(SchemaForReload(stored_data_, pipeline_.source, state_.hashed));
    Merged merged = LH_TRY(Merge());
    LH_TRY(files_->RecordSummaries(merged.inputs));
    return merged;
  }

  Result<std::vector<InputSummary>> FindEventsInFiles() {
    const std::vector<MergeInput> inputs = files_->Inputs();
    if (pipeline_.source.format == changes::Format::kPlain) return std::vector<InputSummary>(inputs.size());
    return FindEvents(context_.env(), *workers_, RulesNow(), inputs);
  }

  Result<Restart> PlanRestartBy(std::span<const InputSummary> summaries) {
    const changes::Observations seen = files_->NotePositions(summaries);
    if (ledger_.is_short() && MayRestart(seen)) LH_TRY(LoadWholeLedger());
    const std::vector<LedgerEntry*> arriving = files_->ToRead();
    const auto applied = options_.reload ? std::span<const LedgerEntry* const>() : files_->applied();
    Restart restart = LH_TRY(PlanRestart({pipeline_, state_, applied, arriving, seen, options_.reload}));
    for (const std::string& warning : restart.warnings) Warn(warning);
    return restart;
  }

  void AdvanceTo(const Restart& restart) {
    constexpr std::size_t kMostTruncates = 100;
    if (restart.load) {
      state_.load = *restart.load;
      state_.truncates.clear();
    }
    for (const changes::LogPoint& truncate : restart.truncates) state_.truncates.push_back(truncate);
    for (; state_.truncates.size() > kMostTruncates; state_.truncates.erase(state_.truncates.begin())) {
      state_.load = state_.truncates.front();
      state_.reloaded_at_us = state_.load.time_us;
    }
  }

  // An entry without positions is most likely long past, and its file expired.
  [[nodiscard]] Status RequireNoneGone(const std::vector<const LedgerEntry*>& gone) const {
    const auto needed = std::ranges::find_if(gone, &LedgerEntry::has_positions);
    return needed == gone.end() ? Status() : Gone(**needed);
  }

  [[nodiscard]] Error Gone(const LedgerEntry& entry) const {
    return Fail(ErrorKind::kUnsupported, "making the table again needs {}, which is gone or has other content",
                JoinPath(pipeline_.source_location, entry.path))
        .WithHint(fmt::format(
            "Nothing was changed. Put the file back, or have the source load the table again and then run "
            "`lakehand cdc reload {0}`. With --allow-missing, that command goes on without the file, and its rows "
            "are lost.",
            ShellWord(pipeline_.name)));
  }

  Status Apply() {
    LH_TRY(OpenTable());
    const std::optional<Merged> merged =
        LH_TRY(options_.reload && !pending_.reload && !has_new_load_ ? MergeAllFiles() : MergeNewFiles());
    if (!merged) return LeaveWaiting();
    const bool has_changes =
        std::ranges::any_of(merged->inputs, [](const InputSummary& file) { return file.changes > 0; });
    if (!has_changes && !replaces() && AwaitsItsTable()) {
      context_.env().events.Warn(
          fmt::format("no file has a change of the table '{}' yet, so all stay waiting; check source.table",
                      pipeline_.source.table));
      return LeaveWaiting();
    }
    Report(*merged);
    // A captured load without rows makes an empty table.
    const bool writes_rows = has_changes || replaces() || (pipeline_.captured && !stored_);
    if (!merged->schema || merged->schema->num_fields() == 0 || !writes_rows) return SaveLedgerAlone();

    const bool by_day = view_.has_day_columns;
    SchemaPtr schema = NextSchema(stored_, merged->schema, by_day ? kDayColumns : std::vector<std::string>());
    if (by_day) schema = WithDayColumns(schema);
    ReportColumns(schema);
    Status committed = Commit(*merged, schema);
    while (committed.Is(ErrorKind::kConflict) && LH_TRY(CatchUp())) committed = MergeAndCommitAgain(*merged, schema);
    return committed;
  }

  Status MergeAndCommitAgain(const Merged& first, const SchemaPtr& schema) {
    const Merged merged = LH_TRY(MergeAgain(context_.env(), *workers_, first, base_));
    ReportRows(merged);
    return Commit(merged, schema);
  }

  [[nodiscard]] bool replaces() const { return result_.reloaded || result_.truncated; }

  // Until `source.table` has matched a change, it may be misspelt.
  [[nodiscard]] bool AwaitsItsTable() const {
    return !pipeline_.source.table.empty() && !pipeline_.captured && !state_.adopted && !stored_ &&
           std::ranges::none_of(ledger_.entries(), [](const LedgerEntry& file) { return file.changes > 0; });
  }

  Status LeaveWaiting() {
    files_->LeaveWaiting();
    return files_->new_entries().empty() ? Status() : SaveLedgerAlone();
  }

  // A merge that is done again warns only of the caveats that are new.
  void ReportRows(const Merged& merged) {
    result_.inserted = merged.counts.inserted;
    result_.updated = merged.counts.updated;
    result_.deleted = merged.counts.deleted;
    result_.late = merged.counts.late;
    for (const InputSummary& input : merged.inputs) result_.late += replaces() ? 0 : input.seen.outdated;
    const std::vector<changes::Caveat> warned = result_.caveats;
    result_.caveats = CaveatsThatMatter(ObservationsOfMerge(merged).caveats, pipeline_.source, merged.counts);
    for (const changes::Caveat& caveat : result_.caveats) {
      const auto is_same = [&](const changes::Caveat& other) {
        return other.kind == caveat.kind && other.column == caveat.column;
      };
      if (std::ranges::none_of(warned, is_same)) Warn(WarningOf(caveat, pipeline_));
    }
  }

  void Report(const Merged& merged) {
    ReportRows(merged);
    const changes::Observations seen = ObservationsOfMerge(merged);
    const auto applied = replaces() ? std::span<const LedgerEntry* const>() : files_->applied();
    for (const std::string& warning : WarningsOfOrder(pipeline_, applied, files_->ToRead(), merged.counts))
      Warn(warning);
    const SchemaPtr kept = replaces() ? nullptr : stored_data_;
    for (const std::string& warning : WarningsOfColumns(pipeline_, applied, seen, kept, merged.schema, state_))
      Warn(warning);
  }

  void ReportColumns(const SchemaPtr& schema) {
    for (int place = 0; stored_ && place < schema->num_fields(); ++place) {
      const auto& column = schema->field(place);
      const auto before = stored_->GetFieldByName(column->name());
      if (!before) {
        result_.added_columns.push_back(column->name());
      } else if (!before->type()->Equals(column->type())) {
        result_.changed_columns.push_back(
            {column->name(), ColumnTypeName(*before->type()), ColumnTypeName(*column->type())});
      }
    }
  }

  Status Commit(const Merged& merged, const SchemaPtr& schema) {
    RecordHashing(pipeline_, state_);
    const TableWrite write{.operation = replaces() ? Operation::kReplaceAll : Operation::kUpsert,
                           .key = state_.key,
                           .schema = schema,
                           .workers = workers_.get(),
                           .base = &base_,
                           .merged = &merged,
                           .rewrites_every_file = bronze_.NeedsRewriting(stored_, schema),
                           .defaults = ColumnDefaultsOf(schema)};
    const auto build_state = [&](const StateWriter& to) -> Result<NextState> {
      if (result_.reloaded) (pending_.reload ? state_.reload_instant : state_.refill_instant) = to.instant;
      const DeletesUpdate update{NowMs(context_.env()), base_.forget_deletes_before_ms};
      if (pipeline_.bronze.remember_deletes > Duration::zero()) {
        state_.deletes = LH_TRY(RememberDeletes(to, workers_->scratch(), update, base_.deletes, merged.deletes));
      } else {
        state_.deletes.clear();
      }
      return StateWithLedger(to);
    };
    result_.written = LH_TRY(bronze_.Commit(write, build_state));
    return UpdateKeyIndex(context_, bronze_, *workers_, base_, merged, result_.written);
  }

  Status SaveLedgerAlone() {
    // The state would say that the old rows are those of the load.
    if (has_new_load_) {
      files_->LeaveWaiting();
      result_.reloaded = false;
      return {};
    }
    const TableWrite write{.operation = Operation::kStateOnly, .key = state_.key};
    LH_TRY(bronze_.Commit(write, [&](const StateWriter& to) { return StateWithLedger(to); }));
    return {};
  }

  Result<NextState> StateWithLedger(const StateWriter& to) {
    if (!std::exchange(is_in_ledger_, true)) files_->AddToLedger(to.instant);
    LH_TRY(NotFoundAsConflict(SaveLedger(to, ledger_, state_)));
    return NextStateOf(state_);
  }

  const Context& context_;
  const Pipeline& pipeline_;
  const IngestOptions& options_;
  TargetTable& bronze_;
  const TableView view_;  // This is the table as it was opened.
  bool only_checks_ = false;
  bool has_new_load_ = false;    // A captured load takes the place of the table's rows.
  bool gives_up_files_ = false;  // The state is to record that captured files are lost.
  bool is_in_ledger_ = false;    // The files of this run are in `ledger_`.
  BronzeState state_;
  Ledger ledger_;
  PendingFiles pending_;
  std::optional<IngestFiles> files_;
  SchemaPtr stored_;       // This is the table's schema before the run, or null.
  SchemaPtr stored_data_;  // This is `stored_` without the day columns.
  std::unique_ptr<jobs::WorkerPool> workers_;
  MergeBase base_;
  IngestResult result_;
};

}  // namespace

Result<IngestResult> Ingest(const Context& context, const IngestOptions& options) {
  const auto bronze =
      LH_TRY(OpenForWriting(context, Tier::kBronze, {.roll_back = options.roll_back, .reloads = options.reload}));
  const TableView view = bronze->view();
  if (options.listing == nullptr || !view.exists || (!view.version.empty() && view.version == options.listed_version))
    return Ingestion(context, options, *bronze).Run();
  // Another run may have applied files that are newer than the listing, which would then seem gone or changed.
  IngestOptions unlisted = options;
  unlisted.listing = nullptr;
  IngestResult result = LH_TRY(Ingestion(context, unlisted, *bronze).Run());
  result.table_version.clear();
  return result;
}

Status CheckWaitingFiles(const Context& context) {
  const Env& loud = context.env();
  Events silence;
  const Env env{loud.clock, loud.ids, silence, loud.cancellation, loud.limits};
  const jobs::JobEnv job{env, jobs::ThreadExecutor(), true};
  const Context trial{job, context.store, context.pipeline};
  const IngestOptions options;
  const auto bronze = LH_TRY(OpenForReading(trial, Tier::kBronze));
  return Ingestion(trial, options, *bronze).Check();
}

}  // namespace lakehand::cdc
