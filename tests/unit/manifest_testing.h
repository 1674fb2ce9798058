#pragma once

#include <map>
#include <string>
#include <vector>

#include "avro/container.h"
#include "iceberg/scan/scan_plan.h"
#include "memory_store.h"
#include "testing.h"

// These helpers write metadata that engines do not write on demand: quirks, faults, and many random layouts. The Avro
// fields have names but no ids, unless a test gives some.

namespace lakehand::iceberg {

inline Json JsonOfText(std::string_view text) { return Must(ParseJson(text)); }

inline Json OptionalAvroField(std::string_view name, Json type) {
  return {{"name", name}, {"type", Json::array({"null", std::move(type)})}};
}

inline Json AvroRecordOf(std::string_view name, const JsonMembers& fields) {
  Json record{{"type", "record"}, {"name", name}, {"fields", Json::array()}};
  for (const auto& [field_name, type] : fields) record["fields"].push_back(OptionalAvroField(field_name, type));
  return record;
}

inline Json AvroArrayOf(Json items) { return {{"type", "array"}, {"items", std::move(items)}}; }

// A CraftedTable is a table with one snapshot, whose manifests a test adds one by one.
struct CraftedTable {
  // `columns` and `specs` are the JSON of the schema's fields and of "partition-specs".
  CraftedTable(Json columns, Json specs) {
    tree["schemas"][0]["fields"] = std::move(columns);
    tree["partition-specs"] = std::move(specs);
  }

  // Writes a manifest, and returns its record in the list. `partition` is the Avro type of the partitions.
  Json& AddManifest(const Json& partition, const std::vector<Json>& entries, Json listed = Json::object(),
                    std::map<std::string, std::string> header = {}) {
    const auto map_of = [](std::string_view name, const char* type) {
      return AvroArrayOf(AvroRecordOf(name, {{"key", "int"}, {"value", type}}));
    };
    const Json file = AvroRecordOf("file", {{"content", "int"},
                                            {"file_path", "string"},
                                            {"file_format", "string"},
                                            {"partition", partition},
                                            {"record_count", "long"},
                                            {"file_size_in_bytes", "long"},
                                            {"value_counts", map_of("values", "long")},
                                            {"null_value_counts", map_of("nulls", "long")},
                                            {"nan_value_counts", map_of("nans", "long")},
                                            {"lower_bounds", map_of("lower", "bytes")},
                                            {"upper_bounds", map_of("upper", "bytes")},
                                            {"equality_ids", AvroArrayOf("int")},
                                            {"first_row_id", "long"},
                                            {"referenced_data_file", "string"},
                                            {"content_offset", "long"},
                                            {"content_size_in_bytes", "long"}});
    JsonMembers fields = {{"status", "int"}, {"snapshot_id", "long"}, {"data_file", file}};
    if (has_sequence_numbers)
      fields.insert(fields.end(), {{"sequence_number", "long"}, {"file_sequence_number", "long"}});
    const std::string path = fmt::format("/t/m{}.avro", list.size());
    listed["manifest_path"] = path;
    listed["manifest_length"] = PutAvro(path, AvroRecordOf("entry", fields), entries, std::move(header));
    return list.emplace_back(std::move(listed));
  }

  // Writes the manifest list, and returns the table.
  TableMetadata Finish() {
    const Json summary = AvroRecordOf("summary", {{"contains_null", "boolean"},
                                                  {"contains_nan", "boolean"},
                                                  {"lower_bound", "bytes"},
                                                  {"upper_bound", "bytes"}});
    PutAvro("/t/list.avro",
            AvroRecordOf("manifest", {{"manifest_path", "string"},
                                      {"manifest_length", "long"},
                                      {"partition_spec_id", "int"},
                                      {"content", "int"},
                                      {"sequence_number", "long"},
                                      {"added_snapshot_id", "long"},
                                      {"added_data_files_count", "int"},
                                      {"first_row_id", "long"},
                                      {"partitions", AvroArrayOf(summary)}}),
            list);
    return Must(TableMetadata::FromTree(tree));
  }

  Result<std::vector<ScanTask>> Plan(const Filter& filter = {}) {
    const TableMetadata table = Finish();
    return PlanScan(world.env, store, table, *table.current_snapshot(), table.schema(), filter);
  }

  std::int64_t PutAvro(const std::string& path, const Json& type, const std::vector<Json>& records,
                       std::map<std::string, std::string> header = {}) {
    const std::string bytes =
        Must(avro::WriteAll({Must(avro::Schema::Parse(DumpJson(type))), std::move(header), "null"}, records));
    Must(store.Put(path, bytes));
    return std::ssize(bytes);
  }

  World world;
  MemoryStore store;
  Json tree = JsonOfText(R"({"format-version":3,"location":"/t","last-updated-ms":1,"current-schema-id":0,
"schemas":[{"schema-id":0}],"default-spec-id":0,"current-snapshot-id":1,
"snapshots":[{"snapshot-id":1,"timestamp-ms":1,"manifest-list":"/t/list.avro","summary":{"total-data-files":"1"}}]})");
  std::vector<Json> list;
  bool has_sequence_numbers = true;
};

// Returns the entry of an added Parquet file of ten rows, changed by the JSON objects `of_file` and `of_entry`.
inline Json CraftedEntry(std::string_view path, std::string_view of_file = "{}", std::string_view of_entry = "{}") {
  Json entry = JsonOfText(R"({"status":1,"data_file":{"file_format":"parquet","partition":{},"record_count":10,
"file_size_in_bytes":100}})");
  entry["data_file"]["file_path"] = path;
  entry["data_file"].update(JsonOfText(of_file));
  entry.update(JsonOfText(of_entry));
  return entry;
}

}  // namespace lakehand::iceberg
