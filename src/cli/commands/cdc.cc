#include <algorithm>

#include "base/text.h"
#include "cli/commands/cdc_groups.h"
#include "cli/commands/cdc_options.h"
#include "cli/commands/cdc_passes.h"
#include "cli/commands/cdc_source.h"
#include "cli/commands/cdc_verify.h"
#include "cli/commands/commands.h"
#include "cli/commands/ref_subject.h"
#include "jobs/cdc/adopt.h"
#include "jobs/cdc/convert.h"
#include "jobs/cdc/retain.h"

namespace lakehand::cli {
namespace {

using TableWork = std::function<Status(const cdc::Context&, cdc::PipelineResult&)>;

Result<report::Report> ForEachPipeline(app::Session& session, const Arguments& arguments, std::string_view doing,
                                       const TableWork& work) {
  ChosenGroups groups(session, arguments);
  LH_TRY(groups.Open());
  PipelineStep step{.doing = doing};
  step.run = [&](PipelineTurn& turn, cdc::PipelineResult& result) -> Status {
    const cdc::Context context = LH_TRY(turn.Open());
    return work(context, result);
  };
  return groups.Describe(groups.RunEverywhere(step));
}

Result<report::Report> RunIngest(app::Session& session, const Arguments& arguments) {
  return RunPipelinePasses(session, arguments, PassKind::kIngest);
}

Result<report::Report> RunReload(app::Session& session, const Arguments& arguments) {
  return RunPipelinePasses(session, arguments, PassKind::kReload);
}

Result<report::Report> RunAll(app::Session& session, const Arguments& arguments) {
  return RunPipelinePasses(session, arguments, PassKind::kRun);
}

Result<report::Report> RunSnapshot(app::Session& session, const Arguments& arguments) {
  const Time began = session.env().clock.Now();
  const auto work = [&](const cdc::Context& context, cdc::PipelineResult& result) -> Status {
    result.days = LH_TRY(cdc::Snapshot(context, LH_TRY(DayArguments(context.pipeline, began, arguments))));
    return {};
  };
  return ForEachPipeline(session, arguments, "Writing the days of", work);
}

Result<report::Report> RunRetain(app::Session& session, const Arguments& arguments) {
  const Time began = session.env().clock.Now();
  const auto work = [&](const cdc::Context& context, cdc::PipelineResult& result) -> Status {
    result.retain = LH_TRY(cdc::Retain(context, LH_TRY(DayArguments(context.pipeline, began, arguments)).day));
    return {};
  };
  return ForEachPipeline(session, arguments, "Dropping old days of", work);
}

Result<report::Report> RunAdopt(app::Session& session, const Arguments& arguments) {
  const std::string before = arguments.Get("--applied-before");
  cdc::AdoptOptions options{Time::min(), arguments.Has("--remove-duplicates"), arguments.Has("--drop-metadata-table")};
  if (EqualsIgnoringCase(before, "all")) {
    options.applied_before = Time::max();
  } else if (!EqualsIgnoringCase(before, "none")) {
    options.applied_before = LH_TRY(ParseTime(before).In("--applied-before"));
  }
  const auto work = [&](const cdc::Context& context, cdc::PipelineResult& result) -> Status {
    result.adopt = LH_TRY(cdc::Adopt(context, options));
    return {};
  };
  return ForEachPipeline(session, arguments, "Adopting", work);
}

Result<cdc::Pipeline> ReadPipelineToConvert(ChosenGroups& groups, const std::string& argument,
                                            cdc::TableFormat format) {
  const std::string name = groups.arguments().Get(argument);
  const auto group = LH_TRY(app::PipelineGroup::OpenOwnerOf(groups.catalogs(), name));
  if (!group) {
    LH_TRY(app::ChoosePipelines(groups.session().config(), {name}, {}, /*allow_empty=*/false));
    return Fail(ErrorKind::kUsage, "{} must be the name of one pipeline, not the pattern '{}'", argument, name);
  }
  if (app::IsCaptured(group->source().kind)) {
    return Fail(ErrorKind::kUsage, "{} is captured, and only a pipeline that files feed can be converted", name)
        .WithHint("Describe an Iceberg pipeline with a `source.location` of its own. Its first run reads the source.");
  }
  cdc::Pipeline pipeline = LH_TRY(group->FindTable(name));
  groups.AddOwnerCheck(pipeline);
  if (pipeline.format == format) return pipeline;
  return Fail(ErrorKind::kUsage, "{} must be {} pipeline, and '{}' is not", argument,
              format == cdc::TableFormat::kHudi ? "a Hudi" : "an Iceberg", name)
      .WithHint("Name the Hudi pipeline first, and then one with `table-format: iceberg`.");
}

Result<cdc::ConvertResult> ConvertPipeline(app::Session& session, cdc::Pipeline& from, cdc::Pipeline& to) {
  const auto old_store = LH_TRY(app::OpenPipelineStore(session, from, app::PipelineUse::kRead));
  const auto new_store = LH_TRY(app::OpenPipelineStore(session, to, app::PipelineUse::kWrite, &from));
  const cdc::Context old_context{session.job(), *old_store, from};
  const cdc::Context new_context{session.job(), *new_store, to};
  return cdc::Convert(old_context, new_context);
}

Result<report::Report> RunConvert(app::Session& session, const Arguments& arguments) {
  ChosenGroups groups(session, arguments);
  cdc::Pipeline from = LH_TRY(ReadPipelineToConvert(groups, "OLD", cdc::TableFormat::kHudi));
  cdc::Pipeline to = LH_TRY(ReadPipelineToConvert(groups, "NEW", cdc::TableFormat::kIceberg));
  std::vector<cdc::PipelineResult> results;
  cdc::PipelineResult& result = results.emplace_back(to.name, to.format);
  if (const auto converted = ConvertPipeline(session, from, to)) {
    result.convert = *converted;
  } else {
    result.error = converted.error().In(to.name);
  }
  return groups.Describe(results);
}

std::vector<Parameter> WithPipelines(std::vector<Parameter> own) {
  own.insert(own.begin(),
             {"PIPELINE", Arity::kSome, "", "Names or patterns from `pipelines:` in lakehand.yaml, or PIPELINE/TABLE"});
  own.push_back({"--exclude", Arity::kAny, "PATTERN", "Leave out these pipelines or tables"});
  own.push_back({"--allow-empty", Arity::kFlag, "", "Succeed if a pattern matches nothing"});
  return own;
}

}  // namespace

std::vector<Command> CdcCommands() {
  const Parameter skip_file{"--skip-file", Arity::kAny, "PATH",
                            "Leave out this change file, without reading it; all its rows are lost"};
  const Parameter unskip_file{"--unskip-file", Arity::kAny, "PATH", "Apply this skipped file after all"};
  const Parameter roll_back{"--roll-back", Arity::kOptional, "INSTANT",
                            "Hudi: first remove this pending instant, whose writer is dead"};
  const Parameter date{"--date", Arity::kOptional, "YYYY-MM-DD",
                       "The day to work on, or a time within it; default: today in the pipeline's time zone"};
  const Parameter rebuild{"--rebuild", Arity::kFlag, "", "Write the day again if it exists"};
  const Parameter watch{"--watch", Arity::kOptional, "INTERVAL", "Repeat until stopped, such as every 10s"};
  const Parameter skip_gap{"--skip-gap", Arity::kFlag, "",
                           "Kafka: go on from the oldest message that is left; the changes before it are lost"};
  Parameter assume_owner = AssumeOwnerOption();
  assume_owner.help = "Iceberg: go on even if another entry seems to own a table's files";
  return {
      {.name = "cdc ingest",
       .summary = "Apply new change files to the bronze table, in Hudi or Iceberg",
       .details = "A database or a broker is captured into files first. Each file is applied once, and all of a "
                  "table's waiting files go into one commit.",
       .examples = {"lakehand cdc ingest orders", "lakehand cdc ingest orders --skip-file 20250212-014303888.csv"},
       .writes = true,
       .parameters = WithPipelines({watch, skip_file, unskip_file, skip_gap, roll_back, assume_owner}),
       .run = RunIngest},
      {.name = "cdc reload",
       .summary = "Make the bronze table again from its change files, in place",
       .details = "It reads the files from the last full load on, under the present settings, and replaces every row "
                  "in one commit. A table that is captured from PostgreSQL gets a new load.",
       .examples = {"lakehand cdc reload orders"},
       .writes = true,
       .parameters =
           WithPipelines({{"--allow-missing", Arity::kFlag, "", "Go on if change files are gone; their rows are lost"},
                          skip_file,
                          unskip_file,
                          assume_owner}),
       .run = RunReload},
      {.name = "cdc snapshot",
       .summary = "Write every live row into one silver day",
       .details = "Today is bronze as it stands. A past day is rebuilt from the change files, as of its first moment.",
       .examples = {"lakehand cdc snapshot orders", "lakehand cdc snapshot orders --date 2025-02-12 --rebuild"},
       .writes = true,
       .parameters = WithPipelines({date, rebuild, assume_owner}),
       .run = RunSnapshot},
      {.name = "cdc retain",
       .summary = "Drop the silver days that are past their retention",
       .details = "The newest day always stays.",
       .examples = {"lakehand cdc retain orders --dry-run"},
       .writes = true,
       .parameters = WithPipelines({date, assume_owner}),
       .run = RunRetain},
      {.name = "cdc run",
       .summary = "Ingest, write today's snapshot and any missed days, then retain",
       .examples = {"lakehand cdc run '*'", "lakehand cdc run orders --watch 10s"},
       .writes = true,
       .parameters = WithPipelines({watch, date, rebuild, skip_file, unskip_file, skip_gap, roll_back, assume_owner}),
       .run = RunAll},
      {.name = "cdc status",
       .summary = "Show each pipeline's waiting files and lag, and the file that blocks it",
       .details = "With --verbose it also shows the tables, and which file went into which commit.",
       .examples = {"lakehand cdc status orders"},
       .parameters = WithPipelines({}),
       .run = RunCdcStatus},
      {.name = "cdc verify",
       .summary = "Check the tables' files against their commits, and that keys are unique",
       .examples = {"lakehand cdc verify orders"},
       .parameters = WithPipelines(
           {{"--against-source", Arity::kFlag, "", "Also compare the rows with those of the PostgreSQL database"},
            {"--settle", Arity::kOptional, "DURATION",
             "If files or Kafka feed the table: the wait before differing rows are compared again. Default: 30s"}}),
       .run = RunCdcVerify},
      {.name = "cdc release",
       .summary = "Drop the slot and the publication that a pipeline has made in PostgreSQL",
       .details = "The tables and the captured files stay. To go on later, run `cdc reload`.",
       .examples = {"lakehand cdc release shop"},
       .writes = true,
       .parameters = WithPipelines({}),
       .run = RunCdcRelease},
      {.name = "cdc adopt",
       .summary = "Take over tables that another engine wrote",
       .details = "Stop that engine's jobs first. Applying a file twice is safer than never: if in doubt, give an "
                  "earlier time.",
       .examples = {"lakehand cdc adopt orders --applied-before 2025-02-12T08:00:00Z --remove-duplicates"},
       .writes = true,
       .parameters = {{"PIPELINE", Arity::kRequired, "", "A name from `pipelines:` in lakehand.yaml"},
                      {"--applied-before", Arity::kRequired, "TIME",
                       "Bronze holds the change files older than this; or all, or none"},
                      {"--remove-duplicates", Arity::kFlag, "", "Keep only the greatest row of each key"},
                      {"--drop-metadata-table", Arity::kFlag, "", "Delete Hudi's metadata table and its indexes"},
                      assume_owner},
       .run = RunAdopt},
      {.name = "cdc convert",
       .summary = "Give an Iceberg pipeline the rows, days and ledger of a Hudi one",
       .details = "Stop the old pipeline first. No change file is read, and the Hudi tables stay as they are.",
       .examples = {"lakehand cdc convert orders orders-iceberg"},
       .writes = true,
       .parameters = {{"OLD", Arity::kRequired, "", "The Hudi pipeline"},
                      {"NEW", Arity::kRequired, "",
                       "A pipeline with `table-format: iceberg`, and the same key and order"},
                      assume_owner},
       .run = RunConvert},
  };
}

}  // namespace lakehand::cli
