#include <array>

#include "report/jobs/history_forms.h"
#include "report/jobs/schema_changes.h"
#include "report/jobs/snapshot_writer.h"
#include "report/report.h"
#include "report/tally.h"

namespace lakehand::report {
namespace {

// A HistoryEventJson adds an event's kind, and the members of that kind, to its JSON.
struct HistoryEventJson {
  void operator()(const history::Creation& /*creation*/) const { json["event"] = "create"; }

  void operator()(const history::Commit& commit) const {
    static constexpr std::array<std::pair<const char*, const char*>, 9> kCounts{{
        {"added_records", "added-records"},
        {"deleted_records", "deleted-records"},
        {"added_position_deletes", "added-position-deletes"},
        {"added_equality_deletes", "added-equality-deletes"},
        {"total_records", "total-records"},
        {"added_data_files", "added-data-files"},
        {"deleted_data_files", "deleted-data-files"},
        {"added_delete_files", "added-delete-files"},
        {"removed_delete_files", "removed-delete-files"},
    }};
    const iceberg::Snapshot& snapshot = commit.snapshot;
    json["event"] = "commit";
    json["snapshot_id"] = IdJson(snapshot.id);
    json["parent_id"] = IdJson(snapshot.parent_id);
    json["operation"] = JsonOrNull(snapshot.SummaryText("operation"));
    json["branch"] = JsonOrNull(commit.branch);
    json["staged"] = commit.staged;
    json["expired"] = table.expired.contains(snapshot.id);
    json["schema_id"] = JsonOrNull(snapshot.schema_id);
    json["writer"] = SnapshotWriterJson(snapshot);
    for (const auto& [member, key] : kCounts) json[member] = JsonOrNull(snapshot.SummaryCount(key));
    json["summary"] = ObjectOf({snapshot.summary.begin(), snapshot.summary.end()});
  }

  void operator()(const history::SchemaUpdate& update) const {
    json["event"] = "schema";
    json["schema_id"] = update.schema_id;
    json["schema_changes"] = SchemaChangesJson(update.changes);
  }

  void operator()(const history::PartitioningUpdate& update) const {
    json["event"] = "partitioning";
    json["before"] = update.before;
    json["after"] = update.after;
  }

  void operator()(const history::RefUpdate& update) const {
    constexpr std::array kNames = {"created", "moved", "rolled_back", "removed"};
    json["event"] = "ref";
    json["ref"] = update.name;
    json["type"] = update.type;
    json["change"] = kNames.at(std::to_underlying(update.kind));
    json["from"] = IdJson(update.from);
    json["to"] = IdJson(update.to);
  }

  void operator()(const history::Expiry& expiry) const {
    json["event"] = "expire";
    json["snapshots"] = expiry.snapshots;
  }

  const history::TableHistory& table;
  Json& json;
};

Json HistoryTableJson(const history::TableHistory& table) {
  Json gaps = Json::array();
  for (const history::Gap& gap : table.gaps) {
    gaps.push_back(
        {{"earliest", JsonOrNull(gap.when.earliest)}, {"latest", FormatTime(gap.when.latest)}, {"reason", gap.why}});
  }
  return {{"table", table.table},
          {"status", StatusName(table.error ? Outcome::kFailed : Outcome::kOk)},
          {"table_uuid", NullIfEmpty(table.uuid)},
          {"metadata_location", NullIfEmpty(table.metadata_location)},
          {"gaps", std::move(gaps)},
          {"error", JsonOrNull(table.error.transform(ErrorJson))}};
}

}  // namespace

Json HistoryJson(std::span<const history::TableHistory> tables, std::span<const EventOfTable> events,
                 const history::Period& period) {
  Json json{{"since", JsonOrNull(period.since)},
            {"until", JsonOrNull(period.until)},
            {"tables", Json::array()},
            {"events", Json::array()}};
  for (const history::TableHistory& table : tables) json["tables"].push_back(HistoryTableJson(table));
  for (const auto& [table, event] : events) {
    const history::When& when = event->when;
    Json item{{"table", table->table}, {"time", when.IsExact() ? Json(FormatTime(when.latest)) : Json()}};
    if (!when.IsExact()) {
      item["earliest"] = JsonOrNull(when.earliest);
      item["latest"] = FormatTime(when.latest);
    }
    std::visit(HistoryEventJson{*table, item}, event->what);
    json["events"].push_back(std::move(item));
  }
  return json;
}

}  // namespace lakehand::report
