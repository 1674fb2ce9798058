#include "report/jobs/diff.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include <fmt/ranges.h>

#include "report/jobs/schema_changes.h"
#include "report/tally.h"

namespace lakehand::report {
namespace {

void AddDiffCounts(const diff::Counts& counts, bool has_key, Json& json) {
  json["inserted"] = counts.inserted;
  json["updated"] = has_key ? Json(counts.updated) : Json();
  json["deleted"] = counts.deleted;
}

Json DifferenceJson(const std::string& table, const diff::Difference& difference) {
  const bool has_key = !difference.key.empty();
  Json json = Json::object();
  json["table"] = table;
  json["from"] = NullIfEmpty(difference.from.id);
  json["to"] = NullIfEmpty(difference.to.id);
  json["key"] = difference.key;
  AddDiffCounts(difference.rows.total, has_key, json);
  json["ambiguous_keys"] = difference.rows.ambiguous_keys;
  json["differing_files"] = difference.differing_files;
  json["columns_left_out"] = difference.columns_left_out;
  Json partitions = Json::array();
  for (const auto& [partition, counts] : difference.rows.partitions) {
    AddDiffCounts(counts, has_key, partitions.emplace_back(Json::object({{"partition", partition}})));
  }
  json["partitions"] = std::move(partitions);
  json["schema_changes"] = SchemaChangesJson(difference.schema_changes);
  return json;
}

std::string DiffStateText(const diff::State& state) {
  static constexpr std::array<std::string_view, 3> kNouns{"snapshot", "instant", "day"};
  if (state.id.empty()) return "no commit";
  std::string text = fmt::format("{} {}", kNouns.at(std::to_underlying(state.kind)), state.id);
  if (state.committed_at) text += ", " + FormatSecond(*state.committed_at);
  return text;
}

// Returns a row for each partition or, if there are many, for those with the most changes and one for all the others.
std::string DiffPartitionsText(std::vector<diff::PartitionCounts> partitions, bool has_key, const Style& style) {
  constexpr std::size_t kMostRows = 20;
  if (partitions.size() == 1 && partitions.front().partition.empty()) return "";
  if (partitions.size() > kMostRows) {
    std::ranges::stable_sort(partitions, std::ranges::greater(), [](const auto& one) { return one.counts.sum(); });
    const auto others = std::span(partitions).subspan(kMostRows - 1);
    diff::PartitionCounts rest{fmt::format("({} more; --json lists them)", HumanCount(std::ssize(others)))};
    for (const diff::PartitionCounts& other : others) rest.counts += other.counts;
    partitions.resize(kMostRows - 1);
    partitions.push_back(std::move(rest));
  }
  std::vector<std::string> headings{"PARTITION", ">INSERTED", ">DELETED"};
  if (has_key) headings.insert(headings.end() - 1, ">UPDATED");
  TextTable table(std::move(headings));
  for (const auto& [partition, counts] : partitions) {
    std::vector<Cell> row{partition.empty() ? "(unpartitioned)" : partition, HumanCount(counts.inserted)};
    if (has_key) row.emplace_back(HumanCount(counts.updated));
    row.emplace_back(HumanCount(counts.deleted));
    table.Add(std::move(row));
  }
  return table.Render(style);
}

std::string DiffSummary(const std::string& table, const diff::Difference& difference, const Style& style) {
  const diff::Counts& total = difference.rows.total;
  const std::string name = Paint(style, Tone::kStrong, table);
  if (total.sum() == 0) return fmt::format("{}: no row differs.\n", name);
  const bool has_key = !difference.key.empty();
  std::string text;
  if (!has_key) {
    text += Paint(style, Tone::kFaint,
                  "Without a key, a changed row is a delete and an insert. For updates, add --key COLUMN.");
    text += '\n';
  }
  return text + fmt::format("{}: {} inserted, {}{} deleted. --rows prints them.\n", name,
                            Counted(total.inserted, "row"), has_key ? HumanCount(total.updated) + " updated, " : "",
                            HumanCount(total.deleted));
}

}  // namespace

Report DescribeDifference(const std::string& table, const diff::Difference& difference, const Style& style) {
  TextTable facts;
  facts.Add({"from", DiffStateText(difference.from)});
  facts.Add({"to", DiffStateText(difference.to)});
  if (!difference.key.empty()) facts.Add({"key", fmt::to_string(fmt::join(difference.key, ", "))});
  for (const auto& change : difference.schema_changes) facts.Add({"schema", SchemaChangeText(change)});

  Report report{.json = DifferenceJson(table, difference), .text = facts.Render(style) + "\n"};
  const std::string partitions = DiffPartitionsText(difference.rows.partitions, !difference.key.empty(), style);
  if (!partitions.empty()) report.text += partitions + "\n";
  report.text += DiffSummary(table, difference, style);
  return report;
}

}  // namespace lakehand::report
