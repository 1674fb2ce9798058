#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "app/pipeline_choice.h"
#include "app/pipeline_group.h"
#include "app/pipeline_store.h"
#include "cli/command.h"
#include "jobs/cdc/results.h"
#include "jobs/many_tables.h"
#include "report/jobs/cdc.h"

// This file runs a step of a `cdc` command on each table that its arguments choose.

namespace lakehand::cli {

using PipelineResults = std::vector<cdc::PipelineResult>;

struct ChosenGroup {
  std::unique_ptr<app::PipelineGroup> group;
  app::PipelineChoice choice;
};

// GroupResults are what a command has done to one group.
struct GroupResults {
  cdc::PipelineResult whole;  // It is reported only if it has a capture, a release or an error.
  PipelineResults tables;
};

// A PipelineTurn is one table's part of a command. It owns only the store.
class PipelineTurn {
 public:
  // `run` is null unless the table is one of many. The table must have a pipeline.
  PipelineTurn(app::Session& session, app::GroupTable& table, app::PipelineUse use, jobs::TableRun* run)
      : session_(session), table_(table), use_(use), run_(run) {}

  [[nodiscard]] const jobs::JobEnv& job() const { return run_ != nullptr ? run_->job() : session_.job(); }
  [[nodiscard]] const cdc::Pipeline& pipeline() const { return *table_.pipeline; }
  [[nodiscard]] const capture::SourceTable& source() const { return table_.source; }
  // The first call opens the store, which may ask the catalogs.
  Result<cdc::Context> Open();

 private:
  app::Session& session_;
  app::GroupTable& table_;
  app::PipelineUse use_;
  jobs::TableRun* run_;
  std::shared_ptr<ObjectStore> store_;
};

struct PipelineStep {
  std::string_view doing;  // `doing` and `in_turn` are as in jobs::ManyTables.
  app::PipelineUse use = app::PipelineUse::kWrite;
  bool in_turn = false;
  // `run` is called from many threads, for one table each.
  std::function<Status(PipelineTurn& turn, cdc::PipelineResult& result)> run;
};

// ChosenGroups holds the groups and the catalogs of one command. `session` and `arguments` must outlive it.
class ChosenGroups {
 public:
  ChosenGroups(app::Session& session, const Arguments& arguments)
      : session_(session), arguments_(arguments), catalogs_(session) {}

  // Opens the groups that PIPELINE and --exclude choose, and makes no request. A mistake in any one's settings stops
  // them all.
  Status Open();

  [[nodiscard]] app::Session& session() const { return session_; }
  [[nodiscard]] const Arguments& arguments() const { return arguments_; }
  [[nodiscard]] app::Catalogs& catalogs() { return catalogs_; }
  [[nodiscard]] const std::vector<ChosenGroup>& all() const { return groups_; }

  // Calls `work` for each group in turn. One's failure does not stop the others.
  PipelineResults ForEachGroup(const std::function<Status(const ChosenGroup&, GroupResults&)>& work) const;
  // Returns the chosen tables. `checkpoint` is as in PipelineGroup::Tables.
  Result<std::vector<app::GroupTable>> TablesOf(const ChosenGroup& chosen, app::CheckpointPtr checkpoint = nullptr);
  // Runs `step` on tables of the group, side by side. A table's failure goes into its result. The call fails only if
  // some had no turn.
  Status RunStep(const ChosenGroup& chosen, std::vector<app::GroupTable> tables, const PipelineStep& step,
                 GroupResults& results);
  // Runs `step` on every chosen table.
  PipelineResults RunEverywhere(const PipelineStep& step);

  // Gives an Iceberg pipeline --assume-owner, and the catalogs in which other entries of its tables may be.
  void AddOwnerCheck(cdc::Pipeline& pipeline);
  [[nodiscard]] report::Report Describe(const PipelineResults& results) const;
  [[nodiscard]] report::PipelineView view() const;

 private:
  void RunTurn(app::GroupTable& table, const PipelineStep& step, jobs::TableRun* run, cdc::PipelineResult& result);

  app::Session& session_;
  const Arguments& arguments_;
  app::Catalogs catalogs_;
  std::mutex catalogs_mutex_;  // While a step runs, this guards `catalogs_`.
  std::vector<ChosenGroup> groups_;
};

}  // namespace lakehand::cli
