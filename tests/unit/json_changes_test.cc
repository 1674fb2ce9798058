#include "text_changes_testing.h"

namespace lakehand::changes {
namespace {

using arrow::field;
using JsonChanges = TextChanges;

TEST_F(JsonChanges, TakesEveryLayout) {
  for (const char* text :
       {"{\"id\":1,\"a\":\"}\\\"\"}\n{\"a\":\"\\u00e9\",\"ID\":2}\n",
        "\xef\xbb\xbf/* title\n*/ // more\n{\"id\":1,\"a\":\"}\\\"\"}\r\n\r\nnull\n{\"id\":2,\"a\":\"é\"}",
        R"({"id":1,"a":"}\""}{"id":2,"\u0061":"é"})",
        "[\n {\n  \"id\": 1,\n  \"a\": \"}\\\"\"\n },\n {\"id\": 2, \"a\": \"é\"}\n]\n"}) {
    EXPECT_EQ(Rows(text), "1,\"}\"\"\"\n2,é\n") << text;
  }
}

TEST_F(JsonChanges, NamesTheLineOfAFault) {
  for (const char* bad :
       {R"({"id":2,})", R"({"id":2x})", R"({"id":tru})", R"({"id" 2})", R"({"id":2 "a":1})", R"({"id":"a":1})",
        R"({"id":2,"a":[1})", R"({"id":2)", "{\"id\":\"\xff\"}", "7", R"({"id":2,"id":3})"}) {
    EXPECT_THAT(Refusal(fmt::format("{{\"id\":1}}\n{}\n", bad)), Says("file: line 2: ")) << bad;
  }
  EXPECT_THAT(Refusal("[{\"id\":1},\n"), Says("ends within"));
  EXPECT_THAT(Refusal("{\"id\":" + std::string(5000, '[') + std::string(5000, ']') + "}"), Says("nested"));
}

TEST_F(JsonChanges, InfersNestedTypesAndKeepsMixedValuesAsText) {
  const std::string_view text = R"({"id":1,"s":{"x":1},"l":[],"mixed":{"a": 1} ,"n":"12"}
{"id":2,"s":{"y z":[true],"x":0.5},"l":[1,null],"mixed":1.50,"big":18446744073709551615})";
  EXPECT_EQ(Types(text),
            "id: int64, s: struct<x: double, y_z: list<element: bool>>, l: list<element: int64>, mixed: string, "
            "n: string, big: string");
  EXPECT_THAT(Must(ToJsonLines(Must(Read(text)).at(0).rows)),
              Says(R"("l":[],"mixed":"{\"a\": 1}","n":"12","big":null})",
                   R"("l":[1,null],"mixed":"1.50","n":null,"big":"18446744073709551615"})"));
  known = arrow::schema({field("s", arrow::struct_({field("x", arrow::float32())}))});
  EXPECT_THAT(Types(text), Says("s: struct<x: float, y_z: list<element: bool>>"));
}

TEST_F(JsonChanges, AnOrderIsNotTakenForTextThatSortsOtherwise) {
  source.order_by = {"u"};
  EXPECT_EQ(Types(R"({"id": 1, "u": "2025-02-10T08:00:00.123456789Z"})"), "id: int64, u: timestamp[us, tz=UTC]");
  EXPECT_EQ(Types(R"({"id": 1, "u": "007", "v": "9.5"})"), "id: int64, u: string, v: string");
  const std::string_view quoted = R"({"id": 1, "u": "9.5"})";
  EXPECT_THAT(Refusal(quoted), Says("order-by column 'u'", "source.columns"));
  source.columns = {{"u", "double"}};
  EXPECT_EQ(Types(quoted), "id: int64, u: double");
}

TEST_F(JsonChanges, ReadsMarkersAndEpochTimes) {
  source.op_column = "op";
  source.event_time = "at";
  EXPECT_EQ(Rows(R"({"op":"I","id":1,"at":1739349000}
{"op":"D","id":2}
{"op":"U","id":3,"at":1739349000000,"_hoodie_is_deleted":true})"),
            "1,2025-02-12T08:30:00Z\n-2,\n-3,2025-02-12T08:30:00Z\n");
  EXPECT_THAT(Refusal(R"({"id":1})"), Says("line 1", "'op' is missing"));
  EXPECT_THAT(Refusal(R"({"op":"I","id":1,"at":5})"), Says("column 'at'", "unit"));
}

TEST_F(JsonChanges, PartsTogetherAreTheFileInOrder) {
  known = arrow::schema({field("id", arrow::int64())});
  std::string text = "/* a title\nof two lines */\n";
  for (int row = 0; row < 50; ++row) text += fmt::format("{{\"id\":{},\"a\":{}}}\n", row, row == 49 ? "\"x\"" : "1");
  for (const int count : {2, 3, 70}) {
    std::string rows;
    for (int index = 0; index < count; ++index) rows += Rows(text, {index, count});
    EXPECT_EQ(rows, Rows(text)) << count;
  }
  EXPECT_EQ(Must(Read(text, {0, 2})).at(0).rows->column(1)->type_id(), arrow::Type::STRING);
  EXPECT_THAT(Read(text + "{\"id\":0.5}", {1, 2}), FailsWith(ErrorKind::kCorrupt, "line 53"));
}

TEST_F(JsonChanges, ReadsTheStreamFormOfDms) {
  source.format = Format::kDms;
  const auto message = [](std::string_view operation, std::string_view type = "data") {
    return fmt::format(R"({{"data":{{"id":1,"BI_id":1}},"metadata":{{"timestamp":"1970-01-01T00:00:01.5Z",)"
                       R"("record-type":"{}","operation":"{}","schema-name":"s","table-name":"t"}}}})",
                       type, operation);
  };
  const std::string text = message("create-table", "control") + message("load") + message("update") + message("delete");
  EXPECT_EQ(Rows(text), "1\n1\n-1\n");
  const auto batches = Must(Read(text));
  EXPECT_TRUE(batches.at(0).is_load);
  EXPECT_FALSE(batches.at(1).is_load);
  EXPECT_EQ(static_cast<const arrow::TimestampArray&>(*batches[1].source_time).Value(1), 1'500'000);
  EXPECT_EQ(Rows(message("truncate-table", "control")), "");
  EXPECT_EQ(seen.truncates.size(), 1);
}

class Debezium : public TextChanges {
 protected:
  Debezium() { source.format = Format::kDebezium; }

  static std::string Event(std::string_view op, std::string_view row, std::string_view origin = "") {
    return fmt::format(R"({{"{}":{},"source":{{{}}},"op":"{}"}})", op == "d" ? "before" : "after", row, origin, op);
  }

  static std::string WithSchema(std::string_view type, std::string_view value) {
    return fmt::format(R"({{"schema":{{"type":"struct","fields":[{{"field":"a",{}}}]}},"payload":{{"a":{}}}}})", type,
                       value);
  }

  std::string Unchanged(std::string_view text) {
    const ArrayPtr names = Must(Read(text)).at(0).unchanged;
    return names ? static_cast<const arrow::StringArray&>(*names).GetString(0) : "none";
  }

  std::string Position(std::string_view origin, std::string_view op = "c") {
    const ArrayPtr positions = Must(Read(Event(op, "{}", origin))).at(0).source_position;
    return positions ? static_cast<const arrow::StringArray&>(*positions).GetString(0) : "none";
  }
};

TEST_F(Debezium, SkipsWhatIsNoChange) {
  EXPECT_EQ(Rows(Event("r", R"({"id":1})") + Event("d", R"({"id":1})") + R"(null
{"schema":null,"payload":null} {"ts_ms":5} {"op":"m","source":{}} {"source":{},"ddl":"ALTER"}
{"status":"END","id":"5","event_count":1,"data_collections":[]}
{"id":2,"__deleted":"true","__op":"d","__table":"t"} {"id":3,"__deleted":"false"})"),
            "1\n-1\n-2\n3\n");
  EXPECT_EQ(Rows(Event("t", "null", R"("lsn":7)")), "");
  EXPECT_EQ(seen.truncates.at(0).position, "00000000000000000007.1");
  EXPECT_THAT(Refusal(Event("d", "null")), Says("'before'"));
  EXPECT_THAT(Refusal(Event("x", "{}")), Says("'x'"));
}

TEST_F(Debezium, PositionsKeepTheirStoredForm) {
  EXPECT_EQ(Position(R"("lsn":33832960)"), "00000000000033832960.1");
  EXPECT_EQ(Position(R"("lsn":90,"sequence":"[null,\"90\"]")"), "00000000000000000090.1");
  EXPECT_EQ(Position(R"("lsn":90,"sequence":"[\"100\",\"90\"]")"), "00000000000000000100.2.00000000000000000090");
  EXPECT_EQ(Position(R"("lsn":110,"sequence":"[\"99\",\"110\"]")"), "00000000000000000110.2.00000000000000000110");
  EXPECT_EQ(Position(R"("lsn":90,"sequence":"[null,\"90\"]")", "r"), "00000000000000000090.0");
  EXPECT_EQ(Position(R"("lsn":null,"sequence":"[\"80\",\"90\"]")", "r"), "00000000000000000090.0");
  EXPECT_EQ(Position(R"("file":"mysql-bin.000003","pos":632,"row":1)"), "0000000003.00000000000000000632.9999999999");
  EXPECT_EQ(Position(R"("commit_lsn":"0000002d:00000ab8:0005","change_lsn":"0000002d:00000AB8:0003",)"
                     R"("event_serial_no":2)"),
            "0000002d:00000ab8:0005.ffffffff:ffffffff:ffff.9999999999");
  EXPECT_EQ(Position(R"("scn":"7","commit_scn":"9")"), "00000000000000000009.99999999999999999999");
  EXPECT_EQ(Position(R"("lsn":null)"), "none");
}

TEST_F(Debezium, AFlattenedRowMayHaveAColumnNamedSchema) {
  known = arrow::schema({field("schema", arrow::struct_({field("x", arrow::int64())}))});
  EXPECT_THAT(Rows(R"({"id":1,"schema":{"x":5}})"), Says(":5}"));
}

TEST_F(Debezium, PicksOneTable) {
  const std::string text = Event("c", R"({"id":1})", R"("db":"d","schema":"shop","table":"orders")") +
                           Event("t", "null", R"("db":"d","schema":"shop","table":"users")");
  EXPECT_THAT(Refusal(text), Says("several tables", "source.table"));
  for (const char* table : {"orders", "Shop.Orders", "d.shop.orders", "d.orders"}) {
    source.table = table;
    EXPECT_EQ(Rows(text), "1\n") << table;
  }
  source.table = "old.orders";
  EXPECT_EQ(Rows(text), "");
}

TEST_F(Debezium, DecodesLogicalTypes) {
  const auto value = [&](std::string_view logical, std::string_view json) {
    return Rows(WithSchema(fmt::format(R"("name":"{}","parameters":{{"scale":"3"}})", logical), json));
  };
  EXPECT_EQ(value("org.apache.kafka.connect.data.Decimal", R"("/w==")"), "-0.001\n");
  EXPECT_EQ(value("org.apache.kafka.connect.data.Decimal", "12.5"), "12.500\n");
  EXPECT_EQ(value("io.debezium.data.VariableScaleDecimal", R"({"scale":2,"value":"BNI="})"), "12.34\n");
  EXPECT_EQ(value("io.debezium.time.Date", "-1"), "1969-12-31\n");
  EXPECT_EQ(value("io.debezium.time.Timestamp", "1000"), "1970-01-01T00:00:01Z\n");
  EXPECT_EQ(value("io.debezium.time.NanoTimestamp", "-1"), "1969-12-31T23:59:59.999999Z\n");
  EXPECT_EQ(value("io.debezium.time.ZonedTimestamp", R"("1970-01-01T01:00:00+01:00")"), "1970-01-01T00:00:00Z\n");
  EXPECT_EQ(value("io.debezium.time.MicroTime", "3600000001"), "01:00:00.000001\n");
}

TEST_F(Debezium, DeclaredTypesStandInForASchema) {
  source.columns = {{"price", "decimal(9, 2)"}, {"born", "date"}, {"at", "timestamp"}};
  EXPECT_EQ(Rows(Event("c", R"({"price":"BNI=","born":1,"at":1739349000000000})")),
            "12.34,1970-01-02,2025-02-12T08:30:00Z\n");
  EXPECT_EQ(Rows(Event("c", R"({"price":"12.34"})")), "12.34\n");
  EXPECT_THAT(Refusal(Event("c", R"({"price":"1234"})")), Says("Base64"));
}

TEST_F(Debezium, PassesOnUnchangedValues) {
  const std::string_view coded = R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")";
  for (const std::string& text : {WithSchema(R"("type":"bytes")", coded), fmt::format(R"({{"a":{}}})", coded),
                                  WithSchema(R"("type":"string")", R"("__debezium_unavailable_value")")}) {
    EXPECT_EQ(Unchanged(text), ",a") << text;
  }
  const std::vector<int> bytes(kUnchangedValue.begin(), kUnchangedValue.end());
  EXPECT_EQ(Unchanged(fmt::format(R"({{"a":{}}})", bytes)), ",a");
  EXPECT_EQ(Unchanged(R"({"a":"__debezium_unavailable_values"})"), "none");
}

TEST_F(JsonChanges, MembersThatObjectsLackCountTowardsABatchsSize) {
  std::string wide = R"("k":1)";
  for (int key = 0; key < 900; ++key) wide += fmt::format(R"(,"k{}":1)", key);
  std::string narrow;
  for (int row = 0; row < 3000; ++row) narrow += "{\"id\":1}\n";
  EXPECT_EQ(Must(Read(narrow + "{" + wide + "}\n")).size(), 2);
  EXPECT_EQ(Must(Read(R"({"a":{)" + wide + "}}\n" + narrow)).size(), 2);
}

}  // namespace
}  // namespace lakehand::changes
