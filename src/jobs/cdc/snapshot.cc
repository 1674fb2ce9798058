#include "jobs/cdc/snapshot.h"

#include "base/text.h"
#include "jobs/cdc/calendar.h"
#include "jobs/cdc/day_columns.h"
#include "jobs/cdc/replay.h"
#include "jobs/cdc/retyping.h"

namespace lakehand::cdc {
namespace {

bool HasCommits(const TargetTable& bronze) { return !bronze.view().last_commit.empty(); }

class DayWriter {
 public:
  DayWriter(const Context& context, TargetTable& silver, Date day)
      : context_(context), pipeline_(context.pipeline), silver_(silver), result_{.day = day} {}

  Result<DayResult> Write(bool rebuild, const SnapshotOptions& options) {
    state_ = LH_TRY(ReadSilverState(silver_));
    days_ = LH_TRY(silver_.ListDays());
    if (days_.contains(result_.day) && !rebuild) return result_;

    const Calendar calendar = LH_TRY(Calendar::In(pipeline_.source.timezone));
    const bool is_today = options.today == result_.day;
    const bool copies = is_today && pipeline_.silver && pipeline_.silver->cut == Cut::kRunTime;
    LH_TRY(OpenBronzeFor(copies));
    if (silver_.view().exists && state_.created) LH_TRY(silver_.RestoreSettings(key_));
    if (context_.widen && !(copies && pipeline_.silver->as_tags)) {
      const LiveFiles stored = LH_TRY(bronze_->ListFiles(std::nullopt));
      LH_TRY(context_.MakeRoomFor(stored.size_bytes()));
    }
    const auto workers = LH_TRY(silver_.StartWorkers());
    LH_TRY(RetypeDays(*workers));
    Replay rows;
    if (copies) {
      if (!pipeline_.silver->as_tags) rows.base.stored = LH_TRY(bronze_->ListFiles(std::nullopt));
    } else {
      const ReplayRequest request{*bronze_, silver_, schema_, calendar.StartOf(result_.day), state_, days_, rebuild};
      rows = LH_TRY(
          ReplayUntil(context_, *workers, request).In(fmt::format("cannot rebuild {}", FormatDate(result_.day))));
    }
    if (!rows.impossible_reason.empty()) {
      const Error none =
          Fail(ErrorKind::kUnsupported, "cannot rebuild {}: {}", FormatDate(result_.day), rows.impossible_reason);
      // On the day that a feed begins or is reloaded, there is no start of the day, and `run` has nothing to mend.
      if (!options.catch_up || !is_today) return none.WithHint("Choose a later day.");
      context_.env().events.Warn(none.In(pipeline_.name).message);
      return DayResult{result_.day, DayAction::kMissed, none.message};
    }
    result_.built_on = rows.built_on;
    result_.action = copies ? DayAction::kCopied : DayAction::kRebuilt;
    LH_TRY(Commit(*workers, rows));
    return result_;
  }

 private:
  Status OpenBronzeFor(bool copying) {
    bronze_ = LH_TRY(OpenForReading(context_, Tier::kBronze));
    if (!HasCommits(*bronze_)) {
      return Fail(ErrorKind::kFailed, "there is no bronze table at {} yet", bronze_->view().name)
          .WithHint(fmt::format("Run `lakehand cdc ingest {}` first.", ShellWord(pipeline_.name)));
    }
    if (copying) LH_TRY(bronze_->Pin());
    const TableView view = bronze_->view();
    if (view.state_fault && bronze_->state().is_null()) return *view.state_fault;
    if (view.state_fault && copying && pipeline_.format == TableFormat::kIceberg) {
      context_.env().events.Warn(fmt::format("{}: {} copies bronze as it is, although {}", pipeline_.name,
                                             FormatDate(result_.day), view.state_fault->message));
    }
    if (NeedsAdopting(*bronze_)) {
      return Fail(ErrorKind::kUnsupported, "{} was written by another engine, and may hold a key twice", view.name)
          .WithHint(fmt::format("Take it over with `lakehand cdc adopt {} --applied-before TIME`.",
                                ShellWord(pipeline_.name)));
    }
    result_.bronze_instant = view.last_commit;
    key_ = LH_TRY(ReadBronzeState(pipeline_, *bronze_)).key;
    schema_ = LH_TRY(bronze_->ReadSchema());
    if (!schema_) return Fail(ErrorKind::kCorrupt, "no commit of {} has a schema", view.name);
    if (view.has_day_columns) schema_ = WithoutDayColumns(schema_);
    if (!silver_.view().has_day_columns) return {};
    for (const std::string& name : kDayColumns) {
      if (!FindColumn(schema_, name)) continue;
      return Fail(ErrorKind::kUnsupported, "bronze's column '{}' collides with silver's partition column", name)
          .WithHint(fmt::format("Set `source.rename: {{{0}: source_{0}}}`, and run `lakehand cdc reload {1}`.", name,
                                ShellWord(pipeline_.name)));
    }
    return {};
  }

  // Where a column has got another type in bronze, the days that silver keeps get it too, in a commit of their own.
  Status RetypeDays(jobs::WorkerPool& workers) {
    silver_schema_ = schema_;
    // Without day columns, the days are not rows of one table, and each keeps its own schema.
    if (!silver_.view().has_day_columns) return {};
    MergeBase days;
    days.schema = LH_TRY(silver_.ReadSchema());
    days.stored = LH_TRY(silver_.ListFiles(std::nullopt));
    silver_schema_ = WithDayColumns(LH_TRY(SilverSchema(context_, days, schema_).In(silver_.view().name)));
    if (days.stored.files.empty() || !silver_.NeedsRewriting(days.schema, silver_schema_) || context_.job.dry_run)
      return {};
    const Merged nothing;
    const TableWrite write{.operation = Operation::kUpsert,
                           .schema = silver_schema_,
                           .workers = &workers,
                           .base = &days,
                           .merged = &nothing,
                           .rewrites_every_file = true};
    const auto build_state = [&](const StateWriter& to) -> Result<NextState> {
      for (const auto& [date, day] : days_) {
        const auto record = state_.rebuilt.find(FormatDate(date));
        if (record != state_.rebuilt.end() && record->second.instant == day.instant)
          record->second.instant = to.instant;
      }
      return NextStateOf(state_);
    };
    LH_TRY(silver_.Commit(write, build_state));
    days_ = LH_TRY(silver_.ListDays());
    return {};
  }

  Status Commit(jobs::WorkerPool& workers, const Replay& rows) {
    const bool is_rebuilt = result_.action == DayAction::kRebuilt;
    TableWrite write{.operation = Operation::kReplaceDay,
                     .key = key_,
                     .schema = silver_schema_,
                     .workers = &workers,
                     .base = &rows.base,
                     .merged = &rows.merged};
    write.days.push_back(result_.day);
    write.notes["lakehand.bronze-instant"] = result_.bronze_instant.text();
    if (is_rebuilt) write.notes["lakehand.cut"] = FormatTime(Time(Duration(rows.record.cut_us)));
    if (!is_rebuilt) write.copied_snapshot_id = bronze_->view().snapshot_id;
    const auto build_state = [&](const StateWriter& to) -> Result<NextState> {
      state_.rebuilt.erase(FormatDate(result_.day));
      if (is_rebuilt) LH_TRY(RecordRebuilt(workers, rows, to));
      return NextStateOf(state_);
    };
    result_.written = LH_TRY(silver_.Commit(write, build_state));
    return {};
  }

  Status RecordRebuilt(jobs::WorkerPool& workers, const Replay& rows, const StateWriter& to) {
    if (pipeline_.bronze.remember_deletes == Duration::zero()) return {};
    RebuiltDay record = rows.record;
    record.instant = to.instant;
    const DeletesUpdate update{NowMs(context_.env()), rows.base.forget_deletes_before_ms};
    record.deletes = LH_TRY(RememberDeletes(to, workers.scratch(), update, rows.base.deletes, rows.merged.deletes));
    state_.rebuilt[FormatDate(result_.day)] = std::move(record);
    constexpr std::size_t kMaxRecords = 32;  // This bounds the state where days are kept for ever.
    if (state_.rebuilt.size() > kMaxRecords) state_.rebuilt.erase(state_.rebuilt.begin());
    return {};
  }

  const Context& context_;
  const Pipeline& pipeline_;
  TargetTable& silver_;
  SilverState state_;
  Days days_;
  std::unique_ptr<TargetTable> bronze_;
  KeyFormat key_;
  SchemaPtr schema_;  // `schema_` is bronze's, without the day columns.
  SchemaPtr silver_schema_;
  DayResult result_;
};

Result<std::vector<Date>> MissedDays(const Silver& settings, TargetTable& silver, Date day) {
  std::vector<Date> missed;
  const Days days = LH_TRY(silver.ListDays());
  const auto later = days.lower_bound(day);
  if (later == days.begin()) return missed;
  Date first = std::prev(later)->first + std::chrono::days(1);
  if (settings.retain) first = std::max(first, day - *settings.retain);
  for (; first < day; first += std::chrono::days(1)) missed.push_back(first);
  return missed;
}

}  // namespace

Result<Date> DayToWorkOn(const Pipeline& pipeline, std::optional<Date> date, Date today) {
  if (date <= today) return date.value_or(today);
  return Fail(ErrorKind::kUsage, "{} lies in the future: it is {} in {}", FormatDate(date.value_or(today)),
              FormatDate(today), pipeline.source.timezone);
}

Result<std::vector<DayResult>> Snapshot(const Context& context, const SnapshotOptions& options) {
  LH_TRY(CheckHasSilver(context.pipeline));
  std::vector<DayResult> results;
  if (options.catch_up && !HasCommits(*LH_TRY(OpenForReading(context, Tier::kBronze)))) return results;
  const auto silver = LH_TRY(OpenForWriting(context, Tier::kSilver));
  std::vector<Date> missed;
  if (options.catch_up) missed = LH_TRY(MissedDays(*context.pipeline.silver, *silver, options.day));
  for (const Date day : missed) {
    auto written = DayWriter(context, *silver, day).Write(false, options);
    if (written.Is(ErrorKind::kUnsupported)) {
      context.env().events.Warn(written.error().In(context.pipeline.name).message);
      written = DayResult{day, DayAction::kMissed, written.error().message};
    }
    results.push_back(LH_TRY(written));
  }
  results.push_back(LH_TRY(DayWriter(context, *silver, options.day).Write(options.rebuild, options)));
  results.back().cleaned = LH_TRY(silver->FollowUp(/*must_clean=*/false));
  return results;
}

}  // namespace lakehand::cdc
