#include "cli/commands/cdc_groups.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include "base/text.h"
#include "cli/commands/maintenance_scope.h"
#include "cli/commands/ref_subject.h"

namespace lakehand::cli {
namespace {

bool IsInterruptedResult(const cdc::PipelineResult& result) {
  return result.error && result.error->kind == ErrorKind::kInterrupted;
}

Status CheckRequiredTables(const app::PipelineChoice& choice, const std::vector<app::GroupTable>& tables) {
  if (choice.required.empty()) return {};
  std::vector<std::string> names;
  for (const app::GroupTable& table : tables) names.push_back(table.source.name());
  for (const std::string& glob : choice.required) {
    if (std::ranges::none_of(names, [&](const std::string& name) { return MatchesGlob(glob, name); }))
      return app::NoSuchPipelineTable(glob, names);
  }
  return {};
}

}  // namespace

Result<cdc::Context> PipelineTurn::Open() {
  if (!store_) store_ = LH_TRY(app::OpenPipelineStore(session_, *table_.pipeline, use_));
  cdc::Context context{job(), *store_, pipeline()};
  if (run_ != nullptr) context.widen = [run = run_](std::int64_t size_bytes) { return run->Widen(size_bytes); };
  return context;
}

Status ChosenGroups::Open() {
  const std::vector<app::PipelineChoice> choices = LH_TRY(app::ChoosePipelines(
      session_.config(), arguments_.All("PIPELINE"), arguments_.All("--exclude"), arguments_.Has("--allow-empty")));
  for (const app::PipelineChoice& choice : choices) {
    std::unique_ptr<app::PipelineGroup> group = LH_TRY(app::PipelineGroup::Open(catalogs_, choice.name));
    if (choice.is_whole || group->has_many_tables()) {
      groups_.push_back(ChosenGroup{std::move(group), choice});
    } else if (!choice.required.empty()) {
      return Fail(ErrorKind::kUsage, "there is no pipeline '{}/{}'", choice.name, choice.required.front())
          .WithHint(fmt::format("'{}' stands for one table, so name it alone.", choice.name));
    }
  }
  if (!groups_.empty() || arguments_.Has("--allow-empty")) return {};
  return Fail(ErrorKind::kUsage, "no pipeline that matches stands for many tables").WithHint("Leave out the slash.");
}

PipelineResults ChosenGroups::ForEachGroup(const std::function<Status(const ChosenGroup&, GroupResults&)>& work) const {
  PipelineResults all;
  for (const ChosenGroup& chosen : groups_) {
    GroupResults results;
    cdc::PipelineResult& whole = results.whole;
    whole.name = chosen.group->name();
    whole.format = chosen.group->common().format;
    const Status done = work(chosen, results);
    if (!done && (!whole.error || done.Is(ErrorKind::kInterrupted))) whole.error = done.error();
    if (whole.error) whole.error = whole.error->In(whole.name);
    if (whole.capture || whole.released || whole.error) all.push_back(std::move(whole));
    std::ranges::move(results.tables, std::back_inserter(all));
    if (std::ranges::any_of(all, IsInterruptedResult)) break;
  }
  return all;
}

Result<std::vector<app::GroupTable>> ChosenGroups::TablesOf(const ChosenGroup& chosen, app::CheckpointPtr checkpoint) {
  std::vector<app::GroupTable> tables = LH_TRY(chosen.group->Tables(std::move(checkpoint)));
  if (chosen.group->has_many_tables()) {
    chosen.group->WarnOfUnusedSettings(tables);
    LH_TRY(CheckRequiredTables(chosen.choice, tables));
    const auto is_left_out = [&](const app::GroupTable& table) {
      return !chosen.choice.tables.Has(table.source.name());
    };
    if (std::erase_if(tables, is_left_out) > 0 && tables.empty() && !arguments_.Has("--allow-empty"))
      session_.env().events.Warn(fmt::format("{}: the arguments choose none of its tables", chosen.group->name()));
  }
  for (app::GroupTable& table : tables) {
    if (table.pipeline) AddOwnerCheck(*table.pipeline);
  }
  return tables;
}

void ChosenGroups::RunTurn(app::GroupTable& table, const PipelineStep& step, jobs::TableRun* run,
                           cdc::PipelineResult& result) {
  result.name = table.name;
  if (!table.pipeline) {
    result.error = table.pipeline.error().In(table.name);
    return;
  }
  result.format = table.pipeline->format;
  PipelineTurn turn(session_, table, step.use, run);
  if (const Status done = step.run(turn, result); !done) result.error = done.error().In(table.name);
}

Status ChosenGroups::RunStep(const ChosenGroup& chosen, std::vector<app::GroupTable> tables, const PipelineStep& step,
                             GroupResults& results) {
  results.tables.resize(tables.size());
  if (!chosen.group->has_many_tables()) {
    RunTurn(tables.front(), step, nullptr, results.tables.front());
    return {};
  }
  jobs::ManyTables many{.doing = step.doing, .in_turn = step.in_turn};
  for (const app::GroupTable& table : tables) many.names.push_back(table.name);
  Status ended = jobs::ForEachTable(session_.job(), many, [&](std::size_t i, jobs::TableRun& run) -> std::string_view {
    cdc::PipelineResult result;
    result.format = results.whole.format;
    RunTurn(tables[i], step, &run, result);
    results.tables[i] = std::move(result);
    return "";
  });
  std::erase_if(results.tables, [](const cdc::PipelineResult& result) { return result.name.empty(); });
  return ended;
}

PipelineResults ChosenGroups::RunEverywhere(const PipelineStep& step) {
  return ForEachGroup([&](const ChosenGroup& chosen, GroupResults& results) -> Status {
    std::vector<app::GroupTable> tables = LH_TRY(TablesOf(chosen));
    return RunStep(chosen, std::move(tables), step, results);
  });
}

void ChosenGroups::AddOwnerCheck(cdc::Pipeline& pipeline) {
  if (pipeline.format != cdc::TableFormat::kIceberg) return;
  pipeline.iceberg_options.assume_owner = arguments_.Has(AssumeOwnerOption().name);
  pipeline.iceberg_options.catalogs = [this, own = pipeline.bronze.table->catalog->name()] {
    const std::scoped_lock lock(catalogs_mutex_);
    auto opened = OpenCatalogsExcept(catalogs_, own, {});
    if (!opened) opened.error().hint = "Mend its settings, or take it out of the configuration.";
    return opened;
  };
}

report::PipelineView ChosenGroups::view() const {
  return {session_.job().dry_run, arguments_.Has("--verbose"), session_.style()};
}

report::Report ChosenGroups::Describe(const PipelineResults& results) const {
  return report::DescribePipelines(results, view());
}

}  // namespace lakehand::cli
