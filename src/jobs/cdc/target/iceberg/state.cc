#include "jobs/cdc/target/iceberg/state.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.h"

namespace lakehand::cdc {
namespace {

std::optional<std::string> StatePropertyOf(const iceberg::TableMetadata& table, std::string_view key) {
  const Json* properties = FindMember(table.json(), "properties");
  return properties == nullptr ? std::nullopt : FindString(*properties, key);
}

// A StateTrail follows the ancestry of the current snapshot back to the snapshot that the state goes with.
struct StateTrail {
  std::string state_name;
  std::int64_t snapshot_id = 0;
  std::int64_t sequence_number = 0;
  std::int64_t next_id = 0;  // The trail goes on at this snapshot.
  // PyIceberg's expiry removes the id of an expired parent, so only an earlier file can tell that there was none.
  bool next_seems_root = false;

  // Goes on in one metadata file, which is older than the last. Returns nullopt if the trail leads out of it.
  std::optional<Standing> FollowIn(const iceberg::TableMetadata& file) {
    const iceberg::Snapshot* head = file.FindSnapshot(next_id);
    if (head == nullptr && next_seems_root) return Standing::kMoved;
    for (const iceberg::Snapshot* snapshot : file.Ancestry(head)) {
      const std::optional<std::string> name = snapshot->SummaryText(iceberg::kPipelineStateKey);
      if (name) return *name == state_name ? Standing::kHolds : Standing::kMoved;
      if (snapshot->id == snapshot_id || snapshot->parent_id == snapshot_id) return Standing::kHolds;
      if (snapshot->sequence_number <= sequence_number) return Standing::kMoved;
      next_id = snapshot->parent_id.value_or(snapshot->id);
      next_seems_root = !snapshot->parent_id;
    }
    return std::nullopt;
  }
};

Result<Standing> FollowStateTrail(ObjectStore& store, const iceberg::TableMetadata& table, StateTrail trail) {
  if (const std::optional<Standing> standing = trail.FollowIn(table)) return *standing;
  const std::vector<std::string> log = table.EarlierFiles();
  for (const std::string& path : log | std::views::reverse) {
    const Result<iceberg::TableMetadata> earlier = iceberg::ReadMetadata(store, path);
    // If a role may not list, S3 reports a missing file as access denied.
    if (earlier.Is(ErrorKind::kNotFound) || earlier.Is(ErrorKind::kDenied) || earlier.Is(ErrorKind::kCorrupt)) break;
    if (!earlier) return earlier.error();
    if (const std::optional<Standing> standing = trail.FollowIn(*earlier)) return *standing;
  }
  return Standing::kUnknown;
}

}  // namespace

StateFolder IcebergStateFolder(const std::string& location, std::string_view folder) {
  return {.path = JoinPath(location, folder), .ending = "/version-hint.text"};
}

std::string NewStatePrefix(IdGenerator& ids, const InstantTime& instant) {
  return fmt::format("{}-{:016x}", instant, ids.Random());
}

InstantTime InstantOfStateName(std::string_view name) { return InstantTime(name.substr(0, name.find('-'))); }

InstantTime NewestStateInstant(const iceberg::TableMetadata& table) {
  InstantTime newest = InstantOfStateName(StatePropertyOf(table, iceberg::kPipelineStateKey).value_or(""));
  for (const iceberg::Snapshot& snapshot : table.snapshots()) {
    InstantTime instant = InstantOfStateName(snapshot.SummaryText(iceberg::kPipelineStateKey).value_or(""));
    if (instant > newest) newest = std::move(instant);
  }
  return newest;
}

Result<StateRecord> ReadStateRecord(ObjectStore& store, const StateFolder& folder, const std::string& name) {
  const std::string path = folder.PathOf(name);
  const std::string text = LH_TRY(store.Get(path));
  const Json json = LH_TRY(ParseJson(text).In(path));
  const std::optional<std::int64_t> version = FindInt(json, "version");
  if (!version) return Fail(ErrorKind::kCorrupt, "{}: it is not a pipeline's state", path);
  if (*version > StateRecord::kLatestVersion) {
    return Fail(ErrorKind::kUnsupported, "{}: a newer lakehand wrote this state, in version {}", path, *version)
        .WithHint("Upgrade lakehand.");
  }
  return FromJson<StateRecord>(json).In(path);
}

Result<std::string> WriteStateRecord(const StateWriter& to, const StateRecord& record) {
  std::string name = to.prefix + ".json";
  LH_TRY(to.store.Put(to.folder.PathOf(name), DumpJson(Json(record))));
  return name;
}

std::string NearestStateName(const iceberg::TableMetadata& table, const iceberg::Snapshot* head) {
  for (const iceberg::Snapshot* snapshot : table.Ancestry(head)) {
    if (std::optional<std::string> name = snapshot->SummaryText(iceberg::kPipelineStateKey)) return *std::move(name);
  }
  return "";
}

std::string CurrentStateName(const iceberg::TableMetadata& table) {
  std::optional<std::string> name = StatePropertyOf(table, iceberg::kPipelineStateKey);
  return name ? *std::move(name) : NearestStateName(table, table.current_snapshot());
}

void SetCurrentState(iceberg::MetadataEdit& edit, const std::string& name, const iceberg::Snapshot& snapshot) {
  edit.SetProperty(iceberg::kPipelineStateKey, name);
  edit.SetProperty(kStateSnapshotKey, fmt::format("{}/{}", snapshot.id, snapshot.sequence_number));
}

Result<Standing> StandingOfState(ObjectStore& store, const iceberg::MetadataFile& table) {
  const iceberg::TableMetadata& metadata = table.metadata;
  const iceberg::Snapshot* current = metadata.current_snapshot();
  if (current == nullptr) return Standing::kMoved;
  const std::string name = CurrentStateName(metadata);
  const std::string nearest = NearestStateName(metadata, current);
  if (!nearest.empty()) return nearest == name ? Standing::kHolds : Standing::kMoved;

  const std::string recorded = StatePropertyOf(metadata, kStateSnapshotKey).value_or("");
  const std::vector<std::string_view> numbers = Split(recorded, '/');
  if (numbers.size() != 2) return Standing::kUnknown;
  const std::optional<std::int64_t> id = ParseInt(numbers[0]);
  const std::optional<std::int64_t> sequence_number = ParseInt(numbers[1]);
  if (!id || !sequence_number) return Standing::kUnknown;
  return FollowStateTrail(
      store, metadata,
      {.state_name = name, .snapshot_id = *id, .sequence_number = *sequence_number, .next_id = current->id});
}

}  // namespace lakehand::cdc
