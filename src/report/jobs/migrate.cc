#include "report/jobs/migrate.h"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/ranges.h>

#include "base/text.h"
#include "report/tally.h"

namespace lakehand::report {
namespace {

using migrate::TableOutcome;

struct Words {
  const char* name;
  const char* done;
  const char* planned;
  Tone tone;
};

const Words& WordsFor(TableOutcome outcome) {
  static constexpr auto kWords = std::to_array<Words>({
      {"moved", "moved", "to move", Tone::kGood},
      {"registered", "registered", "to register", Tone::kGood},
      {"undone", "undone", "to undo", Tone::kGood},
      {"already_done", "already done", "already done", Tone::kFaint},
      {"source_changed", "source changed", "source changed", Tone::kWarning},
      {"touched", "touched since", "touched since", Tone::kWarning},
      {"failed", "failed", "refused", Tone::kBad},
      {"plan_outdated", "changed since the plan", "changed since the plan", Tone::kWarning},
  });
  return kWords.at(std::to_underlying(outcome));
}

std::string TargetWrite(const migrate::MigratedTable& table_result, bool undo) {
  if (table_result.target_action != migrate::Action::kUpdate || !table_result.target_was_mirror) {
    return fmt::format("{} target", migrate::ActionName(table_result.target_action));
  }
  return undo ? "make target a mirror again" : "turn the mirror into the table itself";
}

// Lists a table's writes, in the order in which they are made.
std::string Writes(const migrate::MigratedTable& table_result, bool undo) {
  std::vector<std::string> writes;
  if (table_result.target_action != migrate::Action::kNone) writes.push_back(TargetWrite(table_result, undo));
  if (table_result.source_action != migrate::Action::kNone) {
    writes.insert(undo ? writes.begin() : writes.end(), undo ? "restore source" : "drop source");
  }
  return fmt::format("{}", fmt::join(writes, ", "));
}

Outcome OutcomeOfMigratedTable(const migrate::MigratedTable& table_result) {
  if (table_result.outcome == TableOutcome::kTouched || table_result.outcome == TableOutcome::kPlanOutdated) {
    return Outcome::kDrift;
  }
  return table_result.error ? OutcomeOf(*table_result.error) : Outcome::kOk;
}

Json WithRemarks(Json json, const migrate::Remarks& remarks) {
  json["not_moved"] = remarks.not_moved;
  json["notes"] = remarks.notes;
  json["warnings"] = remarks.warnings;
  return json;
}

Json TableJson(const migrate::MigratedTable& table_result) {
  return WithRemarks({{"source", table_result.source},
                      {"target", table_result.target},
                      {"result", WordsFor(table_result.outcome).name},
                      {"source_action", migrate::ActionName(table_result.source_action)},
                      {"target_action", migrate::ActionName(table_result.target_action)},
                      {"table_uuid", NullIfEmpty(table_result.table_uuid)},
                      {"metadata_location", NullIfEmpty(table_result.metadata_location)},
                      {"error", JsonOrNull(table_result.error.transform(ErrorJson))},
                      {"kind", migrate::KindName(table_result.kind)},
                      {"location", NullIfEmpty(table_result.location)},
                      {"partitions", JsonOrNull(table_result.partitions)},
                      {"target_was_mirror", table_result.target_was_mirror}},
                     table_result.remarks);
}

Json MigratedNamespaceJson(const migrate::MigratedNamespace& ns) {
  return WithRemarks({{"source", ns.source},
                      {"target", ns.target},
                      {"target_action", migrate::ActionName(ns.target_action)},
                      {"location", NullIfEmpty(ns.location)}},
                     ns.remarks);
}

std::string PlanLine(std::string_view label, std::string_view value) {
  return value.empty() ? "" : fmt::format("    {:<10}{}\n", label, Printable(value));
}

std::string RemarkLines(const migrate::Remarks& remarks) {
  std::string text;
  for (const std::string& phrase : remarks.not_moved) text += PlanLine("not moved", phrase);
  for (const std::string& note : remarks.notes) text += PlanLine("note", note);
  for (const std::string& warning : remarks.warnings) text += PlanLine("warning", warning);
  return text;
}

std::string DescribeEntryKind(const migrate::MigratedTable& table_result) {
  constexpr std::array kNouns = {"a Hive table", "a Hudi table", "a view"};
  if (!table_result.kind) return "";
  const std::int64_t partitions = table_result.partitions.value_or(0);
  return kNouns.at(std::to_underlying(*table_result.kind)) +
         (partitions == 0 ? std::string() : " with " + Counted(partitions, "partition"));
}

// Returns the plan of a dry run as whole lines, which a terminal's width does not cut, so that it can be pasted into a
// ticket.
std::string PlanText(const MigrationRun& run, const migrate::MigrateResult& results, const Style& style) {
  std::string text =
      fmt::format("Plan of {}. Only catalog entries change: no file is copied or deleted.\n", FormatSecond(style.now));
  const char* arrow = run.undo ? "<-" : "->";
  for (const migrate::MigratedNamespace& ns : results.namespaces) {
    const bool creates = ns.target_action == migrate::Action::kCreate;
    const std::string remarks = RemarkLines(ns.remarks);
    if (!creates && remarks.empty()) continue;
    text += fmt::format("\n{} {} {}: {}\n", Printable(ns.source), arrow, Printable(ns.target),
                        creates ? "namespace to create" : "namespace left as it is");
    text += PlanLine("location", ns.location) + remarks;
  }
  for (const migrate::MigratedTable& table_result : results.tables) {
    const Words& words = WordsFor(table_result.outcome);
    text += fmt::format("\n{} {} {}: {}\n", Printable(table_result.source), arrow, Printable(table_result.target),
                        Paint(style, words.tone, words.planned));
    text += PlanLine("entry", DescribeEntryKind(table_result));
    text += PlanLine("steps", Writes(table_result, run.undo));
    text += PlanLine("location", table_result.location);
    text += PlanLine("metadata", table_result.metadata_location);
    text += PlanLine("uuid", table_result.table_uuid);
    text += RemarkLines(table_result.remarks);
    if (table_result.error) text += PlanLine("why", table_result.error->message);
  }
  for (const migrate::Skipped& other : results.skipped) {
    text += Printable(fmt::format("{}: skipped, as it is {}", other.table, other.reason)).insert(0, "\n") + '\n';
  }
  text += '\n';
  if (!run.undo) {
    text +=
        "Grants, constraints, partition indexes and column statistics do not move, and an undo does not restore "
        "them.\n";
  }
  return text + "Before the run, stop every writer of these tables.\n";
}

std::string NotMovedLine(const std::string& name, const migrate::Remarks& remarks) {
  if (remarks.not_moved.empty()) return "";
  return Printable(fmt::format("Not moved from {}: {}.", name, fmt::join(remarks.not_moved, "; "))) + '\n';
}

std::string ResultText(const MigrationRun& run, const migrate::MigrateResult& results, const Style& style) {
  TextTable text({"SOURCE", "TARGET", "RESULT", ""});
  std::string not_moved;
  for (const migrate::MigratedNamespace& ns : results.namespaces) not_moved += NotMovedLine(ns.source, ns.remarks);
  for (const migrate::MigratedTable& table_result : results.tables) {
    const Words& words = WordsFor(table_result.outcome);
    text.Add({table_result.source,
              table_result.target,
              {words.done, words.tone},
              {Writes(table_result, run.undo), Tone::kFaint}});
    not_moved += NotMovedLine(table_result.source, table_result.remarks);
  }
  for (const migrate::Skipped& other : results.skipped) {
    text.Add({other.table, "", {"skipped", Tone::kFaint}, other.reason});
  }
  return text.Render(style) + not_moved;
}

// Returns the commands that may follow this one, a line each.
std::string NextCommands(const MigrationRun& run, const migrate::MigrateResult& results) {
  std::string text;
  std::set<std::string_view> kinds;
  for (const migrate::Skipped& other : results.skipped) {
    if (other.kind) kinds.insert(migrate::KindName(other.kind));
  }
  if (!kinds.empty()) text += fmt::format("To move the skipped entries too, add --include {}\n", fmt::join(kinds, ","));
  if (!run.plan.empty()) text += Printable("To apply this plan: lakehand migrate --plan " + ShellWord(run.plan)) + '\n';
  const bool all_refused = std::ranges::all_of(results.tables, [](const migrate::MigratedTable& table_result) {
    return table_result.error && table_result.target_action == migrate::Action::kNone &&
           table_result.error->kind != ErrorKind::kUnknown;
  });
  if (!run.undo && !run.receipt.empty() && !all_refused) {
    text += Printable("To go back: lakehand migrate --undo " + ShellWord(run.receipt)) + '\n';
  }
  return text;
}

std::string Summary(const MigrationRun& run, const migrate::MigrateResult& results) {
  Tally tally;
  for (const migrate::MigratedTable& table_result : results.tables) {
    tally.Add(run.dry_run ? WordsFor(table_result.outcome).planned : WordsFor(table_result.outcome).done);
  }
  for (std::size_t i = 0; i < results.skipped.size(); ++i) tally.Add("skipped");
  const std::int64_t count = std::ssize(results.tables) + std::ssize(results.skipped);
  return fmt::format("{}{}.{}\n", Counted(count, "table"), count == 0 ? "" : ": " + tally.Text(),
                     run.dry_run ? " Nothing was written." : "");
}

}  // namespace

Report DescribeMigration(const MigrationRun& run, const migrate::MigrateResult& results, const Style& style) {
  Report report;
  Json tables = Json::array();
  Json skipped = Json::array();
  std::vector<Outcome> outcomes;
  for (const migrate::MigratedTable& table_result : results.tables) {
    tables.push_back(TableJson(table_result));
    outcomes.push_back(OutcomeOfMigratedTable(table_result));
    if (table_result.error) report.errors.push_back(*table_result.error);
  }
  for (const migrate::Skipped& other : results.skipped) {
    skipped.push_back({{"table", other.table}, {"reason", other.reason}});
  }
  report.outcome = CombineOutcomes(outcomes);
  report.json = {{"dry_run", run.dry_run}, {"undo", run.undo}, {"receipt", NullIfEmpty(run.receipt)}};
  if (results.tables.size() == 1 && !report.errors.empty()) report.json["error"] = ErrorJson(report.errors.front());
  report.json["tables"] = std::move(tables);
  report.json["skipped"] = std::move(skipped);
  report.json["namespaces"] = Json::array();
  for (const migrate::MigratedNamespace& ns : results.namespaces) {
    report.json["namespaces"].push_back(MigratedNamespaceJson(ns));
  }
  report.json["plan"] = results.plan;

  report.text = run.dry_run ? PlanText(run, results, style) : ResultText(run, results, style);
  report.text += NextCommands(run, results) + Summary(run, results);
  return report;
}

}  // namespace lakehand::report
