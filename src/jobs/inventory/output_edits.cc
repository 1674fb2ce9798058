#include "jobs/inventory/output_edits.h"

#include <algorithm>

namespace lakehand::inventory {
namespace {

constexpr std::size_t kKeptSnapshots = 10;
constexpr const char* kKeptMetadataFiles = "10";

}  // namespace

Status ReshapeAdopted(iceberg::MetadataEdit& edit, iceberg::Schema wanted) {
  const iceberg::TableMetadata& table = edit.base().metadata;
  const std::vector<iceberg::Field>& columns = table.schema().fields;
  std::int64_t last_id = FindInt(table.json(), "last-column-id").value_or(0);
  for (iceberg::Field& field : wanted.fields) {
    const auto old = std::ranges::find(columns, field.name, &iceberg::Field::name);
    field.id = old == columns.end() ? ++last_id : old->id;
    if (old != columns.end()) field.doc = old->doc;
  }
  LH_TRY(edit.UpgradeToVersion2());
  LH_TRY(edit.SetSchema(std::move(wanted)));
  return edit.RemovePartitioning();
}

void LimitHistory(iceberg::MetadataEdit& edit, Time now) {
  const iceberg::TableMetadata& table = edit.base().metadata;
  if (!table.Properties().contains(iceberg::kPreviousVersionsProperty)) {
    edit.SetProperty(iceberg::kPreviousVersionsProperty, kKeptMetadataFiles);
  }
  if (table.ForbidsDeletingFiles()) return;

  std::vector<std::pair<std::int64_t, std::int64_t>> newest_first;
  for (const iceberg::Snapshot& snapshot : table.snapshots())
    newest_first.emplace_back(snapshot.sequence_number, snapshot.id);
  std::ranges::sort(newest_first, std::greater());
  std::set<std::int64_t> expiring;
  for (std::size_t i = kKeptSnapshots - 1; i < newest_first.size(); ++i) expiring.insert(newest_first[i].second);
  for (const iceberg::SnapshotRef& ref : table.Refs()) {
    const iceberg::Snapshot* snapshot = table.FindSnapshot(ref.snapshot_id);
    const std::optional<Time> end = snapshot == nullptr ? std::nullopt : ref.KeptUntil(*snapshot);
    if (ref.type == "tag" && end && *end < now) {
      edit.RemoveRef(ref.name);
    } else {
      expiring.erase(ref.snapshot_id);
    }
  }
  if (!expiring.empty()) edit.RemoveSnapshots(expiring);
}

}  // namespace lakehand::inventory
