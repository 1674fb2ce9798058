#include "report/jobs/inventory.h"

#include <array>

#include <fmt/ranges.h>

#include "report/tally.h"

namespace lakehand::report {
namespace {

using inventory::Change;
using inventory::TableStatus;

// A narrower terminal does without snapshot ids, which people seldom read.
constexpr int kWidthWithIds = 120;

std::string NameOf(Change change) {
  constexpr std::array kNames = {"new", "changed", "unchanged", "dropped", "failed", "skipped"};
  return kNames.at(std::to_underlying(change));
}

Json FreshnessJson(inventory::FreshnessChange change) {
  if (change == inventory::FreshnessChange::kNone) return {};
  return change == inventory::FreshnessChange::kTurnedStale ? "stale" : "recovered";
}

Json ReadabilityJson(inventory::ReadabilityChange change) {
  if (change == inventory::ReadabilityChange::kNone) return {};
  return change == inventory::ReadabilityChange::kTurnedUnreadable ? "unreadable" : "recovered";
}

Duration AgeAt(Time now, Time then) { return std::max(now - then, Duration::zero()); }

// Returns a sentence that names the table, and compares its age with its limit. The table must have a limit.
std::string FreshnessSentence(const inventory::InventoriedTable& table_result, Time now) {
  const char* verdict = table_result.state.status == TableStatus::kStale ? "is stale" : "has recovered";
  const std::optional<Time> since = table_result.AgeCountedFrom();
  if (!since) return fmt::format("{} {}: it has no current snapshot", table_result.table, verdict);
  return fmt::format("{} {}: its last {} was {} ago, and the limit is {}", table_result.table, verdict,
                     table_result.limit->any_commit ? "commit" : "change of rows", HumanDuration(AgeAt(now, *since)),
                     HumanDuration(table_result.limit->max_age));
}

// Returns what a table's row says beside its figures: its former name; how old its data is, unless that is the age of
// its last commit; and which limit it has passed.
Cell InventoryNote(const inventory::InventoriedTable& table_result, Time now) {
  const inventory::TableState& state = table_result.state;
  const bool stale = state.status == TableStatus::kStale;
  std::vector<std::string> parts;
  if (table_result.renamed_from) parts.push_back("was " + *table_result.renamed_from);
  if (state.last_data_at && state.last_data_at != state.last_commit_at)
    parts.push_back(fmt::format("last data {} ago", HumanDuration(AgeAt(now, *state.last_data_at))));
  if (stale) parts.push_back("stale: the limit is " + HumanDuration(table_result.limit->max_age));
  return {fmt::format("{}", fmt::join(parts, "; ")), stale ? Tone::kBad : Tone::kFaint};
}

Json TableJson(const inventory::InventoriedTable& table_result) {
  const inventory::TableState& state = table_result.state;
  return {{"table", table_result.table},
          {"change", NameOf(table_result.change)},
          {"renamed_from", JsonOrNull(table_result.renamed_from)},
          {"renamed_to", JsonOrNull(table_result.renamed_to)},
          {"status", NameOf(state.status)},
          {"table_uuid", JsonOrNull(state.uuid)},
          {"metadata_location", JsonOrNull(state.metadata_location)},
          {"snapshots", JsonOrNull(state.snapshots)},
          {"snapshot_id", JsonOrNull(state.snapshot_id)},
          {"last_commit_at", JsonOrNull(state.last_commit_at)},
          {"last_data_at", JsonOrNull(state.last_data_at)},
          {"bytes", JsonOrNull(state.size_bytes)},
          {"records", JsonOrNull(state.records)},
          {"freshness_change", FreshnessJson(table_result.freshness_change)},
          {"readability_change", ReadabilityJson(table_result.readability_change)},
          {"error", JsonOrNull(table_result.error.transform(ErrorJson))}};
}

std::string WordFor(const inventory::InventoriedTable& table_result, bool has_outputs) {
  if (table_result.renamed_from) return "renamed";
  // Without outputs there is no earlier run to compare with.
  return table_result.change == Change::kNew && !has_outputs ? "read" : NameOf(table_result.change);
}

std::vector<Cell> TableRow(const inventory::InventoriedTable& table_result, const std::string& word,
                           const Style& style) {
  const inventory::TableState& state = table_result.state;
  const auto without_figures = [&](Tone tone, Cell note) -> std::vector<Cell> {
    return {table_result.table, {word, tone}, "", "", "", "", std::move(note)};
  };
  if (table_result.change == Change::kSkipped)
    return without_figures(Tone::kFaint, {table_result.skip_reason, Tone::kFaint});
  if (table_result.change == Change::kDropped) return without_figures(Tone::kWarning, "");
  if (table_result.change == Change::kFailed) return without_figures(Tone::kBad, std::string(NameOf(state.status)));
  const auto age = [&](Time time) { return HumanDuration(AgeAt(style.now, time)) + " ago"; };
  const bool stale = state.status == TableStatus::kStale;
  return {table_result.table,
          {word, table_result.change == Change::kUnchanged ? Tone::kFaint : Tone::kGood},
          {state.last_commit_at.transform(age).value_or("never"), stale ? Tone::kBad : Tone::kPlain},
          HumanCount(state.snapshots.value_or(0)),
          state.size_bytes.transform(HumanSize).value_or(""),
          style.width > 0 && style.width < kWidthWithIds ? "" : state.snapshot_id.value_or(""),
          InventoryNote(table_result, style.now)};
}

Outcome OutcomeOfInventory(const inventory::InventoryResult& results, const std::optional<PageFile>& page) {
  std::vector<Outcome> outcomes;
  for (const inventory::InventoriedTable& table_result : results.tables) {
    if (table_result.change == Change::kSkipped) continue;
    const Outcome if_read = table_result.state.status == TableStatus::kStale ? Outcome::kDrift : Outcome::kOk;
    outcomes.push_back(table_result.error ? Outcome::kFailed : if_read);
  }
  if (results.state_error) outcomes.push_back(OutcomeOf(*results.state_error));
  if (page && page->error) outcomes.push_back(OutcomeOf(*page->error));
  return CombineOutcomes(outcomes);
}

std::string WritesText(const inventory::OutputNames& into, const inventory::InventoryResult& results, bool dry_run) {
  std::vector<std::string> names;
  if (results.inventory_written) names.push_back(into.inventory.Describe());
  if (results.state_written) names.push_back(into.state.Describe());
  if (names.empty()) return results.state_error ? "" : " Nothing to write.";
  const bool adopts = names == results.adopted;
  const char* done = adopts ? "Adopted" : "Wrote";
  const char* planned = adopts ? "Would adopt" : "Would write";
  return Printable(fmt::format(" {} {}.", dry_run ? planned : done, fmt::join(names, " and ")));
}

std::string PageText(const std::optional<PageFile>& page, bool dry_run) {
  if (!page || page->error) return "";
  return Printable(fmt::format(" The page {} {}.", dry_run ? "would be" : "is", page->typed));
}

}  // namespace

Report DescribeInventory(const inventory::Request& request, const inventory::InventoryResult& results,
                         const std::optional<PageFile>& page, const InventoryFilter& only, bool dry_run,
                         const Style& style) {
  Report report{.outcome = OutcomeOfInventory(results, page)};
  TextTable text({"TABLE", "RESULT", ">COMMITTED", ">SNAPSHOTS", ">SIZE", "CURRENT", ""});
  Json tables = Json::array();
  Json skipped = Json::array();
  Tally tally;
  std::int64_t counted = 0;
  std::int64_t shown = 0;
  for (const inventory::InventoriedTable& table_result : results.tables) {
    const bool passes = only.Passes(table_result);
    // The text has one row for a renamed table, under its new name.
    if (!table_result.IsFormerName()) {
      const std::string word = WordFor(table_result, request.into.has_value());
      tally.Add(word);
      ++counted;
      shown += passes ? 1 : 0;
      if (passes) text.Add(TableRow(table_result, word, style));
    }
    if (table_result.change == Change::kSkipped) {
      if (passes) skipped.push_back({{"table", table_result.table}, {"reason", table_result.skip_reason}});
      continue;
    }
    if (passes) tables.push_back(TableJson(table_result));
    if (table_result.state.status == TableStatus::kStale) {
      report.problems.push_back(FreshnessSentence(table_result, style.now));
      if (request.into) report.already_alerted.insert(report.problems.back());
    }
    if (table_result.error) {
      report.errors.push_back(*table_result.error);
      if (request.into && table_result.readability_change == inventory::ReadabilityChange::kNone)
        report.already_alerted.insert(table_result.error->message);
    }
  }
  if (results.state_error) report.errors.push_back(*results.state_error);
  if (page && page->error) report.errors.push_back(*page->error);

  const auto& into = request.into;
  const std::int64_t stale = std::ssize(report.problems);
  report.json = {{"dry_run", dry_run},
                 {"inventory_table", into ? Json(into->inventory.Describe()) : Json()},
                 {"state_table", into ? Json(into->state.Describe()) : Json()},
                 {"inventory_written", results.inventory_written},
                 {"state_written", results.state_written},
                 {"adopted", results.adopted},
                 {"html", page && !page->error ? Json(page->path) : Json()}};
  if (page && page->error) report.json["error"] = ErrorJson(*page->error);
  if (results.state_error) report.json["error"] = ErrorJson(*results.state_error);
  report.json["tables"] = std::move(tables);
  report.json["skipped"] = std::move(skipped);
  const std::string shown_text =
      only.states().empty() ? "" : fmt::format(" Shown: {} {}.", HumanCount(shown), fmt::join(only.states(), " or "));
  report.text = fmt::format("{}{}{}{}.{}{}{}\n", text.Render(style), Counted(counted, "table"),
                            results.tables.empty() ? "" : ": " + tally.Text(),
                            stale == 0 ? "" : fmt::format("; {} stale", HumanCount(stale)), shown_text,
                            into ? WritesText(*into, results, dry_run) : "", PageText(page, dry_run));
  return report;
}

void AddMetricsAndNotices(const inventory::Request& request, const inventory::InventoryResult& results, Time now,
                          Report& report) {
  using inventory::Change;
  using inventory::FreshnessChange;
  using enum Metric::Name;
  report.drift_is_in_notices = request.into.has_value();
  for (const inventory::InventoriedTable& table_result : results.tables) {
    if (table_result.error || table_result.change == Change::kSkipped || table_result.change == Change::kDropped)
      continue;
    const inventory::TableState& state = table_result.state;
    if (state.records) report.metrics.push_back({kRows, table_result.table, *state.records});
    if (state.size_bytes) report.metrics.push_back({kBytesStored, table_result.table, *state.size_bytes});
    if (const auto since = table_result.AgeCountedFrom())
      report.metrics.push_back({kLagSeconds, table_result.table, AgeAt(now, *since) / std::chrono::seconds(1)});

    if (table_result.readability_change == inventory::ReadabilityChange::kRecovered)
      report.notices.push_back(table_result.table + " has recovered: it can be read again");
    if (table_result.freshness_change != FreshnessChange::kNone)
      report.notices.push_back(FreshnessSentence(table_result, now));
  }
}

}  // namespace lakehand::report
