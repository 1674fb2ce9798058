#include <arrow/api.h>
#include <arrow/json/from_string.h>

#include "avro/container.h"
#include "capture/checkpoint.h"
#include "captured_testing.h"
#include "changes/source.h"
#include "memory_store.h"
#include "rows/arrow_result.h"
#include "rows/row_text.h"
#include "target.h"

namespace lakehand::fuzz {
namespace {

using changes::Format;

// The bits of an input's first byte.
constexpr unsigned kDeclared = 1;
constexpr unsigned kKnown = 2;
constexpr unsigned kGerman = 4;
constexpr unsigned kHeaderless = 8;
constexpr unsigned kLoad = 16;
constexpr unsigned kEdited = 32;
constexpr unsigned kIcebergTypes = 64;

BatchPtr SeedRows() {
  using arrow::field;
  const TypePtr row = arrow::struct_(
      {field("id", arrow::int64()), field("v", arrow::utf8()),
       field("ts", arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")), field("day", arrow::date32()),
       field("price", arrow::decimal128(9, 2)), field("ratio", arrow::float32()), field("ok", arrow::boolean()),
       field("tags", arrow::list(arrow::int32())), field("place", arrow::struct_({field("x", arrow::float64())}))});
  const auto rows = arrow::json::ArrayFromJSONString(row, R"([
      [1, "a, \"b\"\n\u00e9", "2025-02-12T08:30:00.25", 20131, "-1.50", 0.1, true, [1, null], [2.5]],
      [2, null, null, null, null, null, null, [], null]])");
  return Sure(AsResult(arrow::RecordBatch::FromStructArray(Sure(AsResult(rows)))));
}

changes::Source SourceFor(Format format, unsigned choice) {
  changes::Source source{.format = format, .key = {"id"}, .event_time = "ts"};
  source.is_captured = format == Format::kPostgres;
  source.exact_types = (choice & kIcebergTypes) != 0;
  if ((choice & (kDeclared | kHeaderless)) != 0) {
    source.columns = {{"id", "int"},     {"v", "string"},           {"ts", "timestamptz"},
                      {"day", "date"},   {"price", "decimal(9,2)"}, {"ratio", "float"},
                      {"ok", "boolean"}, {"tags", "list<int>"},     {"place", "map<string,double>"}};
  }
  if ((choice & kGerman) != 0) {
    source.csv = {.date_order = "dmy", .decimal_mark = ","};
    source.timezone = "Europe/Berlin";
  }
  if ((choice & kHeaderless) != 0) source.csv.header = changes::HeaderRow::kAbsent;
  if ((choice & kEdited) != 0) {
    source.renames = {{"day", "sale_day"}};
    source.excluded = {"ratio"};
    source.hashed = {"v", "price"};
    source.hash_key = "key";
    source.csv.has_quotes = false;
  }
  return source;
}

// Every batch that comes out is sound.
template <Format kFormat>
Status Run(std::string_view input) {
  static const SchemaPtr kColumns = SeedRows()->schema();
  const unsigned choice = TakeChoice(input);
  const changes::Source source = SourceFor(kFormat, choice);
  const std::string path = (choice & kLoad) != 0 ? "/raw/LOAD00000001" : "/raw/changes";
  MemoryStore store;
  Sure(store.Put(path, input));
  const auto check = [](const changes::Changes& read) {
    Sure(AsResult(read.rows->ValidateFull()));
    for (const ArrayPtr& marks : {read.is_delete, read.source_time, read.source_position, read.unchanged}) {
      LH_CHECK(!marks || marks->length() == read.rows->num_rows());
    }
    return Status();
  };
  const bool is_known = (choice & kKnown) != 0;
  const int parts = is_known ? 2 : 1;
  for (int part = 0; part < parts; ++part) {
    LH_TRY(ReadChanges(store, Sure(store.Stat(path)), {part, parts}, source, is_known ? kColumns : nullptr, check));
  }
  return {};
}

Seeds UnderEachTyping(const std::string& text) {
  return {WithChoice(0, text), WithChoice(kDeclared, text), WithChoice(kKnown, text), WithChoice(kIcebergTypes, text),
          WithChoice(0, Gzip(text))};
}

void AddUnderEachSetting(const std::string& file, Seeds& seeds) {
  for (const unsigned choice : {0U, kDeclared, kKnown, kEdited, kIcebergTypes})
    seeds.push_back(WithChoice(choice, file));
}

std::string FirstRowAsJson() { return Sure(ToJsonLines(SeedRows()->Slice(0, 1))); }

Seeds CsvSeeds() {
  const std::string rows = Sure(ToCsv(SeedRows()));
  Seeds seeds = UnderEachTyping(Sure(CsvHeader(SeedRows()->schema())) + rows);
  seeds.push_back(WithChoice(kHeaderless, rows));
  seeds.push_back(WithChoice(kGerman, "Orders\r\nid; ts; price\r\n1; 12.02.2025 8:30; 1.234,5\r\n"));
  seeds.push_back(WithChoice(kEdited, "id\tv\tday\n1\t5\" disk\t0000-00-00\n"));
  seeds.push_back(WithChoice(0, "id|ts|n\n007|Wed, Feb 12 2025 08:30:00 pm +01:00|1e-3\n8|20250212T0830Z|NaN\n"));
  return seeds;
}

Seeds JsonSeeds() {
  Seeds seeds = UnderEachTyping(Sure(ToJsonLines(SeedRows())));
  seeds.push_back(WithChoice(0, "/* title */ [" + FirstRowAsJson() + R"(, null,
{"id": 3, "ts": 1739349000000, "l": [{"a": NaN}, {"b": [[]]}], "_hoodie_is_deleted": true}])"));
  return seeds;
}

Seeds DebeziumSeeds() {
  Seeds seeds = UnderEachTyping(R"({"op":"c","source":{"lsn":7,"sequence":"[\"5\",\"7\"]","ts_ms":9},"after":)" +
                                FirstRowAsJson() + "}\n");
  for (const char* origin : {R"("file":"log.3","pos":4,"row":0)", R"("commit_lsn":"2d:ab8:3")", R"("scn":"8")"}) {
    seeds.push_back(WithChoice(0, fmt::format(R"({{"op":"d","before":{{"id":1}},"source":{{{}}}}})", origin)));
  }
  seeds.push_back(WithChoice(0, R"({"id":1,"v":"__debezium_unavailable_value","__op":"u","__source_ts_us":5})"));
  seeds.push_back(WithChoice(kEdited, R"({"op":"t","source":{"lsn":8}})"
                                      R"({"op":"u","before":{"id":1},"after":{"id":2,"v":"a"},"source":{"lsn":9}})"));
  const std::vector<std::pair<std::string_view, std::string_view>> typed{
      {R"("name":"org.apache.kafka.connect.data.Decimal","parameters":{"scale":"3"})", R"("/w==")"},
      {R"("name":"io.debezium.data.VariableScaleDecimal")", R"({"scale":2,"value":"BNI="})"},
      {R"("name":"io.debezium.time.Date")", "20131"},
      {R"("name":"io.debezium.time.Timestamp")", "1739349000000"},
      {R"("name":"io.debezium.time.MicroTime")", "-3600000001"},
      {R"("type":"map","values":{"type":"array","items":{"type":"bytes"}})", R"({"k":["AAE="]})"}};
  for (const auto& [type, value] : typed) {
    seeds.push_back(
        WithChoice(0, fmt::format(R"({{"schema":{{"fields":[{{"field":"after","type":"struct","fields":)"
                                  R"([{{"field":"a",{}}}]}}]}},"payload":{{"op":"r","after":{{"a":{}}}}}}})",
                                  type, value)));
  }
  return seeds;
}

Seeds DmsSeeds() {
  Seeds seeds = UnderEachTyping(R"({"metadata":{"operation":"update","record-type":"data","table-name":"t",)"
                                R"("timestamp":"2025-02-12T08:30:00.5Z"},"data":{"BI_id":1,)" +
                                FirstRowAsJson().substr(1) + "}\n");
  const std::string row = Sure(ToCsv(SeedRows()->Slice(0, 1)));
  seeds.push_back(WithChoice(kDeclared, "U," + row + "D,+7.0e+00\n"));
  seeds.push_back(WithChoice(kDeclared | kLoad, row));
  seeds.push_back(WithChoice(0, "Op,id,v\nI,1,NULL\nD,2\n"));
  return seeds;
}

Seeds AvroChangeSeeds() {
  constexpr std::string_view kRow = R"({"type": "record", "name": "Value", "fields": [
      {"name": "id", "type": "long"}, {"name": "v", "type": ["null", "string"], "default": null},
      {"name": "ts", "type": {"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"}},
      {"name": "day", "type": {"type": "int", "logicalType": "date"}},
      {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
      {"name": "ratio", "type": "float"}, {"name": "ok", "type": "boolean"},
      {"name": "tags", "type": {"type": "array", "items": ["null", "int"]}},
      {"name": "place", "type": {"type": "map", "values": "double"}}]})";
  const std::string envelope = fmt::format(R"({{"type": "record", "name": "Envelope", "fields": [
      {{"name": "before", "type": ["null", {}]}}, {{"name": "after", "type": ["null", "Value"]}},
      {{"name": "source", "type": {{"type": "record", "name": "Source", "fields": [
          {{"name": "ts_ms", "type": "long"}}, {{"name": "lsn", "type": ["null", "long"]}}]}}}},
      {{"name": "op", "type": "string"}}]}})",
                                           kRow);
  const Json row = Sure(ParseJson(R"({"id": 1, "v": "a", "ts": 1739349000000000, "day": 20131, "price": "ab",
                                      "ratio": 0.5, "ok": true, "tags": [1, null], "place": {"x": 2.5}})"));
  const Json origin{{"ts_ms", 9}, {"lsn", 7}};
  const std::vector<Json> messages{{{"before", nullptr}, {"after", row}, {"source", origin}, {"op", "c"}},
                                   {{"before", row}, {"after", nullptr}, {"source", origin}, {"op", "d"}}};
  Seeds seeds;
  AddUnderEachSetting(Sure(avro::WriteAll({Sure(avro::Schema::Parse(envelope)), {}, "null"}, messages)), seeds);
  for (const char* codec : {"null", "deflate", "snappy"}) {
    AddUnderEachSetting(Sure(avro::WriteAll({Sure(avro::Schema::Parse(std::string(kRow))), {}, codec}, {&row, 1})),
                        seeds);
  }
  return seeds;
}

Seeds OrcSeeds() {
  Seeds seeds;
  for (const bool is_compressed : {false, true}) {
    AddUnderEachSetting(AsOrc(SeedRows(), is_compressed), seeds);
  }
  return seeds;
}

// Flattened rows, and the same rows in envelopes.
Seeds ParquetSeeds() {
  const auto column = [](const TypePtr& type, std::string_view json) {
    return Sure(AsResult(arrow::json::ArrayFromJSONString(type, json)));
  };
  const ArrayPtr rows = Sure(AsResult(SeedRows()->ToStructArray()));
  const ArrayPtr ops = column(arrow::utf8(), R"(["c", "d"])");
  const ArrayPtr origins = column(
      arrow::struct_({arrow::field("ts_ms", arrow::int64()), arrow::field("lsn", arrow::int64())}), "[[9, 7], [9, 8]]");
  const auto envelopes =
      Sure(AsResult(arrow::StructArray::Make({rows, rows, origins, ops}, {"before", "after", "source", "op"})));
  Seeds seeds;
  AddUnderEachSetting(AsParquet(Sure(AsResult(SeedRows()->AddColumn(0, "__op", ops)))), seeds);
  AddUnderEachSetting(AsParquet(Sure(AsResult(arrow::RecordBatch::FromStructArray(envelopes)))), seeds);
  return seeds;
}

// A file is read with the settings of its capture and, unless it has hashed columns, with others.
Seeds CapturedFileSeeds() {
  changes::CapturedRows rows = MakeCapturedRows(SeedRows(), "ID");
  rows.unchanged = Sure(AsResult(arrow::json::ArrayFromJSONString(arrow::utf8(), R"([",v?tags,day,ratio", null])")));
  rows.caveats.Add(changes::CaveatKind::kInfinity, "day");
  rows.column_lists.push_back({.names = SeedRows()->schema()->field_names(), .with_default = {"v"}});
  const std::vector<changes::CapturedRows> batches{rows, MakeCapturedRows(RowWithoutColumns(), "T", 3),
                                                   MakeCapturedRows(SeedRows(), "LS", 4)};
  Seeds seeds;
  for (const unsigned choice : {0U, kEdited}) {
    MemoryStore store;
    Sure(changes::WriteCapturedFile(store, "/file", SourceFor(Format::kPostgres, choice), batches));
    const std::string file = Sure(store.Get("/file"));
    if (choice == 0) AddUnderEachSetting(file, seeds);
    seeds.push_back(WithChoice(choice | kIcebergTypes | kKnown, file));
  }
  return seeds;
}

Seeds CheckpointSeeds() {
  capture::Checkpoint checkpoint{
      .id = "id", .number = 3, .kind = "postgres", .position = "00000000016B3748.0000000000"};
  checkpoint.writers = {{"0123456789ab", 2}, {"ba9876543210", 3}};
  checkpoint.FindOrAdd({.schema = "public", .table = "orders", .key = {"id"}}).since = 2;
  checkpoint.FindOrAdd({.table = "events", .topic = "shop.events"}).stop.message = "a message is bad";
  return {DumpJson(Json(checkpoint))};
}

// No file both counts and is discarded, and a checkpoint that was read can be stored again.
Status RunCheckpoint(std::string_view input) {
  constexpr std::string_view kFile = "000000000002-0123456789ab-000000.parquet";
  const capture::Checkpoint checkpoint = LH_TRY(capture::ParseCheckpoint(input));
  for (const capture::CapturedTable& table : checkpoint.tables) {
    LH_CHECK(checkpoint.Find(table.source.name()) != nullptr);
    LH_CHECK(!checkpoint.Counts(table, kFile) || !checkpoint.IsDiscarded(table, kFile));
    LH_CHECK(ParentOf(capture::FolderOf("/raw", table.source.name())) == "/raw");
  }
  LH_CHECK(Sure(capture::ParseCheckpoint(DumpJson(Json(checkpoint)))).number == checkpoint.number);
  return {};
}

}  // namespace

std::vector<Target> ChangeTargets() {
  return {{"csv", CsvSeeds, Run<Format::kPlain>},
          {"json", JsonSeeds, Run<Format::kPlain>},
          {"debezium", DebeziumSeeds, Run<Format::kDebezium>},
          {"dms", DmsSeeds, Run<Format::kDms>},
          {"avro-changes", AvroChangeSeeds, Run<Format::kDebezium>},
          {"orc", OrcSeeds, Run<Format::kPlain>},
          {"parquet-changes", ParquetSeeds, Run<Format::kDebezium>},
          {"captured", CapturedFileSeeds, Run<Format::kPostgres>},
          {"checkpoint", CheckpointSeeds, RunCheckpoint}};
}

}  // namespace lakehand::fuzz
