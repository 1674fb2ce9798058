#include "iceberg/write/data_files.h"

#include <algorithm>

#include "avro/container.h"
#include "iceberg/scan/manifest_walk.h"
#include "iceberg/spec/manifest.h"

namespace lakehand::iceberg {
namespace {

constexpr std::string_view kManifestSchema = R"({"type": "record", "name": "manifest_entry", "fields": [
{"name": "status", "field-id": 0, "type": "int"},
{"name": "snapshot_id", "field-id": 1, "type": ["null", "long"], "default": null},
{"name": "sequence_number", "field-id": 3, "type": ["null", "long"], "default": null},
{"name": "file_sequence_number", "field-id": 4, "type": ["null", "long"], "default": null},
{"name": "data_file", "field-id": 2, "type": {"type": "record", "name": "r2", "fields": [
  {"name": "content", "field-id": 134, "type": "int"},
  {"name": "file_path", "field-id": 100, "type": "string"},
  {"name": "file_format", "field-id": 101, "type": "string"},
  {"name": "partition", "field-id": 102, "type": {"type": "record", "name": "r102", "fields": []}},
  {"name": "record_count", "field-id": 103, "type": "long"},
  {"name": "file_size_in_bytes", "field-id": 104, "type": "long"}]}}]})";

constexpr std::string_view kListSchema = R"({"type": "record", "name": "manifest_file", "fields": [
{"name": "manifest_path", "field-id": 500, "type": "string"},
{"name": "manifest_length", "field-id": 501, "type": "long"},
{"name": "partition_spec_id", "field-id": 502, "type": "int"},
{"name": "content", "field-id": 517, "type": "int"},
{"name": "sequence_number", "field-id": 515, "type": "long"},
{"name": "min_sequence_number", "field-id": 516, "type": "long"},
{"name": "added_snapshot_id", "field-id": 503, "type": "long"},
{"name": "added_files_count", "field-id": 504, "type": "int"},
{"name": "existing_files_count", "field-id": 505, "type": "int"},
{"name": "deleted_files_count", "field-id": 506, "type": "int"},
{"name": "added_rows_count", "field-id": 512, "type": "long"},
{"name": "existing_rows_count", "field-id": 513, "type": "long"},
{"name": "deleted_rows_count", "field-id": 514, "type": "long"},
{"name": "partitions", "field-id": 507, "default": null, "type": ["null", {"type": "array", "element-id": 508,
  "items": {"type": "record", "name": "r508", "fields": [
    {"name": "contains_null", "field-id": 509, "type": "boolean"},
    {"name": "contains_nan", "field-id": 518, "type": ["null", "boolean"], "default": null},
    {"name": "lower_bound", "field-id": 510, "type": ["null", "bytes"], "default": null},
    {"name": "upper_bound", "field-id": 511, "type": ["null", "bytes"], "default": null}]}}]}]})";

std::int64_t SpecId(const TableMetadata& metadata) { return FindInt(metadata.json(), "default-spec-id").value_or(0); }

Error UnwritableVersion(const TableMetadata& metadata) {
  return Fail(ErrorKind::kUnsupported, "it has format version {}, and only 2 can be written",
              metadata.format_version());
}

std::int64_t Sum(std::span<const DataFile> files, std::int64_t DataFile::* member) {
  std::int64_t sum = 0;
  for (const DataFile& file : files) sum += file.*member;
  return sum;
}

Json EntryJson(EntryStatus status, std::int64_t snapshot_id, const DataFile& file) {
  Json entry{{"status", std::to_underlying(status)}, {"snapshot_id", snapshot_id}};
  if (status != EntryStatus::kAdded) {
    entry["sequence_number"] = file.sequence_number;
    entry["file_sequence_number"] = file.file_sequence_number;
  }
  entry["data_file"] = {{"content", 0},
                        {"file_path", file.path},
                        {"file_format", "PARQUET"},
                        {"partition", Json::object()},
                        {"record_count", file.rows},
                        {"file_size_in_bytes", file.size_bytes}};
  return entry;
}

Result<std::string> Encode(std::string_view schema_text, std::map<std::string, std::string> keys,
                           const std::vector<Json>& records) {
  avro::Schema schema = LH_TRY(avro::Schema::Parse(std::string(schema_text)));
  keys["format-version"] = "2";
  return avro::WriteAll({std::move(schema), std::move(keys)}, records);
}

Result<std::string> EncodeManifest(const TableMetadata& base, std::int64_t snapshot_id, const Replacement& files) {
  const Schema& schema = base.schema();
  std::vector<Json> entries;
  for (const DataFile& file : files.added) entries.push_back(EntryJson(EntryStatus::kAdded, snapshot_id, file));
  for (const DataFile& file : files.removed) entries.push_back(EntryJson(EntryStatus::kDeleted, snapshot_id, file));
  return Encode(kManifestSchema,
                {{"schema", DumpJson(SchemaJson(schema))},
                 {"schema-id", std::to_string(schema.id)},
                 {"partition-spec", "[]"},
                 {"partition-spec-id", std::to_string(SpecId(base))},
                 {"content", "data"}},
                entries);
}

Json ListRecord(const TableMetadata& base, const std::string& path, std::int64_t size_bytes, const Snapshot& snapshot,
                const Replacement& files) {
  return {{"manifest_path", path},
          {"manifest_length", size_bytes},
          {"partition_spec_id", SpecId(base)},
          {"content", 0},
          {"sequence_number", snapshot.sequence_number},
          {"min_sequence_number", snapshot.sequence_number},
          {"added_snapshot_id", snapshot.id},
          {"added_files_count", std::ssize(files.added)},
          {"existing_files_count", 0},
          {"deleted_files_count", std::ssize(files.removed)},
          {"added_rows_count", Sum(files.added, &DataFile::rows)},
          {"existing_rows_count", 0},
          {"deleted_rows_count", Sum(files.removed, &DataFile::rows)},
          {"partitions", Json::array()}};  // Redshift rejects null.
}

}  // namespace

Result<std::vector<DataFile>> ReadDataFiles(const Env& env, ObjectStore& store, const TableMetadata& metadata) {
  if (metadata.format_version() != 2) return UnwritableVersion(metadata);
  if (!metadata.DefaultPartitionFields().empty()) return Fail(ErrorKind::kUnsupported, "it is partitioned");
  std::vector<DataFile> files = LH_TRY(ReadAnyDataFiles(env, store, metadata));
  if (std::ranges::any_of(files, [&](const DataFile& file) { return file.spec_id != SpecId(metadata); })) {
    return Fail(ErrorKind::kUnsupported, "it has files from when it was partitioned");
  }
  return files;
}

Result<std::vector<DataFile>> ReadAnyDataFiles(const Env& env, ObjectStore& store, const TableMetadata& metadata) {
  if (metadata.format_version() > 2) return UnwritableVersion(metadata);
  if (metadata.IsEncrypted()) return Fail(ErrorKind::kUnsupported, "it is encrypted");
  std::vector<DataFile> files;
  const Snapshot* snapshot = metadata.current_snapshot();
  if (snapshot == nullptr) return files;
  if (!snapshot->manifest_list) return Fail(ErrorKind::kUnsupported, "its snapshot has no manifest list");
  const std::vector<ListedManifest> manifests = LH_TRY(ListManifests(env, store, std::span(snapshot, 1)));
  for (ManifestEntry& entry : LH_TRY(ReadLiveEntries(env, store, manifests))) {
    if (entry.content != FileContent::kData || entry.format != FileFormat::kParquet) {
      return Fail(ErrorKind::kUnsupported, "{} is not a Parquet data file", entry.path)
          .WithHint("Compact the table into Parquet files without delete files, with the engine that wrote this.");
    }
    files.push_back({std::move(entry.path), entry.rows, entry.size_bytes, entry.sequence_number,
                     entry.file_sequence_number.value_or(entry.sequence_number), entry.spec_id});
  }
  // A list that is cut off between two blocks still reads, and its first manifests may name only deleted files.
  if (files.empty() && snapshot->SummaryCount("total-data-files") > 0) {
    return Fail(ErrorKind::kCorrupt, "{}: it is cut short", *snapshot->manifest_list);
  }
  return files;
}

std::map<std::string, std::string> SummaryOf(const Replacement& files) {
  std::map<std::string, std::string> summary = {
      {"operation", files.removed.empty() ? "append" : "overwrite"},
      {"engine-name", "lakehand"},
      {"total-delete-files", "0"},
      {"total-position-deletes", "0"},
      {"total-equality-deletes", "0"},
  };
  const auto count = [&](std::span<const DataFile> some, const std::string& prefix, const std::string& size_prefix) {
    summary[prefix + "-data-files"] = std::to_string(some.size());
    summary[prefix + "-records"] = std::to_string(Sum(some, &DataFile::rows));
    summary[size_prefix + "-files-size"] = std::to_string(Sum(some, &DataFile::size_bytes));
  };
  count(files.added, "added", "added");
  count(files.added, "total", "total");
  if (!files.removed.empty()) count(files.removed, "deleted", "removed");
  return summary;
}

Status WriteManifests(ObjectStore& store, const TableMetadata& base, const Snapshot& snapshot, const Replacement& files,
                      const std::string& manifest_path) {
  std::vector<Json> manifests;
  if (!files.added.empty() || !files.removed.empty()) {
    const std::string manifest = LH_TRY(EncodeManifest(base, snapshot.id, files));
    LH_TRY(store.Put(manifest_path, manifest));
    manifests.push_back(ListRecord(base, manifest_path, std::ssize(manifest), snapshot, files));
  }
  std::map<std::string, std::string> keys = {
      {"snapshot-id", std::to_string(snapshot.id)},
      {"parent-snapshot-id", snapshot.parent_id ? std::to_string(*snapshot.parent_id) : "null"},
      {"sequence-number", std::to_string(snapshot.sequence_number)},
  };
  return store.Put(snapshot.manifest_list.value_or(""), LH_TRY(Encode(kListSchema, std::move(keys), manifests)));
}

}  // namespace lakehand::iceberg
