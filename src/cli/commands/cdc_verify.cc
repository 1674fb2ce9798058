#include "cli/commands/cdc_verify.h"

#include <map>

#include "base/text.h"
#include "cli/commands/cdc_groups.h"
#include "jobs/cdc/verify.h"
#include "jobs/cdc/verify_source.h"

namespace lakehand::cli {
namespace {

// A CaptureCatchUp brings a group's checkpoint up to a position: by capturing, or by waiting for the process that is.
class CaptureCatchUp {
 public:
  CaptureCatchUp(const Env& env, const app::PipelineGroup& group) : env_(env), group_(group) {}

  Result<app::CheckpointPtr> Reach(const std::string& position) {
    constexpr std::chrono::minutes kLongestWait(5);
    constexpr Duration kBetweenReads = std::chrono::milliseconds(200);
    for (const Time deadline = env_.clock.Now() + kLongestWait; env_.clock.Now() < deadline;) {
      LH_TRY(CaptureUnlessTaken());
      app::CheckpointPtr checkpoint = LH_TRY(group_.ReadCheckpoint());
      if (checkpoint->position >= position) return checkpoint;
      LH_TRY(env_.Wait(kBetweenReads));
    }
    return Fail(ErrorKind::kConflict, "the capture has not reached the database's snapshot in {} minutes",
                kLongestWait.count())
        .WithHint("Another process may be loading a table, or watching at longer intervals. Run this again later.");
  }

 private:
  // Finding the source taken costs seconds, so that is remembered for a while.
  Status CaptureUnlessTaken() {
    if (env_.clock.Now() < taken_until_) return {};
    const auto captured = capture::RunCapture(env_, *group_.stream(), *group_.recorder(), {});
    if (captured) return {};
    if (!captured.Is(ErrorKind::kConflict)) return captured.error();
    taken_until_ = env_.clock.Now() + std::chrono::seconds(30);
    return {};
  }

  const Env& env_;
  const app::PipelineGroup& group_;
  Time taken_until_;
};

// `source.table` may have a database's name before the schema's, as Debezium's messages do.
Result<capture::SourceTable> TableInDatabase(const PipelineTurn& turn) {
  const changes::Source& source = turn.pipeline().source;
  if (!turn.source().table.empty() && (source.table.empty() || source.is_captured)) return turn.source();
  const std::vector<std::string_view> parts = Split(source.table, '.');
  if (parts.empty()) {
    return Fail(ErrorKind::kUsage, "--against-source needs the table's name in the database")
        .WithHint("Set `source.table`, as in public.orders.");
  }
  capture::SourceTable table;
  table.table = parts.back();
  if (parts.size() > 1) table.schema = parts[parts.size() - 2];
  return table;
}

Status VerifyTableFiles(PipelineTurn& turn, cdc::PipelineResult& result) {
  const cdc::Context context = LH_TRY(turn.Open());
  result.verify = LH_TRY(cdc::Verify(context));
  return {};
}

// The tables take turns, since each needs a slot for its snapshot, and the stream for its capture.
Status VerifyGroupAgainst(ChosenGroups& groups, const ChosenGroup& chosen, capture::Database& database, Duration settle,
                          GroupResults& results) {
  CaptureCatchUp catch_up(groups.session().env(), *chosen.group);
  PipelineStep step{.doing = "Comparing", .use = app::PipelineUse::kRead, .in_turn = true};
  step.run = [&](PipelineTurn& turn, cdc::PipelineResult& result) -> Status {
    const capture::SourceTable table = LH_TRY(TableInDatabase(turn));
    cdc::SourceAccess access{.database = database, .table = table, .settle = settle};
    if (chosen.group->source().kind == app::SourceKind::kPostgres)
      access.catch_up = [&](const std::string& position) { return catch_up.Reach(position); };
    LH_TRY(VerifyTableFiles(turn, result));
    const cdc::Context context = LH_TRY(turn.Open());
    return cdc::VerifyAgainstSource(context, access, *result.verify);
  };
  std::vector<app::GroupTable> tables = LH_TRY(groups.TablesOf(chosen));
  if (!tables.empty()) return groups.RunStep(chosen, std::move(tables), step, results);
  return Fail(ErrorKind::kFailed, "it has no table to compare")
      .WithHint(fmt::format("Run `lakehand cdc ingest {}` first.", ShellWord(chosen.choice.name)));
}

}  // namespace

Result<report::Report> RunCdcVerify(app::Session& session, const Arguments& arguments) {
  ChosenGroups groups(session, arguments);
  LH_TRY(groups.Open());
  if (!arguments.Has("--against-source")) {
    if (arguments.Has("--settle")) return Fail(ErrorKind::kUsage, "--settle goes only with --against-source");
    const PipelineStep step{.doing = "Verifying", .use = app::PipelineUse::kRead, .run = VerifyTableFiles};
    return groups.Describe(groups.RunEverywhere(step));
  }
  const Duration settle = LH_TRY(ParseDuration(arguments.Find("--settle").value_or("30s")).In("--settle"));
  std::map<std::string, std::unique_ptr<capture::Database>> databases;
  for (const ChosenGroup& chosen : groups.all()) databases[chosen.choice.name] = LH_TRY(chosen.group->OpenDatabase());
  return groups.Describe(groups.ForEachGroup([&](const ChosenGroup& chosen, GroupResults& results) {
    return VerifyGroupAgainst(groups, chosen, *databases.at(chosen.choice.name), settle, results);
  }));
}

}  // namespace lakehand::cli
