#include "jobs/inventory/outputs.h"

#include <algorithm>
#include <set>

#include "iceberg/write/own_files.h"
#include "storage/path.h"

namespace lakehand::inventory {
namespace {

// These are keys of a snapshot's summary.
constexpr const char* kVersionKey = "lakehand.inventory.version";
// In the state table, kCopyOfKey names the attachment that the table shows.
constexpr const char* kCopyOfKey = "lakehand.inventory.copy-of";
// In the state table, kOwnerKey names the inventory that the table shows.
constexpr const char* kOwnerKey = "lakehand.inventory.table";
constexpr const char* kVersion = "1";

// Returns the latest snapshot whose summary has `key`, or null. Another engine's commit does not carry the key forward.
const iceberg::Snapshot* LastWith(const iceberg::TableMetadata& metadata, const std::string& key) {
  const iceberg::Snapshot* last = nullptr;
  for (const iceberg::Snapshot& snapshot : metadata.snapshots()) {
    if (!snapshot.summary.contains(key)) continue;
    if (last == nullptr || snapshot.sequence_number > last->sequence_number) last = &snapshot;
  }
  return last;
}

// Fails if the state table belongs to another inventory that still exists. An inventory that was dropped or renamed has
// no more use for its state table.
Status CheckUnclaimed(const OutputTable& state, const catalog::TableRef& inventory) {
  const iceberg::Snapshot* last = LastWith(state.file().metadata, kOwnerKey);
  if (last == nullptr) return {};
  const catalog::TableRef owner{inventory.catalog, {inventory.name.ns, last->summary.at(kOwnerKey)}};
  if (owner.name == inventory.name || !LH_TRY(catalog::FindEntry(*owner.catalog, owner.name).In(owner.Describe())))
    return {};
  return Fail(ErrorKind::kUsage, "{} is the state table of another inventory, {}", state.table().Describe(),
              owner.Describe())
      .WithHint("Give this inventory its own with --state-table.");
}

// Returns whether `now` is worth a commit in place of `stored`. Finding that a state which was stored without
// `last_data_at` has the time of its last commit there is not.
bool DiffersFromStored(TableState now, const TableState& stored) {
  if (!stored.last_data_at && now.last_data_at == now.last_commit_at) now.last_data_at.reset();
  return now != stored;
}

std::int64_t RowsOfTable(const OutputTable& table) {
  std::int64_t rows = 0;
  // The count only sizes files, so one that another writer got wrong does no harm.
  for (const iceberg::ManifestEntry& file : table.data_files())
    rows += std::clamp<std::int64_t>(file.rows, 0, INT32_MAX);
  return rows;
}

}  // namespace

Result<std::unique_ptr<Outputs>> Outputs::Open(const Env& env, const catalog::TableRef& inventory,
                                               const catalog::TableRef& state, const std::optional<Origin>& adopt) {
  // The state table is opened first, so that a slow run cannot put an older state over a newer one without a conflict.
  OutputTable state_table = LH_TRY(OutputTable::Open(env, state, StateOutputSchema(), adopt));
  OutputTable inventory_table = LH_TRY(OutputTable::Open(env, inventory, InventoryOutputSchema(), adopt));
  for (const OutputTable* output : {&inventory_table, &state_table}) {
    if (output->Summary(kVersionKey).value_or(kVersion) == kVersion) continue;
    return Fail(ErrorKind::kUnsupported, "{}: a newer lakehand wrote it", output->table().Describe())
        .WithHint("Upgrade lakehand.");
  }
  LH_TRY(CheckUnclaimed(state_table, inventory));
  auto outputs = std::make_unique<Outputs>(env, std::move(inventory_table), std::move(state_table));
  LH_TRY(outputs->ReadEarlierStates());
  return outputs;
}

Outputs::Outputs(const Env& env, OutputTable inventory, OutputTable state)
    : env_(env), inventory_(std::move(inventory)), state_(std::move(state)), new_rows_(env) {}

std::vector<std::string> Outputs::BeingAdopted() const {
  std::vector<std::string> names;
  for (const OutputTable* output : {&inventory_, &state_}) {
    if (output->IsBeingAdopted()) names.push_back(output->table().Describe());
  }
  return names;
}

Status Outputs::ReadEarlierStates() {
  const auto add_state = [&](iceberg::FlatRow& row) -> Status {
    const TableState state = ParseStateRow(row);
    earlier_.emplace(state.key, state);
    return {};
  };
  if (LH_TRY(inventory_.ReadAttachment(CommittedStateSchema(), add_state))) {
    attachment_ = inventory_.Summary(iceberg::kAttachmentKey);
    return {};
  }
  // Another engine has committed or cleaned up. The output tables' rows tell which names are known, but not that their
  // snapshots are all recorded, so every table is read again.
  LH_TRY(state_.ReadRows(env_, state_.data_files(), add_state));
  LH_TRY(inventory_.ReadRows(env_, inventory_.data_files(), [&](iceberg::FlatRow& values) -> Status {
    const EarlierRow row(values);
    earlier_.emplace(row.key(), TableState{.key = row.key(), .uuid = row.uuid()});
    return {};
  }));
  return RestoreFreshness();
}

// Restores what is known of each table's freshness from our last attachment, if that is still there. The state table is
// not enough: it lacks `last_data_at`, and shows a table as stale only while the table is readable and has an age
// limit.
Status Outputs::RestoreFreshness() {
  const iceberg::TableMetadata& metadata = inventory_.file().metadata;
  const iceberg::Snapshot* last = LastWith(metadata, iceberg::kAttachmentKey);
  if (last == nullptr || !StaysInside(last->summary.at(iceberg::kAttachmentKey))) return {};
  const auto store = LH_TRY(inventory_.table().catalog->StoreOf(inventory_.table().name));
  const std::string path = JoinPath(metadata.location(), last->summary.at(iceberg::kAttachmentKey));
  Status read = iceberg::ReadFlatRows(*store, path, CommittedStateSchema(), [&](iceberg::FlatRow& row) -> Status {
    const TableState state = ParseStateRow(row);
    const auto found = earlier_.find(state.key);
    if (found == earlier_.end()) return {};
    TableState& known = found->second;
    known.judged_stale = state.judged_stale;
    if (known.snapshot_id == state.snapshot_id) {
      known.last_data_at = state.last_data_at;
      known.records = state.records;
    }
    return {};
  });
  if (read.Is(ErrorKind::kNotFound) || read.Is(ErrorKind::kCorrupt)) return {};
  return std::move(read).In(inventory_.table().Describe());
}

bool Outputs::IsOutput(const catalog::Catalog& catalog, const catalog::Entry& entry) const {
  return std::ranges::any_of(std::array{&inventory_, &state_}, [&](const OutputTable* output) {
    return (catalog.name() == output->table().catalog->name() && entry.name == output->table().name) ||
           (!entry.metadata_location.empty() && entry.metadata_location == output->file().path);
  });
}

bool Outputs::IsOutput(const iceberg::TableMetadata& metadata) const {
  return metadata.uuid() == inventory_.file().metadata.uuid() || metadata.uuid() == state_.file().metadata.uuid();
}

Status Outputs::Add(const TableKey& key, const iceberg::TableMetadata& metadata) {
  LH_TRY(SnapshotRows(key, metadata, [&](const iceberg::FlatRow& row) { return new_rows_.Add(key, row); }));
  Added added{metadata.uuid()};
  for (const iceberg::Snapshot& snapshot : metadata.snapshots()) added.snapshot_ids.push_back(snapshot.id);
  std::ranges::sort(added.snapshot_ids);

  const std::scoped_lock lock(mutex_);
  added_[key] = std::move(added);
  return {};
}

bool Outputs::UpdateEarlierRow(EarlierRow row, const States& states, Time now) const {
  const TableKey key = row.key();
  const auto added = added_.find(key);
  if (added == added_.end()) {
    const auto state = states.find(key);
    if (state != states.end() && state->second.status == TableStatus::kDropped) row.MarkNotCurrent();
    return true;
  }
  row.MarkNotCurrent();
  // A version 1 table may gain a UUID. Another UUID is another table, which had this name before.
  if (row.uuid().value_or(added->second.uuid) != added->second.uuid) return true;
  const auto id = row.snapshot_id();
  if (id && std::ranges::binary_search(added->second.snapshot_ids, *id)) return false;
  row.MarkExpired(now);
  return true;
}

bool Outputs::InventoryIsBehind(const States& states) const {
  return !attachment_ || !added_.empty() || std::ranges::any_of(states, [&](const auto& item) {
    const auto stored = earlier_.find(item.first);
    return stored == earlier_.end() || DiffersFromStored(item.second, stored->second);
  });
}

Status Outputs::ReadKeptRows(const States& states, const iceberg::FlatRowSink& sink) const {
  return ReadKeptRowsOf(inventory_.data_files(), states, sink);
}

Status Outputs::ReadKeptRowsOf(std::span<const iceberg::ManifestEntry> files, const States& states,
                               const iceberg::FlatRowSink& sink) const {
  const Time now = env_.clock.Now();
  return inventory_.ReadRows(env_, files, [&](iceberg::FlatRow& row) -> Status {
    LH_TRY(env_.cancellation.Check());
    return UpdateEarlierRow(EarlierRow(row), states, now) ? sink(row) : Status();
  });
}

Result<std::vector<iceberg::ManifestEntry>> Outputs::FilesToReplace(const States& states) const {
  const std::vector<iceberg::ManifestEntry>& all = inventory_.data_files();
  // After another writer's commit, the rows of any table may be out of date.
  if (!attachment_ || inventory_.IsBeingAdopted()) return all;
  std::set<TableKey> changed;
  for (const auto& [key, added] : added_) changed.insert(key);
  for (const auto& [key, state] : earlier_) {
    if (state.status != TableStatus::kDropped && states.at(key).status == TableStatus::kDropped) changed.insert(key);
  }
  if (changed.empty()) return std::vector<iceberg::ManifestEntry>();

  const auto is_changed = [&](const iceberg::FlatRow& row) { return changed.contains(ParseKeyRow(row)); };
  std::vector<iceberg::ManifestEntry> files = LH_TRY(inventory_.FindFiles(env_, KeySchema(), is_changed));
  // A run may leave one file that is less than half full, so it takes one in as well.
  const auto smallest = std::ranges::min_element(all, {}, &iceberg::ManifestEntry::rows);
  if (smallest != all.end() && smallest->rows < RowsOfFullFile(RowsOfTable(inventory_)) / 2 &&
      !std::ranges::contains(files, smallest->path, &iceberg::ManifestEntry::path)) {
    files.push_back(*smallest);
  }
  return files;
}

Status Outputs::CommitInventory(const States& states) {
  const std::vector<iceberg::ManifestEntry> files = LH_TRY(FilesToReplace(states));
  LH_TRY(
      ReadKeptRowsOf(files, states, [&](iceberg::FlatRow& row) { return new_rows_.Add(EarlierRow(row).key(), row); }));
  const auto overwrite = inventory_.BeginOverwrite(env_, files);
  LH_TRY(std::move(new_rows_).WriteTo(*overwrite, RowsOfTable(inventory_)).In(inventory_.table().Describe()));
  std::vector<iceberg::FlatRow> rows;
  for (const auto& [key, state] : states) rows.push_back(CommittedStateRow(state));
  std::string attachment =
      LH_TRY(overwrite->Attach(CommittedStateSchema(), std::move(rows)).In(inventory_.table().Describe()));
  LH_TRY(inventory_.Commit(env_, *overwrite, {{kVersionKey, kVersion}}));
  attachment_ = std::move(attachment);
  return {};
}

bool Outputs::StateTableIsBehind() const { return state_.Summary(kCopyOfKey) != attachment_; }

Status Outputs::CommitStateTable(const States& states) {
  const auto overwrite = state_.BeginOverwrite(env_, state_.data_files());
  for (const auto& [key, state] : states) LH_TRY(overwrite->Append(StateRow(state)).In(state_.table().Describe()));
  return state_.Commit(
      env_, *overwrite,
      {{kVersionKey, kVersion}, {kCopyOfKey, attachment_.value_or("")}, {kOwnerKey, inventory_.table().name.table}});
}

}  // namespace lakehand::inventory
