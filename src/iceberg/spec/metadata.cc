#include "iceberg/spec/metadata.h"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "base/json.h"
#include "base/text.h"
#include "base/time.h"
#include "storage/path.h"

namespace lakehand::iceberg {
namespace {

const Json* FindById(std::span<const Json> items, std::string_view key, std::optional<std::int64_t> id) {
  const auto found = std::ranges::find(items, id, [&](const Json& item) { return FindInt(item, key); });
  return found == items.end() ? nullptr : &*found;
}

std::map<std::string, std::string> TextMap(const Json* object) {
  std::map<std::string, std::string> texts;
  if (object == nullptr || !object->is_object()) return texts;
  for (const auto& [key, value] : object->get_ref<const Json::object_t&>()) {
    if (!value.is_null()) texts[key] = value.is_string() ? value.get<std::string>() : DumpJson(value);
  }
  return texts;
}

Result<Time> ReadTime(const Json& object, std::string_view key) {
  const auto ms = FindInt(object, key);
  if (!ms || *ms >= kYear10000Ms || *ms <= -kYear10000Ms) {
    return Fail(ErrorKind::kCorrupt, "'{}' is missing or is not a time in milliseconds", key);
  }
  return Time(std::chrono::milliseconds(*ms));
}

Result<int> ReadFormatVersion(const Json& tree) {
  if (FindMember(tree, "view-uuid") != nullptr) return Fail(ErrorKind::kUnsupported, "this is a view, not a table");
  const auto version = FindInt(tree, "format-version");
  if (!version || *version < 1) return Fail(ErrorKind::kCorrupt, "not Iceberg table metadata: no 'format-version'");
  if (*version > kMaxFormatVersion) {
    return Fail(ErrorKind::kUnsupported, "Iceberg format version {} is not supported; the newest known is {}", *version,
                kMaxFormatVersion);
  }
  return static_cast<int>(*version);
}

Result<Schema> ReadCurrentSchema(const Json& tree) {
  const auto schemas = FindItems(tree, "schemas");
  const Json* schema =
      schemas.empty() ? FindMember(tree, "schema") : FindById(schemas, "schema-id", FindInt(tree, "current-schema-id"));
  if (schema == nullptr) return Fail(ErrorKind::kCorrupt, "the current schema is missing");
  return ParseSchema(*schema).In("the current schema");
}

Result<Snapshot> ReadSnapshot(const Json& json) {
  const auto id = FindInt(json, "snapshot-id");
  if (!id) return Fail(ErrorKind::kCorrupt, "a snapshot has no 'snapshot-id'");
  Snapshot snapshot{.id = *id,
                    .parent_id = FindInt(json, "parent-snapshot-id"),
                    .sequence_number = FindInt(json, "sequence-number").value_or(0),
                    .schema_id = FindInt(json, "schema-id"),
                    .manifest_list = FindString(json, "manifest-list"),
                    .summary = TextMap(FindMember(json, "summary"))};
  if (snapshot.parent_id == -1) snapshot.parent_id.reset();
  const auto committed_at = ReadTime(json, "timestamp-ms");
  if (!committed_at) return committed_at.error().In(fmt::format("snapshot {}", *id));
  snapshot.committed_at = *committed_at;
  if (snapshot.manifest_list) return snapshot;

  const Json* manifests = FindMember(json, "manifests");
  if (manifests == nullptr) return Fail(ErrorKind::kCorrupt, "snapshot {} has no 'manifest-list'", *id);
  snapshot.manifests = LH_TRY(FromJson<std::vector<std::string>>(*manifests));
  return snapshot;
}

Result<std::vector<Snapshot>> ReadSnapshots(const Json& tree) {
  if (const Json* list = FindMember(tree, "snapshots"); list != nullptr && !list->is_array()) {
    return Fail(ErrorKind::kCorrupt, "'snapshots' is not a list");
  }
  std::vector<Snapshot> snapshots;
  for (const Json& json : FindItems(tree, "snapshots")) snapshots.push_back(LH_TRY(ReadSnapshot(json)));
  return snapshots;
}

// Writers record "no current snapshot" as -1, as null, or not at all. Other negative ids are real.
Result<std::optional<std::int64_t>> ReadCurrentSnapshotId(const Json& tree) {
  const auto id = FindInt(tree, "current-snapshot-id");
  if (!id && FindMember(tree, "current-snapshot-id") != nullptr) {
    return Fail(ErrorKind::kCorrupt, "'current-snapshot-id' is not an integer");
  }
  if (id && *id != -1) return id;
  const Json* refs = FindMember(tree, "refs");
  const Json* main = refs == nullptr ? nullptr : FindMember(*refs, "main");
  return main == nullptr ? std::nullopt : FindInt(*main, "snapshot-id");
}

std::int64_t ReadSourceId(const Json& field) {
  const auto several = FindItems(field, "source-ids");
  if (several.empty()) return FindInt(field, "source-id").value_or(-1);
  return several.size() == 1 && several[0].is_number_integer() ? several[0].get<std::int64_t>() : -1;
}

std::vector<PartitionField> PartitionFieldsAt(const Json& object, std::string_view key) {
  const Json* fields = FindMember(object, key);
  return fields == nullptr ? std::vector<PartitionField>() : ParsePartitionFields(*fields);
}

}  // namespace

std::vector<PartitionField> ParsePartitionFields(const Json& fields) {
  constexpr std::int64_t kFirstId = 1000;
  std::vector<PartitionField> parsed;
  if (!fields.is_array()) return parsed;
  for (const Json& field : fields) {
    parsed.push_back({.name = FindString(field, "name").value_or(""),
                      .transform = FindString(field, "transform").value_or(""),
                      .source_id = ReadSourceId(field),
                      .id = FindInt(field, "field-id").value_or(kFirstId + std::ssize(parsed))});
  }
  return parsed;
}

std::optional<std::string> Snapshot::SummaryText(const std::string& key) const {
  const auto found = summary.find(key);
  return found == summary.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::int64_t> Snapshot::SummaryCount(const std::string& key) const {
  return SummaryText(key).and_then(ParseInt);
}

std::optional<std::string> Snapshot::Engine() const {
  if (auto name = SummaryText("engine-name")) return name;
  if (summary.contains("trino_query_id")) return "trino";
  if (summary.contains("presto_query_id")) return "presto";
  if (summary.contains("spark.app.id")) return "spark";
  if (summary.contains("flink.job-id")) return "flink";
  return std::nullopt;
}

std::optional<Time> SnapshotRef::KeptUntil(const Snapshot& snapshot) const {
  constexpr std::chrono::milliseconds kLongest = std::chrono::years(1000);
  if (!max_ref_age_ms || *max_ref_age_ms <= 0 || *max_ref_age_ms > kLongest.count()) return std::nullopt;
  return snapshot.committed_at + std::chrono::milliseconds(*max_ref_age_ms);
}

Result<TableMetadata> TableMetadata::Parse(std::string_view text) { return FromTree(LH_TRY(ParseJson(text))); }

Result<TableMetadata> TableMetadata::FromTree(Json tree) {
  auto parts = std::make_shared<Parts>();
  parts->format_version = LH_TRY(ReadFormatVersion(tree));
  parts->uuid = Lower(FindString(tree, "table-uuid").value_or(""));
  parts->location = FindString(tree, "location").value_or("");
  if (parts->location.empty()) return Fail(ErrorKind::kCorrupt, "'location' is missing");
  parts->updated_at = LH_TRY(ReadTime(tree, "last-updated-ms"));
  parts->schema = LH_TRY(ReadCurrentSchema(tree));
  parts->snapshots = LH_TRY(ReadSnapshots(tree));
  const auto current = parts->current_snapshot_id = LH_TRY(ReadCurrentSnapshotId(tree));
  if (current && !std::ranges::contains(parts->snapshots, *current, &Snapshot::id)) {
    return Fail(ErrorKind::kCorrupt, "the current snapshot, {}, is not among the snapshots", *current);
  }
  parts->tree = std::move(tree);
  return TableMetadata(std::move(parts));
}

Result<std::vector<Schema>> TableMetadata::Schemas() const {
  std::vector<Schema> schemas;
  for (const Json& item : FindItems(json(), "schemas"))
    schemas.push_back(LH_TRY(ParseSchema(item).In("an earlier schema")));
  if (schemas.empty()) schemas.push_back(schema());
  std::ranges::stable_sort(schemas, {}, &Schema::id);
  return schemas;
}

std::vector<PartitionSpec> TableMetadata::PartitionSpecs() const {
  std::vector<PartitionSpec> specs;
  for (const Json& spec : FindItems(json(), "partition-specs")) {
    specs.push_back({FindInt(spec, "spec-id").value_or(0), PartitionFieldsAt(spec, "fields")});
  }
  if (specs.empty()) specs.push_back({FindInt(json(), "default-spec-id").value_or(0), DefaultPartitionFields()});
  return specs;
}

const Snapshot* TableMetadata::FindSnapshot(std::int64_t id) const {
  const auto found = std::ranges::find(snapshots(), id, &Snapshot::id);
  return found == snapshots().end() ? nullptr : &*found;
}

const Snapshot* TableMetadata::current_snapshot() const {
  return parts_->current_snapshot_id ? FindSnapshot(*parts_->current_snapshot_id) : nullptr;
}

std::vector<const Snapshot*> TableMetadata::Ancestry(const Snapshot* head) const {
  // Each snapshot is taken out when it is reached, so that a cycle of parents ends the walk.
  std::unordered_map<std::int64_t, const Snapshot*> unvisited;
  for (const Snapshot& snapshot : snapshots()) unvisited.emplace(snapshot.id, &snapshot);
  std::vector<const Snapshot*> chain;
  while (head != nullptr) {
    chain.push_back(head);
    unvisited.erase(head->id);
    const auto parent = head->parent_id ? unvisited.find(*head->parent_id) : unvisited.end();
    head = parent == unvisited.end() ? nullptr : parent->second;
  }
  return chain;
}

std::map<std::string, std::string> TableMetadata::Properties() const {
  return TextMap(FindMember(json(), "properties"));
}

std::vector<SnapshotRef> TableMetadata::Refs() const {
  std::vector<SnapshotRef> refs;
  if (const Snapshot* current = current_snapshot()) refs.push_back({"main", "branch", current->id});
  const Json* recorded = FindMember(json(), "refs");
  if (recorded == nullptr || !recorded->is_object()) return refs;
  for (const auto& [name, ref] : recorded->get_ref<const Json::object_t&>()) {
    const auto id = FindInt(ref, "snapshot-id");
    const bool is_main = name == "main";
    if (is_main ? current_snapshot() == nullptr : !id) continue;
    if (!is_main) refs.push_back({name, FindString(ref, "type").value_or("branch"), *id});
    SnapshotRef& parsed = is_main ? refs.front() : refs.back();
    parsed.max_ref_age_ms = FindInt(ref, "max-ref-age-ms");
    parsed.max_snapshot_age_ms = FindInt(ref, "max-snapshot-age-ms");
    parsed.min_snapshots_to_keep = FindInt(ref, "min-snapshots-to-keep");
  }
  return refs;
}

std::vector<PartitionField> TableMetadata::DefaultPartitionFields() const {
  const Json* spec = FindById(FindItems(json(), "partition-specs"), "spec-id", FindInt(json(), "default-spec-id"));
  return spec == nullptr ? PartitionFieldsAt(json(), "partition-spec") : PartitionFieldsAt(*spec, "fields");
}

std::vector<SnapshotLogEntry> TableMetadata::SnapshotLog() const {
  std::vector<SnapshotLogEntry> log;
  for (const Json& entry : FindItems(json(), "snapshot-log")) {
    const auto id = FindInt(entry, "snapshot-id");
    const auto at = ReadTime(entry, "timestamp-ms");
    if (id && at) log.push_back({*id, *at});
  }
  return log;
}

std::vector<MetadataLogEntry> TableMetadata::MetadataLog() const {
  std::vector<MetadataLogEntry> log;
  for (const Json& entry : FindItems(json(), "metadata-log")) {
    auto file = FindString(entry, "metadata-file");
    const auto at = ReadTime(entry, "timestamp-ms");
    if (file && at) log.push_back({std::move(*file), *at});
  }
  return log;
}

std::optional<Time> TableMetadata::FirstCommitAfter(Time time) const {
  std::optional<Time> first;
  const auto consider = [&](Time commit) {
    if (commit > time) first = std::min(commit, first.value_or(commit));
  };
  consider(updated_at());
  for (const MetadataLogEntry& entry : MetadataLog()) consider(entry.at);
  for (const Snapshot& snapshot : snapshots()) consider(snapshot.committed_at);
  for (const SnapshotLogEntry& entry : SnapshotLog()) consider(entry.at);
  return first;
}

std::vector<std::string> TableMetadata::EarlierFiles() const {
  std::vector<std::string> files;
  for (const Json& entry : FindItems(json(), "metadata-log")) {
    if (auto file = FindString(entry, "metadata-file")) files.push_back(std::move(*file));
  }
  return files;
}

bool TableMetadata::DescendsFrom(std::string_view metadata_file) const {
  return std::ranges::contains(EarlierFiles(), CanonicalPath(metadata_file), CanonicalPath);
}

// As in Iceberg's Java library, every value but "true" is false.
bool TableMetadata::ForbidsDeletingFiles() const {
  const std::map<std::string, std::string> properties = Properties();
  const auto found = properties.find("gc.enabled");
  return found != properties.end() && !EqualsIgnoringCase(found->second, "true");
}

bool TableMetadata::IsEncrypted() const {
  return !FindItems(json(), "encryption-keys").empty() || Properties().contains("encryption.key-id") ||
         std::ranges::any_of(FindItems(json(), "snapshots"),
                             [](const Json& snapshot) { return FindMember(snapshot, "key-id") != nullptr; });
}

}  // namespace lakehand::iceberg
