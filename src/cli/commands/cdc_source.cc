#include "cli/commands/cdc_source.h"

#include <algorithm>

#include "jobs/cdc/status.h"

namespace lakehand::cli {
namespace {

Status AddTableStatus(PipelineTurn& turn, cdc::PipelineResult& result) {
  const cdc::Context context = LH_TRY(turn.Open());
  cdc::StatusResult status = LH_TRY(cdc::ReadStatus(context));
  const Status captured = CheckIsBeingCaptured(turn.pipeline());
  if (!captured && status.blocked_by.empty()) status.blocked = captured.error();
  result.status = std::move(status);
  return {};
}

void AddHeldLogProblems(const ChosenGroups& groups, const PipelineResults& results, report::Report& report) {
  for (const ChosenGroup& chosen : groups.all()) {
    const auto result = std::ranges::find(results, chosen.group->name(), &cdc::PipelineResult::name);
    if (result == results.end() || !result->capture) continue;
    const std::optional<std::string> problem = HeldLogProblem(*chosen.group, result->capture->backlog);
    if (!problem) continue;
    report.problems.push_back(*problem);
    report.text.insert(0, report::Printable(*problem) + "\n");
    if (result->error) continue;
    const auto index = static_cast<std::size_t>(result - results.begin());
    report.json["pipelines"][index]["status"] = report::StatusName(report::Outcome::kDrift);
    if (report.outcome == report::Outcome::kOk) report.outcome = report::Outcome::kDrift;
  }
}

}  // namespace

Status SurveySource(const app::PipelineGroup& group, const capture::Checkpoint& checkpoint,
                    cdc::PipelineResult& result) {
  capture::CaptureResult survey;
  survey.checkpoint = checkpoint.number;
  survey.position = checkpoint.position;
  survey.backlog = LH_TRY(group.stream()->Measure(checkpoint));
  result.capture = survey;
  if (survey.backlog->blocked) return *survey.backlog->blocked;
  return {};
}

std::optional<std::string> HeldLogProblem(const app::PipelineGroup& group,
                                          const std::optional<capture::Backlog>& backlog) {
  const std::int64_t most_bytes = group.source().max_held_log_bytes;
  if (!backlog || backlog->held_bytes.value_or(0) <= most_bytes) return std::nullopt;
  return fmt::format(
      "{0}: the slot {1} holds back more than {2} of the database's log, which may fill its disk. Keep the pipeline "
      "running, and end any long transaction there; `lakehand cdc release {3}` gives the slot up",
      group.name(), backlog->slot, report::HumanSize(most_bytes), ShellWord(group.name()));
}

Status CheckIsBeingCaptured(const cdc::Pipeline& pipeline) {
  if (!pipeline.captured) return {};
  const capture::CapturedTable& entry = pipeline.captured->entry();
  if (!entry.stop.message.empty()) return entry.stop.ToError();
  if (entry.needs_load.empty()) return {};
  return Fail(ErrorKind::kFailed, "it waits for a load, since {}", entry.needs_load)
      .WithHint("The next ingest that reaches the source loads it.");
}

Result<report::Report> RunCdcStatus(app::Session& session, const Arguments& arguments) {
  ChosenGroups groups(session, arguments);
  LH_TRY(groups.Open());
  const PipelineStep step{.doing = "Reading", .use = app::PipelineUse::kRead, .run = AddTableStatus};
  const PipelineResults all = groups.ForEachGroup([&](const ChosenGroup& chosen, GroupResults& results) -> Status {
    app::CheckpointPtr checkpoint;
    if (chosen.group->stream() != nullptr) {
      checkpoint = LH_TRY(chosen.group->ReadCheckpoint());
      const Status surveyed = SurveySource(*chosen.group, *checkpoint, results.whole);
      if (!surveyed) results.whole.error = surveyed.error();
    }
    std::vector<app::GroupTable> tables = LH_TRY(groups.TablesOf(chosen, checkpoint));
    return groups.RunStep(chosen, std::move(tables), step, results);
  });
  report::Report report = groups.Describe(all);
  AddHeldLogProblems(groups, all, report);
  return report;
}

Result<report::Report> RunCdcRelease(app::Session& session, const Arguments& arguments) {
  ChosenGroups groups(session, arguments);
  LH_TRY(groups.Open());
  for (const ChosenGroup& chosen : groups.all()) {
    if (chosen.choice.is_whole && chosen.choice.tables.excluded.empty()) continue;
    return Fail(ErrorKind::kUsage, "{} can only be released as a whole, since its tables share a slot",
                chosen.choice.name)
        .WithHint("To stop capturing one table, put it under `source.exclude-tables`.");
  }
  return groups.Describe(groups.ForEachGroup([&](const ChosenGroup& chosen, GroupResults& results) -> Status {
    std::vector<std::string> released;
    if (capture::Stream* stream = chosen.group->stream()) {
      LH_TRY(chosen.group->recorder()->Begin());
      released = LH_TRY(stream->Release(*chosen.group->recorder(), session.job().dry_run));
    }
    results.whole.released = std::move(released);
    return {};
  }));
}

}  // namespace lakehand::cli
