#include <arrow/api.h>

#include "iceberg/spec/partitioning.h"
#include "iceberg/spec/transform.h"
#include "iceberg/spec/types.h"
#include "testing.h"

namespace lakehand::iceberg {
namespace {

Literal FromJsonText(std::string_view json, std::string_view type) {
  return *Must(LiteralFromJson(Must(ParseJson(json)), type));
}

// `json` is the value in the form of a default.
Literal Transformed(std::string_view transform, std::string_view type, std::string_view json) {
  return *Transform(transform, PrimitiveType::Named(type)).Apply(FromJsonText(json, type));
}

Literal AsLong(std::int64_t number) { return number; }

TEST(IcebergSchema, DefaultsAndIdentifierFieldsAreWrittenBack) {
  const std::string text =
      R"({"type":"struct","schema-id":3,"identifier-field-ids":[1,3],"fields":[)"
      R"({"id":1,"name":"id","required":true,"type":"long","initial-default":9007199254740993,"write-default":0},)"
      R"({"id":2,"name":"place","required":true,"type":{"type":"struct","fields":[)"
      R"({"id":3,"name":"code","required":true,"type":"string","initial-default":""}]}}]})";
  const Schema schema = Must(ParseSchema(Must(ParseJson(text))));
  EXPECT_EQ(DumpJson(SchemaJson(schema)), text);
  EXPECT_EQ(FindField(schema, 3)->name, "code");
  EXPECT_EQ(FindField(schema, 4), nullptr);
}

TEST(IcebergTypes, ArrowFieldsCarryTheirIds) {
  const Field list{.id = 3, .name = "value", .type = "list", .children = {{4, "element", true, "decimal(9, 2)"}}};
  Field map{.id = 1, .name = "m", .type = "map", .children = {{2, "key", true, "timestamptz_ns"}, list}};
  const auto field = Must(ArrowField(map));
  const auto& type = static_cast<const arrow::MapType&>(*field->type());
  EXPECT_EQ(type.key_type()->ToString(), "timestamp[ns, tz=UTC]");
  EXPECT_EQ(*type.key_field()->metadata()->Get(kFieldIdKey), "2");
  EXPECT_EQ(type.item_type()->field(0)->ToString(), "element: decimal128(9, 2) not null");
  EXPECT_EQ(*type.item_type()->field(0)->metadata()->Get(kFieldIdKey), "4");
  for (const char* unreadable : {"variant", "decimal(39,0)", "decimal(0,0)", "decimal(", "fixed[-1]", "fixed[]"}) {
    map.children[1].children[0].type = unreadable;
    EXPECT_THAT(ArrowField(map), FailsWith(ErrorKind::kUnsupported, "column 'm'")) << unreadable;
  }
}

TEST(IcebergTypes, BoundsMayDateFromBeforeAPromotion) {
  using namespace std::string_view_literals;
  EXPECT_TRUE(DecodeBound("\xFE\xFF\xFF\xFF"sv, "long") == AsLong(-2));
  EXPECT_TRUE(DecodeBound("\x00\x00\xC0\x3F"sv, "double") == Literal(1.5));
  EXPECT_TRUE(DecodeBound("\x02\x00\x00\x00"sv, "timestamp") == AsLong(172'800'000'000));
  EXPECT_TRUE(DecodeBound("\xFA\x74"sv, "decimal(20,2)") == Literal(__int128{-1420}));
  EXPECT_FALSE(DecodeBound("\xFF\xFF\xFF\x7F"sv, "timestamp_ns"));
  EXPECT_FALSE(DecodeBound("\x01\x02\x03"sv, "int"));
  EXPECT_FALSE(DecodeBound("", "decimal(9,2)"));
  EXPECT_FALSE(DecodeBound("0123456789abcdef", "geometry"));
}

TEST(IcebergTypes, DefaultsAreReadInTheirColumnsType) {
  EXPECT_TRUE(FromJsonText("0.1", "float") == Literal(double{0.1F}));
  EXPECT_TRUE(FromJsonText("true", "boolean") == Literal(true));
  EXPECT_TRUE(FromJsonText(R"("00Ff")", "fixed[2]") == Literal(std::string("\x00\xFF", 2)));
  EXPECT_TRUE(FromJsonText(R"(" 'a' ")", "string") == Literal(std::string(" 'a' ")));
  EXPECT_TRUE(FromJsonText(R"("1970-01-01T00:00:01.000000002+00:00")", "timestamptz_ns") == AsLong(1'000'000'002));
  EXPECT_FALSE(Must(LiteralFromJson(nullptr, "variant")));
  for (const auto& [json, type] : std::map<std::string, std::string>{
           {"1.5", "long"}, {R"("0g")", "binary"}, {R"("00")", "fixed[2]"}, {"7", "string"}, {"[]", "int"}}) {
    EXPECT_THAT(LiteralFromJson(Must(ParseJson(json)), type).transform([](const auto&) { return 0; }),
                FailsWith(ErrorKind::kCorrupt, type));
  }
}

// The hashes are those of the specification's appendix B.
TEST(IcebergTransform, BucketsHaveTheHashesOfTheSpecification) {
  const std::vector<std::tuple<std::string, std::string, std::int32_t>> cases = {
      {"int", "34", 2017239379},
      {"long", "34", 2017239379},
      {"decimal(9,2)", R"("14.20")", -500754589},
      {"date", R"("2017-11-16")", -653330422},
      {"time", R"("22:31:08")", -662762989},
      {"timestamp", R"("2017-11-16T22:31:08")", -2047944441},
      {"timestamp", R"("2017-11-16T22:31:08.000001")", -1207196810},
      {"timestamptz", R"("2017-11-16T14:31:08-08:00")", -2047944441},
      {"timestamp_ns", R"("2017-11-16T22:31:08.000001001")", -1207196810},
      {"string", R"("iceberg")", 1210000089},
      {"uuid", R"("f79c3e09-677c-4bbd-a479-3f349cb785e7")", 1488055340},
      {"fixed[4]", R"("00010203")", -188683207},
      {"binary", R"("00010203")", -188683207},
  };
  for (const auto& [type, json, hash] : cases) {
    EXPECT_EQ(std::get<std::int64_t>(Transformed("bucket[2147483647]", type, json)), hash & INT32_MAX) << type;
    EXPECT_EQ(std::get<std::int64_t>(Transformed("bucket[10]", type, json)), (hash & INT32_MAX) % 10) << type;
  }
}

TEST(IcebergTransform, TruncatesAndCountsDownwards) {
  EXPECT_TRUE(Transformed("truncate[10]", "int", "1") == AsLong(0));
  EXPECT_TRUE(Transformed("truncate[10]", "long", "-1") == AsLong(-10));
  EXPECT_TRUE(Transformed("truncate[10]", "int", "-2147483648") == AsLong(2147483646));
  EXPECT_TRUE(Transformed("truncate[50]", "decimal(9,2)", R"("10.65")") == Literal(__int128{1050}));
  EXPECT_TRUE(Transformed("truncate[3]", "string", R"("iceberg")") == Literal(std::string("ice")));
  EXPECT_TRUE(Transformed("truncate[2]", "string", R"("é😀x")") == Literal(std::string("é😀")));
  EXPECT_TRUE(Transformed("truncate[1]", "binary", R"("c3a9")") == Literal(std::string("\xC3")));
  EXPECT_TRUE(Transformed("year", "date", R"("2017-11-16")") == AsLong(47));
  EXPECT_TRUE(Transformed("month", "date", R"("2017-11-16")") == AsLong(574));
  EXPECT_TRUE(Transformed("month", "date", R"("1500-03-01")") == AsLong((-470 * 12) + 2));
  EXPECT_TRUE(Transformed("day", "timestamp_ns", R"("2017-11-16T22:31:08")") == AsLong(17486));
  EXPECT_TRUE(Transformed("hour", "timestamp", R"("2017-11-16T22:31:08")") == AsLong((17486 * 24) + 22));
  for (const char* unit : {"year", "month", "day", "hour"}) {
    EXPECT_TRUE(Transformed(unit, "timestamp", R"("1969-12-31T23:59:59.999999")") == AsLong(-1)) << unit;
  }
  EXPECT_FALSE(Transform("void", PrimitiveType::Named("int")).Apply(AsLong(1)));
  EXPECT_FALSE(Transform("bucket[4]", PrimitiveType::Named("int")).Apply(std::nullopt));
}

TEST(IcebergTransform, AnUnknownOnePrunesNothing) {
  const Filter is_null{.op = Filter::Op::kIsNull, .column = {"a"}};
  for (const auto& [name, type] : std::map<std::string, std::string>{
           {"zorder", "int"}, {"bucket[0]", "int"}, {"bucket[4]", "double"}, {"hour", "date"}, {"truncate[", "int"}}) {
    const Transform transform(name, PrimitiveType::Named(type));
    EXPECT_EQ(transform.kind(), Transform::Kind::kUnknown) << name;
    EXPECT_TRUE(transform.Project(is_null, {"p"}).selects_all()) << name;
  }
}

TEST(IcebergPartitioning, DescribesPartitionsEvenOfDroppedColumns) {
  const auto table = Must(TableMetadata::Parse(R"({"format-version":2,"location":"/t","last-updated-ms":1,
"current-schema-id":1,"schemas":[
  {"schema-id":1,"fields":[{"id":1,"name":"at","type":"timestamp"}]},
  {"schema-id":0,"fields":[{"id":1,"name":"at","type":"timestamp"},{"id":2,"name":"born","type":"date"}]}],
"default-spec-id":1,"partition-specs":[
  {"spec-id":0,"fields":[{"name":"y","transform":"year","source-id":1},{"name":"m","transform":"month","source-id":1},
    {"name":"d","transform":"day","source-id":1},{"name":"h","transform":"hour","source-ids":[1]},
    {"name":"born","transform":"identity","source-id":2},{"name":"z","transform":"bucket[4]","source-ids":[1,2]}]},
  {"spec-id":1,"fields":[{"name":"y","transform":"void","source-id":1,"field-id":1007}]}]})"));
  const Partitioning partitioning = Must(Partitioning::Of(table));
  const std::vector<NullableLiteral> values = {AsLong(55), AsLong(-1), std::nullopt, AsLong(-1), AsLong(1), AsLong(3)};
  EXPECT_EQ(partitioning.Describe(0, values), "y=2025/m=1969-12/d=null/h=1969-12-31-23/born=1970-01-02/z=3");
  EXPECT_EQ(partitioning.TransformsOf(0)[5].kind(), Transform::Kind::kUnknown);
  EXPECT_EQ(partitioning.FindSpec(0)->fields[2].id, 1002);
  EXPECT_EQ(partitioning.FindSpec(1)->fields[0].id, 1007);
  EXPECT_EQ(partitioning.Describe(1, std::vector<NullableLiteral>(1)), "");
  EXPECT_TRUE(partitioning.IsUnpartitioned(1));
  EXPECT_FALSE(partitioning.IsUnpartitioned(0));
}

}  // namespace
}  // namespace lakehand::iceberg
