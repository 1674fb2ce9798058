#include <arrow/api.h>

#include "base/text.h"
#include "capture/postgres/connection.h"
#include "capture/postgres/rows/copy_decoder.h"
#include "pgoutput_testing.h"
#include "rows/row_text.h"
#include "testing.h"

namespace lakehand::postgres {
namespace {

using CopyLines = std::vector<std::string>;

changes::Source SourceWithExactTypes(bool is_exact = true) {
  changes::Source source;
  source.format = changes::Format::kPostgres;
  source.exact_types = is_exact;
  return source;
}

Result<changes::CapturedRows> DecodeCopyLines(const std::vector<Column>& columns, const CopyLines& lines,
                                              const changes::Source& source = SourceWithExactTypes()) {
  const RowLayout layout = LH_TRY(LayOutRows(columns, source));
  CopyDecoder decoder(layout, 5, PositionAt(16));
  for (const std::string& line : lines) LH_TRY(decoder.Add(line + "\n"));
  changes::CapturedRows rows = LH_TRY(decoder.rows().Take());
  EXPECT_TRUE(rows.rows->ValidateFull().ok());
  return rows;
}

Result<changes::CapturedRows> DecodeCopyValues(const ValueType& type, const CopyLines& values,
                                               const changes::Source& source = SourceWithExactTypes()) {
  return DecodeCopyLines({Column{"v", type}}, values, source);
}

// Returns the values as `cat` prints them, and then how many of them have a caveat of each kind.
std::string CopiedAs(const ValueType& type, const CopyLines& values,
                     const changes::Source& source = SourceWithExactTypes()) {
  const changes::CapturedRows rows = Must(DecodeCopyValues(type, values, source));
  const ArrayPtr column = rows.rows->column(0);
  std::vector<std::string> texts;
  for (std::int64_t row = 0; row < column->length(); ++row) {
    texts.push_back(column->IsNull(row) ? "null" : Must(ValueText(*column, row)));
  }
  for (const changes::Caveat& caveat : rows.caveats.all) texts.push_back(fmt::format("({})", caveat.count));
  return fmt::to_string(fmt::join(texts, " | "));
}

ValueType ArrayOfOid(Oid oid) { return {.oid = oid, .is_array = true}; }

TEST(PostgresLsn, IsSpeltAsTheServerDoes) {
  EXPECT_EQ(FormatLsn(0x16B374D848), "16/B374D848");
  EXPECT_EQ(ParseLsn("16/B374D848"), Lsn{0x16B374D848});
  EXPECT_EQ(ParseLsn("0/00000010"), Lsn{16});
  for (const char* text : {"", "16", "/1", "1/", "1/x", "-1/1", "1/100000000"}) EXPECT_FALSE(ParseLsn(text)) << text;
}

TEST(PostgresLsn, PositionsSortByCommitAndThenByPlace) {
  EXPECT_LT(PositionAt(9), PositionAt(9, 1));
  EXPECT_LT(PositionAt(9, 9), PositionAt(9, 10));
  EXPECT_LT(PositionAt(9, 1'000'000), PositionAt(10));
  std::string position = PositionAt(0xAB, 0xFFFFF);
  SetPlace(position, 0x1C);
  EXPECT_EQ(position, "00000000000000AB.000000001C");
  EXPECT_EQ(LsnOfPosition(position), Lsn{0xAB});
  EXPECT_FALSE(LsnOfPosition("12.3"));
}

TEST(PostgresQuotes, DoubleTheirOwnMark) {
  EXPECT_EQ(QuotedName("a\"b'c"), "\"a\"\"b'c\"");
  EXPECT_EQ(QuotedText("a\"b'c\\"), "'a\"b''c\\'");
}

TEST(PostgresTypes, FollowTheTableFormatAndTheSettings) {
  const auto type_of = [](const ValueType& type, const changes::Source& source) {
    return CapturedTypeOf(Column{"v", type}, source)->ToString();
  };
  const changes::Source exact = SourceWithExactTypes();
  changes::Source hashed = exact;
  hashed.hashed = {"v"};
  for (const changes::Source& source : {SourceWithExactTypes(false), hashed}) {
    EXPECT_EQ(type_of({pgoutput::kUuid}, source), "string");
    EXPECT_EQ(type_of({pgoutput::kTime}, source), "string");
    EXPECT_EQ(type_of({pgoutput::kTimestamp}, source), "timestamp[us, tz=UTC]");
  }
  EXPECT_EQ(type_of({pgoutput::kUuid}, exact), "fixed_size_binary[16]");
  EXPECT_EQ(type_of({pgoutput::kTimestamp}, exact), "timestamp[us]");
  EXPECT_EQ(type_of(ArrayOfOid(pgoutput::kTime), exact), "list<element: time64[us]>");
  EXPECT_EQ(type_of(pgoutput::Numeric(38, 38), exact), "decimal128(38, 38)");
  for (const ValueType& type : {ValueType{pgoutput::kNumeric}, pgoutput::Numeric(39, 0), pgoutput::Numeric(3, 5),
                                pgoutput::Numeric(5, -2), ValueType{pgoutput::kInterval}}) {
    EXPECT_EQ(type_of(type, exact), "string");
    EXPECT_TRUE(IsOpaque(type));
  }
  EXPECT_FALSE(IsOpaque({pgoutput::kText}));
  EXPECT_FALSE(IsOpaque({pgoutput::kUuid}));
  EXPECT_FALSE(IsOpaque({.oid = 20'000, .is_enum = true}));
}

TEST(PostgresTypes, AColumnThatIsDeclaredAsStringKeepsTheServersText) {
  changes::Source source = SourceWithExactTypes();
  source.renames = {{"v", "w"}};
  source.columns = {{"w", "string"}};
  EXPECT_EQ(CopiedAs(ArrayOfOid(pgoutput::kInt4), {"[0:1]={1,2}"}, source), "[0:1]={1,2}");
  EXPECT_EQ(CopiedAs({pgoutput::kDate}, {"infinity"}, source), "infinity");
  EXPECT_EQ(CopiedAs({pgoutput::kTime}, {"08:30:00"}, source), "08:30:00");
}

TEST(PostgresValues, NumbersKeepEveryDigit) {
  EXPECT_EQ(CopiedAs({pgoutput::kBool}, {"t", "\\N", "f"}), "true | null | false");
  EXPECT_EQ(CopiedAs({pgoutput::kInt4}, {"-2147483648", "\\N", "0"}), "-2147483648 | null | 0");
  EXPECT_EQ(CopiedAs({pgoutput::kInt8}, {"9223372036854775807"}), "9223372036854775807");
  EXPECT_EQ(CopiedAs(pgoutput::Numeric(5, 2), {"-0.05", "999.99", "1.5", "7", "NaN"}),
            "-0.05 | 999.99 | 1.50 | 7.00 | null | (1)");
  const std::string widest = "-" + std::string(28, '9') + "." + std::string(10, '9');
  EXPECT_EQ(CopiedAs(pgoutput::Numeric(38, 10), {widest}), widest);
  EXPECT_EQ(CopiedAs(pgoutput::Numeric(2, 2), {"0.99"}), "0.99");

  const auto doubles = Must(DecodeCopyValues({pgoutput::kFloat8}, {"0.1", "5e-324", "1e+308", "-Infinity", "NaN"}));
  const auto* values = doubles.rows->column_data(0)->GetValues<double>(1);
  EXPECT_THAT(std::vector<double>(values, values + 5),
              testing::ElementsAre(0.1, std::numeric_limits<double>::denorm_min(), 1e308,
                                   -std::numeric_limits<double>::infinity(), testing::IsNan()));
  EXPECT_EQ(*Must(DecodeCopyValues({pgoutput::kFloat4}, {"0.1"})).rows->column_data(0)->GetValues<float>(1), 0.1F);
}

TEST(PostgresValues, TimesBeyondTheCalendarBecomeItsEnds) {
  EXPECT_EQ(CopiedAs({pgoutput::kDate}, {"2024-02-29", "0001-01-01", "9999-12-31"}),
            "2024-02-29 | 0001-01-01 | 9999-12-31");
  EXPECT_EQ(CopiedAs({pgoutput::kDate}, {"infinity", "10000-01-01", "-infinity", "0044-03-15 BC"}),
            "9999-12-31 | 9999-12-31 | 0001-01-01 | 0001-01-01 | (4)");
  EXPECT_EQ(CopiedAs({pgoutput::kTimestamptz}, {"1969-12-31 23:59:59.00001+00", "2025-02-12 08:30:00+00"}),
            "1969-12-31T23:59:59.000010Z | 2025-02-12T08:30:00Z");
  EXPECT_EQ(CopiedAs({pgoutput::kTimestamptz}, {"294276-12-31 00:00:00+00", "0044-03-15 12:00:00+00 BC"}),
            "9999-12-31T23:59:59.999999Z | 0001-01-01T00:00:00Z | (2)");
  EXPECT_EQ(CopiedAs({pgoutput::kTimestamp}, {"2025-02-12 08:30:00.5", "-infinity"}),
            "2025-02-12T08:30:00.500 | 0001-01-01T00:00:00 | (1)");
  EXPECT_EQ(CopiedAs({pgoutput::kTime}, {"08:30:00.000001", "24:00:00"}), "08:30:00.000001 | 23:59:59.999999 | (1)");
  EXPECT_EQ(CopiedAs({pgoutput::kTime}, {"08:30:00", "08:30:00.5", "24:00:00"}, SourceWithExactTypes(false)),
            "08:30:00.000000 | 08:30:00.500000 | 24:00:00.000000");
}

TEST(PostgresValues, TextAndBytesLoseTheirEscapes) {
  EXPECT_EQ(CopiedAs({pgoutput::kText}, {"", "\\N", "\\\\N", "a\\tb\\nc\\r\\b\\f\\v\\\\", "Zoë"}),
            " | null | \\N | a\tb\nc\r\b\f\v\\ | Zoë");
  EXPECT_EQ(CopiedAs({pgoutput::kBytea}, {"\\\\x00ff10", "\\\\x"}), "AP8Q | ");
  const auto uuids = Must(DecodeCopyValues({pgoutput::kUuid}, {"f79c3e09-677c-4bbd-a479-3f349cb785e7"}));
  const ArrayPtr column = uuids.rows->column(0);
  EXPECT_EQ(Hex(static_cast<const arrow::FixedSizeBinaryArray&>(*column).GetView(0)),
            "f79c3e09677c4bbda4793f349cb785e7");
}

TEST(PostgresValues, ArraysBecomeLists) {
  EXPECT_EQ(CopiedAs(ArrayOfOid(pgoutput::kInt4), {"{}", "\\N", "{1,NULL,-3}", "[0:1]={4,5}", "{{1,2},{3,4}}"}),
            "[] | null | [1,null,-3] | [4,5] | [1,2,3,4] | (1)");
  const std::string quoted = R"({"",NULL,"NULL","a,b","{\\"x\\\\}",c})";
  EXPECT_EQ(CopiedAs(ArrayOfOid(pgoutput::kText), {quoted}), R"(["",null,"NULL","a,b","{\"x\\}","c"])");
  EXPECT_EQ(CopiedAs(ArrayOfOid(pgoutput::kBytea), {R"({"\\\\x00ff10"})"}), R"(["AP8Q"])");
  EXPECT_EQ(CopiedAs(ArrayOfOid(pgoutput::kBool), {"{t,f}", "{NULL,t}"}), "[true,false] | [null,true]");
  EXPECT_EQ(CopiedAs(ArrayOfOid(pgoutput::kDate), {"{infinity}"}), R"(["9999-12-31"] | (1))");
  const ValueType boxes{.oid = 603, .is_array = true, .delimiter = ';'};
  EXPECT_EQ(CopiedAs(boxes, {"{(1,1),(0,0);(2,2),(0,0)}"}), "[\"(1,1),(0,0)\",\"(2,2),(0,0)\"]");
}

TEST(PostgresValues, AValueOfAnotherFormIsRefusedAndNotQuoted) {
  const std::vector<std::pair<ValueType, std::string>> cases{
      {{pgoutput::kBool}, "true"},
      {{pgoutput::kInt4}, "2147483648"},
      {{pgoutput::kInt8}, "1.5"},
      {{pgoutput::kFloat8}, "1,5"},
      {pgoutput::Numeric(5, 2), "1000.00"},
      {pgoutput::Numeric(5, 2), "1.001"},
      {{pgoutput::kDate}, "2025-02-30"},
      {{pgoutput::kDate}, "12/02/2025"},
      {{pgoutput::kTime}, "24:00:01"},
      {{pgoutput::kTimestamptz}, "2025-02-12 08:30:00+01"},
      {{pgoutput::kBytea}, "\\\\x0"},
      {{pgoutput::kUuid}, "f79c3e09-677c-4bbd-a479-3f349cb785eg"},
      {ArrayOfOid(pgoutput::kInt4), "{1,2"},
      {ArrayOfOid(pgoutput::kInt4), "1 2"},
      {ArrayOfOid(pgoutput::kText), "{\"a}"}};
  for (const auto& [type, text] : cases) {
    const auto rows = DecodeCopyValues(type, {text});
    ASSERT_THAT(rows, FailsWith(ErrorKind::kCorrupt, "column 'v'")) << text;
    EXPECT_FALSE(rows.error().message.contains(text));
  }
  EXPECT_THAT(DecodeCopyValues({pgoutput::kText}, {"\xff"}), FailsWith(ErrorKind::kCorrupt, "not UTF-8"));
}

std::vector<Column> ColumnsOfCopiedOrders() {
  return {{"ssn", {pgoutput::kText}},
          {"ID", {pgoutput::kInt4}},
          {"year", {pgoutput::kText}},
          {"a note", {pgoutput::kText}}};
}

TEST(PostgresCopy, GivesInsertsWithTheStoredColumns) {
  changes::Source source = SourceWithExactTypes(false);
  source.key = {"id"};
  source.excluded = {"ssn"};
  source.renames = {{"year", "sale_year"}};
  const auto rows = Must(DecodeCopyLines(ColumnsOfCopiedOrders(), {"1\ta\\tb\tc\\nd", "2\t\\N\t"}, source));
  EXPECT_EQ(Must(ToJsonLines(rows.rows)),
            "{\"id\":1,\"sale_year\":\"a\\tb\",\"a_note\":\"c\\nd\"}\n{\"id\":2,\"sale_year\":null,\"a_note\":\"\"}\n");
  EXPECT_THAT(rows.ops, testing::ElementsAre(changes::Op::kInsert, changes::Op::kInsert));
  EXPECT_EQ(Must(ValueText(*rows.positions, 1)), PositionAt(16));
  EXPECT_EQ(Must(ValueText(*rows.times, 1)), "1970-01-01T00:00:00.000005Z");
  EXPECT_FALSE(rows.unchanged);
  ASSERT_EQ(rows.column_lists.size(), 1U);
  EXPECT_THAT(rows.column_lists[0].names, testing::ElementsAre("id", "sale_year", "a_note"));
}

TEST(PostgresCopy, NoRowStillGivesTheColumns) {
  const auto rows = Must(DecodeCopyLines(ColumnsOfCopiedOrders(), {}));
  EXPECT_THAT(rows.rows->schema()->field_names(), testing::ElementsAre("ssn", "ID", "year", "a note"));
  EXPECT_EQ(rows.rows->num_rows() + rows.times->length() + rows.positions->length(), 0);
}

TEST(PostgresCopy, RefusesWhatDoesNotFitTheColumns) {
  for (const char* line : {"a\t1\tb", "a\t1\tb\tc\t"}) {
    EXPECT_THAT(DecodeCopyLines(ColumnsOfCopiedOrders(), {line}), FailsWith(ErrorKind::kCorrupt, "table's columns"));
  }
  changes::Source source = SourceWithExactTypes();
  source.key = {"number"};
  EXPECT_THAT(LayOutRows(ColumnsOfCopiedOrders(), source), FailsWith(ErrorKind::kUsage, "'number' is missing"));
  source.key = {};
  source.renames = {{"year", "id"}};
  EXPECT_THAT(LayOutRows(ColumnsOfCopiedOrders(), source), FailsWith(ErrorKind::kUnsupported, "the same name"));
}

}  // namespace
}  // namespace lakehand::postgres
