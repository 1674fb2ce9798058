#include "cli/commands/cdc_passes.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "cli/commands/cdc_options.h"
#include "cli/commands/cdc_source.h"
#include "cli/commands/cdc_table_memory.h"
#include "cli/commands/watch_loop.h"
#include "jobs/cdc/expire_captured.h"
#include "jobs/cdc/retain.h"
#include "report/jobs/cdc_watch.h"

namespace lakehand::cli {
namespace {

// A GroupPass is one group's part of a pass.
struct GroupPass {
  Time began;
  // The capture has failed, so the tables may lack changes from before `began`, and a silver day would keep that.
  bool is_behind = false;
  std::mutex mutex;  // The mutex guards `expired`.
  std::map<std::string, cdc::ExpiredFiles> expired;
};

// A table that was stopped before its first file would only get a warning that it has none.
bool CanBeIngested(const capture::CapturedTable& table) {
  return table.needs_load.empty() && (table.files > 0 || table.stop.message.empty());
}

// A capture takes globs, but cannot leave any table out of them.
Result<std::vector<std::string>> GlobsOfChosenTables(const ChosenGroup& chosen) {
  const capture::Selection& selection = chosen.choice.tables;
  if (selection.excluded.empty()) return selection.included;
  const app::CheckpointPtr checkpoint = LH_TRY(chosen.group->ReadCheckpoint());
  std::vector<std::string> names;
  for (const capture::CapturedTable& table : checkpoint->tables) {
    if (selection.Has(table.source.name())) names.push_back(table.source.name());
  }
  return names;
}

// The files are gone whether or not this succeeds, and a later expiry records that.
void RecordExpiredFiles(const Env& env, const app::PipelineGroup& group, const GroupPass& pass,
                        capture::CaptureResult& result) {
  for (const auto& table : pass.expired) result.expired_files += table.second.files;
  const Status committed = group.recorder()->Commit([&](capture::Checkpoint& next) {
    for (const auto& [name, expired] : pass.expired) {
      if (capture::CapturedTable* table = next.Find(name))
        table->kept_from = std::max(table->kept_from, expired.kept_from);
    }
  });
  if (committed) {
    result.checkpoint = group.recorder()->committed()->number;
  } else if (!committed.Is(ErrorKind::kConflict) && !committed.Is(ErrorKind::kInterrupted)) {
    env.events.Warn(fmt::format("{}: the expiry is not recorded yet: {}", group.name(), committed.error().message));
  }
}

class PipelinePasses {
 public:
  // `interval` is zero for a single pass. `files` is what FileArguments returns.
  PipelinePasses(ChosenGroups& groups, PassKind kind, Duration interval,
                 std::map<std::string, cdc::IngestOptions> files)
      : groups_(groups),
        arguments_(groups.arguments()),
        env_(groups.session().env()),
        dry_run_(groups.session().job().dry_run),
        kind_(kind),
        interval_(interval),
        files_(std::move(files)) {}

  PipelineResults Run(Time began) {
    return groups_.ForEachGroup([&](const ChosenGroup& chosen, GroupResults& results) {
      GroupPass pass;
      pass.began = began;
      return RunGroup(chosen, pass, results);
    });
  }

 private:
  Status RunGroup(const ChosenGroup& chosen, GroupPass& pass, GroupResults& results) {
    app::CheckpointPtr checkpoint;
    if (chosen.group->stream() != nullptr) {
      Status captured = Capture(chosen, results.whole);
      // After a conflict the tables are the other process's too.
      if (captured.Is(ErrorKind::kConflict) || captured.Is(ErrorKind::kInterrupted)) return captured;
      // The files from before the load that was asked for are no substitute for it, and may have expired.
      if (!captured && kind_ == PassKind::kReload && chosen.group->source().kind == app::SourceKind::kPostgres)
        return captured;
      pass.is_behind = !captured;
      if (!captured) results.whole.error = captured.error();
      if (captured && !dry_run_) checkpoint = chosen.group->recorder()->committed();
      CheckHeldLog(*chosen.group, checkpoint, results.whole);
    }
    std::vector<app::GroupTable> tables = LH_TRY(groups_.TablesOf(chosen, checkpoint));
    for (const app::GroupTable& table : tables) memory_.try_emplace(table.name);
    PipelineStep step{.doing = "Ingesting"};
    step.run = [&](PipelineTurn& turn, cdc::PipelineResult& result) { return RunTable(turn, pass, result); };
    LH_TRY(groups_.RunStep(chosen, std::move(tables), step, results));
    if (!pass.expired.empty()) RecordExpiredFiles(env_, *chosen.group, pass, *results.whole.capture);
    return {};
  }

  Status Capture(const ChosenGroup& chosen, cdc::PipelineResult& result) const {
    const app::PipelineGroup& group = *chosen.group;
    if (dry_run_) {
      const app::CheckpointPtr checkpoint = LH_TRY(group.ReadCheckpoint());
      return SurveySource(group, *checkpoint, result);
    }
    capture::CaptureOptions options;
    if (kind_ == PassKind::kReload) options.reload = LH_TRY(GlobsOfChosenTables(chosen));
    if (arguments_.Has("--skip-gap")) options.skip_gap = LH_TRY(GlobsOfChosenTables(chosen));
    result.capture = LH_TRY(capture::RunCapture(env_, *group.stream(), *group.recorder(), options));
    return {};
  }

  // The log grows fastest while captures fail, so it is measured then too, when `checkpoint` is null.
  void CheckHeldLog(const app::PipelineGroup& group, app::CheckpointPtr checkpoint, cdc::PipelineResult& result) const {
    std::optional<capture::Backlog> backlog;
    if (dry_run_) {
      if (result.capture) backlog = result.capture->backlog;
    } else if (checkpoint || group.source().kind == app::SourceKind::kPostgres) {
      if (!checkpoint) checkpoint = group.ReadCheckpoint().value_or(std::make_shared<const capture::Checkpoint>());
      const Result<capture::Backlog> measured = group.stream()->Measure(*checkpoint);
      if (measured) backlog = *measured;
      if (result.capture) result.capture->backlog = backlog;
      if (result.capture && !measured && !measured.Is(ErrorKind::kInterrupted))
        env_.events.Warn(fmt::format("{}: the backlog is unknown: {}", group.name(), measured.error().message));
    }
    if (const auto problem = HeldLogProblem(group, backlog)) env_.events.Alert(*problem);
  }

  Status RunTable(PipelineTurn& turn, GroupPass& pass, cdc::PipelineResult& result) {
    const std::optional<cdc::Captured>& captured = turn.pipeline().captured;
    TableMemory& memory = memory_.at(turn.pipeline().name);
    if (captured && (memory.capture_id != captured->checkpoint->id || memory.since != captured->entry().since))
      memory = TableMemory{.capture_id = captured->checkpoint->id, .since = captured->entry().since};
    Status applied = Apply(turn, pass, memory, result);
    if (!captured || dry_run_ || pass.is_behind || applied.Is(ErrorKind::kInterrupted)) return applied;
    // Failed loads leave files too, so a table that has failed is no exception.
    const Status expired = ExpireIfDue(turn, pass, memory);
    if (applied && !expired && !expired.Is(ErrorKind::kInterrupted))
      turn.job().env.events.Warn(fmt::format("old captured files stay for now: {}", expired.error().message));
    return applied;
  }

  Status Apply(PipelineTurn& turn, const GroupPass& pass, TableMemory& memory, cdc::PipelineResult& result) const {
    const cdc::Pipeline& pipeline = turn.pipeline();
    cdc::SnapshotOptions days;
    if (kind_ == PassKind::kRun) days = LH_TRY(DayArguments(pipeline, pass.began, arguments_));
    if (WouldBeLoaded(pipeline)) {
      turn.job().env.events.Warn("it would be loaded from the database, which a dry run cannot plan");
      return {};
    }
    Status ingested;
    if (!pipeline.captured || CanBeIngested(pipeline.captured->entry()))
      ingested = memory.ingest_pause.Run(env_, interval_, [&] { return IngestIfChanged(turn, memory, result); });
    // What stops the capture may be why the ingest failed, and knows the way on.
    if (!ingested.Is(ErrorKind::kInterrupted)) LH_TRY(CheckIsBeingCaptured(pipeline));
    LH_TRY(ingested);
    if (kind_ != PassKind::kRun || !pipeline.silver || pass.is_behind || memory.silver_day == days.day) return {};
    days.catch_up = true;
    return memory.silver_pause.Run(env_, interval_, [&] { return WriteSilverDays(turn, days, memory, result); });
  }

  [[nodiscard]] bool WouldBeLoaded(const cdc::Pipeline& pipeline) const {
    if (!dry_run_ || !pipeline.captured || pipeline.source.format != changes::Format::kPostgres) return false;
    const capture::CapturedTable& entry = pipeline.captured->entry();
    return kind_ == PassKind::kReload || (!entry.needs_load.empty() && entry.stop.message.empty());
  }

  Status IngestIfChanged(PipelineTurn& turn, TableMemory& memory, cdc::PipelineResult& result) const {
    const std::optional<cdc::Captured>& captured = turn.pipeline().captured;
    if (captured && memory.applied_files == captured->entry().files) return {};
    cdc::IngestOptions options;
    if (const auto named = files_.find(turn.pipeline().name); named != files_.end()) options = named->second;
    options.roll_back = std::optional<InstantTime>(arguments_.Find("--roll-back"));
    options.reload = kind_ == PassKind::kReload;
    options.allow_missing = arguments_.Has("--allow-missing") || arguments_.Has("--skip-gap");
    if (!captured && interval_ > Duration::zero()) {
      result.ingest = LH_TRY(memory.folder.Ingest(turn, groups_.session().store(), std::move(options)));
      return {};
    }
    const cdc::Context context = LH_TRY(turn.Open());
    result.ingest = LH_TRY(cdc::Ingest(context, options));
    if (captured) memory.applied_files = captured->entry().files;
    return {};
  }

  Status WriteSilverDays(PipelineTurn& turn, const cdc::SnapshotOptions& days, TableMemory& memory,
                         cdc::PipelineResult& result) const {
    // A table without new files may have been rolled back, and the day would keep that.
    if (!result.ingest) {
      memory.applied_files.reset();
      LH_TRY(IngestIfChanged(turn, memory, result));
    }
    const cdc::Context context = LH_TRY(turn.Open());
    result.days = LH_TRY(cdc::Snapshot(context, days));
    result.retain = LH_TRY(cdc::Retain(context, days.day));
    // There is no day while there is no bronze table.
    if (!result.days->empty()) memory.silver_day = days.day;
    return {};
  }

  static Status ExpireIfDue(PipelineTurn& turn, GroupPass& pass, TableMemory& memory) {
    constexpr Duration kLongestBetween = std::chrono::hours(1);
    const cdc::Captured& captured = *turn.pipeline().captured;
    if (pass.began < memory.next_expiry) return {};
    memory.next_expiry = pass.began + std::min(captured.keep.value_or(kLongestBetween), kLongestBetween);
    const cdc::Context context = LH_TRY(turn.Open());
    cdc::ExpiredFiles expired = LH_TRY(cdc::ExpireCaptured(context));
    // A file that is not listed may be lost, not expired, and must still count if it is put back.
    if (memory.applied_files != captured.entry().files) expired.kept_from = 0;
    const std::scoped_lock lock(pass.mutex);
    pass.expired[captured.table] = expired;
    return {};
  }

  ChosenGroups& groups_;
  const Arguments& arguments_;
  const Env& env_;
  bool dry_run_;
  PassKind kind_;
  Duration interval_;
  std::map<std::string, cdc::IngestOptions> files_;
  std::map<std::string, TableMemory> memory_;  // Entries are added only while no table runs.
};

Status CheckPassFlags(const ChosenGroups& groups) {
  const Arguments& arguments = groups.arguments();
  for (const char* flag :
       {"--date", "--rebuild", "--skip-gap", "--dry-run", "--skip-file", "--unskip-file", "--roll-back"}) {
    if (!arguments.Has("--watch") || !arguments.Has(flag)) continue;
    return Fail(ErrorKind::kUsage, "{} cannot go with --watch", flag).WithHint("Run it once without --watch.");
  }
  const auto has_topics = [](const ChosenGroup& chosen) {
    return chosen.group->source().kind == app::SourceKind::kKafka;
  };
  if (!arguments.Has("--skip-gap") || std::ranges::any_of(groups.all(), has_topics)) return {};
  return Fail(ErrorKind::kUsage, "--skip-gap is for pipelines with `source.kafka`")
      .WithHint("After a lost slot, the way on is `lakehand cdc reload`.");
}

}  // namespace

Result<report::Report> RunPipelinePasses(app::Session& session, const Arguments& arguments, PassKind kind) {
  const Time began = session.env().clock.Now();
  ChosenGroups groups(session, arguments);
  LH_TRY(groups.Open());
  LH_TRY(CheckPassFlags(groups));
  Duration interval{};
  if (arguments.Has("--watch")) interval = LH_TRY(WatchInterval(arguments));
  std::map<std::string, cdc::IngestOptions> files = LH_TRY(FileArguments(groups));
  PipelinePasses passes(groups, kind, interval, std::move(files));
  if (!arguments.Has("--watch")) return groups.Describe(passes.Run(began));
  report::PipelineWatch watch;
  return RepeatPasses(session, interval, [&](Time pass_began) {
    const PipelineResults results = passes.Run(pass_began);
    return watch.DescribePass(results, groups.view());
  });
}

}  // namespace lakehand::cli
