#include "report/jobs/iceberg_table.h"

#include <algorithm>
#include <ranges>

#include <fmt/ranges.h>

#include "iceberg/spec/last_data.h"
#include "iceberg/spec/partition_terms.h"
#include "report/tally.h"

namespace lakehand::report {
namespace {

using iceberg::Snapshot;
using iceberg::TableMetadata;

constexpr std::size_t kSnapshotsShown = 20;

Json MirrorOf(const catalog::Entry& entry) { return entry.mirror ? Json(entry.mirror->source()) : Json(); }
std::string IdText(std::int64_t id) { return std::to_string(id); }

std::optional<std::int64_t> Total(const TableMetadata& metadata, const std::string& key) {
  const Snapshot* current = metadata.current_snapshot();
  return current == nullptr ? 0 : current->SummaryCount(key);
}

// Returns when the current snapshot became current. After a rollback this is later than the snapshot's commit.
std::optional<Time> CurrentSince(const TableMetadata& metadata) {
  const Snapshot* current = metadata.current_snapshot();
  if (current == nullptr) return std::nullopt;
  const auto log = metadata.SnapshotLog();
  return !log.empty() && log.back().snapshot_id == current->id ? log.back().at : current->committed_at;
}

std::optional<Time> LastDataTime(const TableMetadata& metadata) {
  return iceberg::FindLastData(metadata).transform(
      [](const iceberg::LastData& last) { return last.snapshot->committed_at; });
}

std::vector<std::string> Partitioning(const TableMetadata& metadata) {
  return iceberg::PartitionTerms(metadata.DefaultPartitionFields(), metadata.schema());
}

std::vector<const Snapshot*> OldestFirst(const TableMetadata& metadata) {
  std::vector<const Snapshot*> snapshots;
  for (const Snapshot& snapshot : metadata.snapshots()) snapshots.push_back(&snapshot);
  std::ranges::stable_sort(snapshots, {},
                           [](const Snapshot* s) { return std::pair(s->sequence_number, s->committed_at); });
  return snapshots;
}

std::vector<std::string> RefsOf(const std::vector<iceberg::SnapshotRef>& refs, const Snapshot& snapshot) {
  std::vector<std::string> names;
  for (const iceberg::SnapshotRef& ref : refs) {
    if (ref.snapshot_id == snapshot.id) names.push_back(ref.name);
  }
  return names;
}

Json ColumnsJson(const TableMetadata& metadata) {
  Json columns = Json::array();
  for (const iceberg::Field& field : metadata.schema().fields) {
    columns.push_back({{"id", field.id},
                       {"name", field.name},
                       {"type", TypeText(field)},
                       {"required", field.required},
                       {"doc", NullIfEmpty(field.doc)}});
  }
  return columns;
}

Json SnapshotsJson(const TableMetadata& metadata) {
  const auto refs = metadata.Refs();
  Json snapshots = Json::array();
  for (const Snapshot* snapshot : OldestFirst(metadata)) {
    snapshots.push_back({{"snapshot_id", IdText(snapshot->id)},
                         {"parent_id", JsonOrNull(snapshot->parent_id.transform(IdText))},
                         {"committed_at", FormatTime(snapshot->committed_at)},
                         {"operation", JsonOrNull(snapshot->SummaryText("operation"))},
                         {"refs", RefsOf(refs, *snapshot)},
                         {"manifest_list", JsonOrNull(snapshot->manifest_list)},
                         {"summary", snapshot->summary}});
  }
  return snapshots;
}

Json TableJson(const std::string& name, const catalog::LoadedTable& table) {
  const TableMetadata& metadata = table.file.metadata;
  const Snapshot* current = metadata.current_snapshot();
  return {{"table", NullIfEmpty(name)},
          {"format", "iceberg"},
          {"format_version", metadata.format_version()},
          {"table_uuid", NullIfEmpty(metadata.uuid())},
          {"location", metadata.location()},
          {"metadata_location", table.file.path},
          {"mirror_of", MirrorOf(table.entry)},
          {"partitioned_by", Partitioning(metadata)},
          {"snapshot_id", current == nullptr ? Json() : Json(IdText(current->id))},
          {"current_since", JsonOrNull(CurrentSince(metadata))},
          {"last_data_at", JsonOrNull(LastDataTime(metadata))},
          {"records", JsonOrNull(Total(metadata, "total-records"))},
          {"data_files", JsonOrNull(Total(metadata, "total-data-files"))},
          {"delete_files", JsonOrNull(Total(metadata, "total-delete-files"))},
          {"size_bytes", JsonOrNull(Total(metadata, "total-files-size"))},
          {"columns", ColumnsJson(metadata)},
          {"snapshots", SnapshotsJson(metadata)},
          {"properties", metadata.Properties()}};
}

std::string FactsText(const std::string& name, const catalog::LoadedTable& table, const Style& style) {
  const TableMetadata& metadata = table.file.metadata;
  TextTable facts;
  const auto add = [&](const char* label, const std::string& value) {
    if (!value.empty()) facts.Add({{label, Tone::kFaint}, value});
  };
  add("Table", name);
  add("Mirror of", table.entry.mirror ? table.entry.mirror->source() : "");
  add("Format", fmt::format("Iceberg, version {}", metadata.format_version()));
  add("UUID", metadata.uuid());
  add("Location", metadata.location());
  add("Metadata", table.file.path);
  add("Partitioned by", fmt::format("{}", fmt::join(Partitioning(metadata), ", ")));
  if (const auto since = CurrentSince(metadata)) {
    add("Current snapshot", fmt::format("{}, since {}", metadata.current_snapshot()->id, FormatSecond(*since)));
  }
  if (const auto last = iceberg::FindLastData(metadata)) {
    const std::string time = FormatSecond(last->snapshot->committed_at);
    add("Last data", last->changed_rows ? time : "none since " + time);
  }
  return facts.Render(style);
}

std::string ColumnsText(const TableMetadata& metadata, const Style& style) {
  TextTable columns({"COLUMN", "TYPE", ""});
  for (const iceberg::Field& field : metadata.schema().fields) {
    columns.Add({field.name, TypeText(field) + (field.required ? " not null" : ""), {field.doc, Tone::kFaint}});
  }
  return columns.Render(style);
}

std::string SnapshotsText(const TableMetadata& metadata, const Style& style) {
  const auto refs = metadata.Refs();
  const std::vector<const Snapshot*> snapshots = OldestFirst(metadata);
  const std::size_t hidden = snapshots.size() - std::min(snapshots.size(), kSnapshotsShown);
  TextTable text({"SNAPSHOT", "COMMITTED", "OPERATION", ">ADDED", ">DELETED", "ENGINE", "REFS"});
  for (const Snapshot* snapshot : std::span(snapshots).subspan(hidden)) {
    const auto count = [&](const char* key) { return snapshot->SummaryCount(key).transform(HumanCount).value_or(""); };
    text.Add({IdText(snapshot->id),
              FormatSecond(snapshot->committed_at),
              snapshot->SummaryText("operation").value_or(""),
              count("added-records"),
              count("deleted-records"),
              snapshot->Engine().value_or(""),
              {fmt::format("{}", fmt::join(RefsOf(refs, *snapshot), ", ")), Tone::kGood}});
  }
  if (snapshots.empty()) return "";
  return text.Render(style) + (hidden == 0 ? "" : fmt::format("... and {} older; --json lists all\n", hidden)) + '\n';
}

std::string SizeText(const TableMetadata& metadata) {
  std::vector<std::string> parts = {Counted(std::ssize(metadata.snapshots()), "snapshot")};
  const std::int64_t delete_files = Total(metadata, "total-delete-files").value_or(0);
  if (const auto rows = Total(metadata, "total-records"))
    parts.push_back(Counted(*rows, "row") + (delete_files > 0 ? " before deletes" : ""));
  if (const auto files = Total(metadata, "total-data-files")) parts.push_back(Counted(*files, "data file"));
  if (delete_files > 0) parts.push_back(Counted(delete_files, "delete file"));
  if (const auto bytes = Total(metadata, "total-files-size")) parts.push_back(HumanSize(*bytes));
  return fmt::format("{}.\n", fmt::join(parts, ", "));
}

}  // namespace

Report DescribeListing(const catalog::Catalog& catalog, const catalog::Selected& selected, const Style& style) {
  TextTable text;
  Json tables = Json::array();
  Json skipped = Json::array();
  for (const catalog::Entry& entry : selected.tables) {
    const std::string name = catalog.Describe(entry.name);
    text.Add({name, {entry.mirror ? "mirror of " + entry.mirror->source() : "", Tone::kFaint}});
    tables.push_back(
        {{"table", name}, {"metadata_location", NullIfEmpty(entry.metadata_location)}, {"mirror_of", MirrorOf(entry)}});
  }
  for (const catalog::Entry& entry : selected.skipped) {
    text.Add({catalog.Describe(entry.name), {entry.skip_reason, Tone::kFaint}});
    skipped.push_back({{"table", catalog.Describe(entry.name)}, {"reason", entry.skip_reason}});
  }
  Report report;
  report.text = fmt::format("{}{}{}.\n", text.Render(style), Counted(std::ssize(selected.tables), "table"),
                            skipped.empty() ? "" : " and " + Counted(std::ssize(selected.skipped), "other"));
  report.json["tables"] = std::move(tables);
  report.json["skipped"] = std::move(skipped);
  return report;
}

Report DescribeIcebergTable(const std::string& name, const catalog::LoadedTable& table, const Style& style) {
  const TableMetadata& metadata = table.file.metadata;
  return {.json = TableJson(name, table),
          .text = fmt::format("{}\n{}\n{}{}", FactsText(name, table, style), ColumnsText(metadata, style),
                              SnapshotsText(metadata, style), SizeText(metadata))};
}

}  // namespace lakehand::report
