#include "scanned_table.h"

#include <array>
#include <bit>

#include <arrow/api.h>
#include <arrow/json/from_string.h>
#include <roaring/roaring64.h>
#include <zlib.h>

#include "avro/container.h"
#include "iceberg/spec/name_mapping.h"
#include "iceberg/spec/types.h"
#include "rows/arrow_result.h"
#include "target.h"

namespace lakehand::fuzz {
namespace {

constexpr const char* kScannedTree = R"json({"format-version":3,"location":"/t","last-updated-ms":1739347200000,
"current-schema-id":0,"schemas":[{"schema-id":0,"type":"struct","fields":[
{"id":1,"name":"id","required":false,"type":"long"},{"id":2,"name":"v","required":false,"type":"string"},
{"id":3,"name":"at","required":false,"type":"timestamptz"},
{"id":4,"name":"price","required":false,"type":"decimal(9, 2)"},
{"id":5,"name":"tags","required":false,"type":{"type":"list","element-id":6,"element":"int","element-required":false}},
{"id":7,"name":"place","required":false,"type":{"type":"struct","fields":[
{"id":8,"name":"x","required":false,"type":"double"}]}},
{"id":9,"name":"seen","required":false,"type":{"type":"map","key-id":10,"key":"string","value-id":11,"value":"date",
"value-required":false}},{"id":12,"name":"region","required":false,"type":"string"},
{"id":13,"name":"ratio","required":false,"type":"float","initial-default":0.5},
{"id":14,"name":"more","required":false,"initial-default":{"15":["0aff"]},"type":{"type":"struct","fields":[{"id":15,
"name":"b","required":false,"type":{"type":"list","element-id":16,"element":"binary","element-required":false}}]}}]}],
"default-spec-id":0,"partition-specs":[{"spec-id":0,"fields":[
{"field-id":1000,"name":"region","source-id":12,"transform":"identity"},
{"field-id":1001,"name":"day","source-id":3,"transform":"day"},
{"field-id":1002,"name":"bucket","source-id":1,"transform":"bucket[1]"},
{"field-id":1003,"name":"start","source-id":2,"transform":"truncate[1]"}]}],
"current-snapshot-id":5,"refs":{"main":{"type":"branch","snapshot-id":5},"v1":{"type":"tag","snapshot-id":5}},
"snapshot-log":[{"snapshot-id":5,"timestamp-ms":1739347200000}],
"snapshots":[{"snapshot-id":5,"sequence-number":2,"timestamp-ms":1739347200000,"schema-id":0,
"manifest-list":"/t/metadata/list.avro","summary":{"operation":"overwrite"}}]})json";

constexpr const char* kScannedMapping = R"([{"field-id":1,"names":["id","old"]},{"field-id":2,"names":["v"]},
{"field-id":5,"names":["tags"],"fields":[{"field-id":6,"names":["element"]}]},
{"field-id":7,"names":["place"],"fields":[{"field-id":8,"names":["x"]}]},{"names":["unused"]}])";

constexpr const char* kScannedListSchema = R"({"type":"record","name":"m","fields":[
{"name":"manifest_path","type":"string"},{"name":"manifest_length","type":"long"},
{"name":"partition_spec_id","type":"int"},{"name":"content","type":"int"},{"name":"sequence_number","type":"long"},
{"name":"first_row_id","type":["null","long"]},{"name":"partitions","type":{"type":"array","items":{"type":"record",
"name":"s","fields":[{"name":"contains_null","type":"boolean"},{"name":"lower_bound","type":["null","bytes"]},
{"name":"upper_bound","type":["null","bytes"]}]}}}]})";

constexpr const char* kScannedEntrySchema = R"({"type":"record","name":"e","fields":[{"name":"status","type":"int"},
{"name":"sequence_number","type":["null","long"]},{"name":"data_file","type":{"type":"record","name":"d","fields":[
{"name":"content","type":"int"},{"name":"file_path","type":"string"},{"name":"file_format","type":"string"},
{"name":"partition","type":{"type":"record","name":"p","fields":[
{"name":"region","type":["null","string"],"field-id":1000},{"name":"day","type":["null","int"],"field-id":1001},
{"name":"bucket","type":"int","field-id":1002},{"name":"start","type":"string","field-id":1003}]}},
{"name":"record_count","type":"long"},{"name":"file_size_in_bytes","type":"long"},
{"name":"null_value_counts","type":{"type":"array","items":{"type":"record","name":"c","fields":[
{"name":"key","type":"int"},{"name":"value","type":"long"}]}}},
{"name":"lower_bounds","type":{"type":"array","items":{"type":"record","name":"b","fields":[
{"name":"key","type":"int"},{"name":"value","type":"bytes"}]}}},
{"name":"upper_bounds","type":{"type":"array","items":"b"}},
{"name":"equality_ids","type":["null",{"type":"array","items":"int"}]},
{"name":"referenced_data_file","type":["null","string"]},{"name":"content_offset","type":["null","long"]},
{"name":"content_size_in_bytes","type":["null","long"]}]}}]})";

constexpr const char* kScannedEntry = R"({"status":1,"data_file":{"record_count":3,
"partition":{"region":"eu","day":20131,"bucket":0,"start":"a"},"null_value_counts":[{"key":1,"value":0}],
"lower_bounds":[{"key":1,"value":"\u0001\u0000\u0000\u0000"},{"key":2,"value":"a"},{"key":4,"value":"\u0001"}],
"upper_bounds":[{"key":1,"value":"\u0003\u0000\u0000\u0000"},{"key":2,"value":"ac"},{"key":4,"value":"\u0007a"}]}})";

constexpr const char* kScannedRowSchema = R"({"type":"record","name":"r","fields":[
{"name":"id","type":"int","field-id":1},{"name":"v","type":["null","string"],"field-id":2},
{"name":"at","type":{"type":"long","logicalType":"timestamp-micros"},"field-id":3},
{"name":"price","type":{"type":"bytes","logicalType":"decimal","precision":7,"scale":2},"field-id":4},
{"name":"tags","type":{"type":"array","items":["null","int"],"element-id":6},"field-id":5},
{"name":"place","type":{"type":"record","name":"p","fields":[{"name":"x","type":"float","field-id":8}]},"field-id":7},
{"name":"seen","type":{"type":"map","values":{"type":"int","logicalType":"date"}},"field-id":9}]})";

std::string PlainAvro(const char* schema, std::span<const Json> records) {
  return Sure(avro::WriteAll({Sure(avro::Schema::Parse(schema)), {}, "null"}, records));
}

BatchPtr BatchOfJson(const arrow::FieldVector& fields, std::string_view rows) {
  const ArrayPtr structs = Sure(AsResult(arrow::json::ArrayFromJSONString(arrow::struct_(fields), rows)));
  return Sure(AsResult(arrow::RecordBatch::FromStructArray(structs)));
}

std::map<std::string, std::string> ScannedRowFiles() {
  using arrow::field;
  const auto with_id = [](const char* name, const TypePtr& type, const char* id) {
    return field(name, type, /*nullable=*/true, arrow::key_value_metadata({iceberg::kFieldIdKey}, {id}));
  };
  const BatchPtr unnamed = BatchOfJson({field("old", arrow::int32()), field("tags", arrow::list(arrow::int16())),
                                        field("place", arrow::struct_({field("x", arrow::float32())}))},
                                       "[[1, [1], [0.5]], [2, null, null], [3, [], [null]]]");
  const BatchPtr positions =
      BatchOfJson({with_id("file_path", arrow::utf8(), "2147483546"), with_id("pos", arrow::int64(), "2147483545")},
                  R"([["/t/data/a.avro", 0], ["/t/data/a.orc", 1], ["/t/data/plain.parquet", 2]])");
  const BatchPtr keys = BatchOfJson({with_id("id", arrow::int64(), "1"), with_id("v", arrow::utf8(), "2")},
                                    R"([[2, "ab"], [3, null], [9, "a"]])");
  const std::vector<Json> records(3, Sure(ParseJson(R"({"id":1,"v":"a","at":1739349000000000,"price":"\u0001",
"tags":[1,null],"place":{"x":0.5},"seen":{"k":20131}})")));
  return {{"/t/data/a.parquet", AsParquet(ScannedRows())},
          {"/t/data/a.orc", AsOrc(ScannedRows())},
          {"/t/data/a.avro", PlainAvro(kScannedRowSchema, records)},
          {"/t/data/plain.parquet", AsParquet(unnamed)},
          {"/t/data/positions.parquet", AsParquet(positions)},
          {"/t/data/positions.orc", AsOrc(positions)},
          {"/t/data/keys.parquet", AsParquet(keys)},
          {"/t/data/keys.avro", PlainAvro(kScannedRowSchema, records)},
          {"/t/data/vector.puffin", VectorOf(SeedBitmap())}};
}

// A file's name says what it holds.
Json ScannedEntryOf(const std::string& path, std::size_t size_bytes) {
  Json entry = Sure(ParseJson(kScannedEntry));
  Json& file = entry["data_file"];
  const bool is_vector = path.ends_with(".puffin");
  file["content"] = path.contains("keys") ? 2 : path.contains("positions") || is_vector ? 1 : 0;
  file["file_path"] = path;
  file["file_format"] = path.substr(path.rfind('.') + 1);
  file["file_size_in_bytes"] = size_bytes;
  if (file["content"] == 2) file["equality_ids"] = Json::array({1, 2});
  if (is_vector) {
    file["record_count"] = 102;
    file["referenced_data_file"] = "/t/data/a.parquet";
    file["content_offset"] = 0;
    file["content_size_in_bytes"] = size_bytes;
  }
  return entry;
}

std::map<std::string, std::string> MakeScannedFiles() {
  std::map<std::string, std::string> files = ScannedRowFiles();
  std::array<std::vector<Json>, 2> data_and_deletes;
  for (const auto& [path, bytes] : files) {
    const Json entry = ScannedEntryOf(path, bytes.size());
    data_and_deletes.at(entry["data_file"]["content"] == 0 ? 0 : 1).push_back(entry);
  }
  std::vector<Json> manifests;
  for (const int content : {0, 1}) {
    const std::string path = fmt::format("/t/metadata/m{}.avro", content);
    files[path] = PlainAvro(kScannedEntrySchema, data_and_deletes.at(content));
    Json manifest = Sure(ParseJson(R"({"partition_spec_id":0,"first_row_id":0,"partitions":[
{"contains_null":false,"lower_bound":"a","upper_bound":"z"},{"contains_null":true},{"contains_null":true},
{"contains_null":false,"lower_bound":"a","upper_bound":"a"}]})"));
    manifest["manifest_path"] = path;
    manifest["manifest_length"] = files[path].size();
    manifest["content"] = content;
    manifest["sequence_number"] = content + 1;
    manifests.push_back(std::move(manifest));
  }
  files["/t/metadata/list.avro"] = PlainAvro(kScannedListSchema, manifests);
  files[kScannedMetadata] = DumpJson(ScannedTable().json());
  return files;
}

}  // namespace

const std::map<std::string, std::string>& ScannedFiles() {
  static const auto kFiles = MakeScannedFiles();
  return kFiles;
}

const iceberg::TableMetadata& ScannedTable() {
  static const iceberg::TableMetadata kTable = [] {
    Json tree = Sure(ParseJson(kScannedTree));
    tree["properties"][iceberg::kNameMappingProperty] = kScannedMapping;
    return Sure(iceberg::TableMetadata::FromTree(std::move(tree)));
  }();
  return kTable;
}

BatchPtr ScannedRows() {
  arrow::FieldVector stored = Sure(iceberg::ArrowSchema(ScannedTable().schema()))->fields();
  stored.resize(7);
  return BatchOfJson(stored, R"([[1, "a", "2025-02-12T08:30:00.25", "0.01", [1, null], [2.5], [["k", 20131]]],
      [2, "ab", "2025-02-12T00:00:00", "18.50", [], [NaN], []], [3, null, null, null, null, null, null]])");
}

std::string SeedBitmap() {
  namespace croaring = roaring::api;
  const std::unique_ptr<croaring::roaring64_bitmap_t, void (*)(croaring::roaring64_bitmap_t*)> bitmap(
      croaring::roaring64_bitmap_from_range(70'000, 70'100, 1), croaring::roaring64_bitmap_free);
  croaring::roaring64_bitmap_add(bitmap.get(), 0);
  croaring::roaring64_bitmap_add(bitmap.get(), std::uint64_t{1} << 33U);
  croaring::roaring64_bitmap_run_optimize(bitmap.get());
  std::string bytes(croaring::roaring64_bitmap_portable_size_in_bytes(bitmap.get()), '\0');
  croaring::roaring64_bitmap_portable_serialize(bitmap.get(), bytes.data());
  return bytes;
}

std::string VectorOf(std::string_view bitmap) {
  const auto big_endian = [](std::uint64_t number) {
    return std::string(std::bit_cast<std::array<char, 4>>(std::byteswap(static_cast<std::uint32_t>(number))).data(), 4);
  };
  const std::string summed = std::string("\xD1\xD3\x39\x64").append(bitmap);
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(summed.data()), summed.size());
  return big_endian(summed.size()) + summed + big_endian(checksum);
}

}  // namespace lakehand::fuzz
