#include "rows/filter.h"

#include <arrow/extension/uuid.h>

#include "parquet_testing.h"
#include "rows/row_text.h"

namespace lakehand {
namespace {

TEST(Literal, ComesBackAsItWasTyped) {
  using arrow::TimeUnit;
  const std::vector<std::pair<TypePtr, std::string>> cases{
      {arrow::boolean(), "true"},
      {arrow::int32(), "-2147483648"},
      {arrow::int64(), "9223372036854775807"},
      {arrow::float32(), "0.1"},
      {arrow::float64(), "-Infinity"},
      {arrow::float64(), "NaN"},
      {arrow::decimal128(5, 3), "-0.001"},
      {arrow::decimal128(38, 2), "-999999999999999999999999999999999999.99"},
      {arrow::date32(), "0001-01-01"},
      {arrow::time64(TimeUnit::MICRO), "23:59:59.999999"},
      {arrow::timestamp(TimeUnit::MILLI, "UTC"), "2025-02-12T08:30:00.000Z"},
      {arrow::timestamp(TimeUnit::MICRO), "1969-12-31T23:59:59.500"},
      {arrow::timestamp(TimeUnit::NANO, "UTC"), "1969-12-31T23:59:59.999999999Z"},
      {arrow::utf8(), " é "},
      {arrow::extension::uuid(), "f79c3e09-677c-4bbd-a479-3f349cb785e7"},
  };
  for (const auto& [type, text] : cases) {
    const Literal value = Must(ParseLiteral(text, type));
    EXPECT_EQ(Must(LiteralText(value, type)), text);
    const ArrayPtr column = Must(RepeatLiteral(value, type, 3))->Slice(1);
    EXPECT_TRUE(column->type()->Equals(*type));
    EXPECT_TRUE(std::is_eq(CompareLiterals(Must(LiteralAt(*column, 1)).value(), value))) << text;
    EXPECT_FALSE(Must(LiteralAt(*Must(RepeatLiteral(std::nullopt, type, 1)), 0)).has_value());
  }
}

TEST(Literal, IsRefusedByATypeThatCannotHoldIt) {
  EXPECT_THAT(ParseLiteral("2147483648", arrow::int32()), FailsWith(ErrorKind::kUsage, "does not fit"));
  EXPECT_THAT(ParseLiteral("1.005", arrow::decimal128(5, 2)), FailsWith(ErrorKind::kUsage, "does not fit"));
  EXPECT_THAT(ParseLiteral("2025-02-30", arrow::date32()), FailsWith(ErrorKind::kUsage, "is not a date"));
  EXPECT_THAT(RepeatLiteral(std::int64_t{1} << 31, arrow::date32(), 1), FailsWith(ErrorKind::kCorrupt, "fit"));
  EXPECT_THAT(RepeatLiteral(__int128{1000}, arrow::decimal128(3, 0), 1), FailsWith(ErrorKind::kCorrupt, "fit"));
  EXPECT_THAT(RepeatLiteral(std::string("ab"), arrow::extension::uuid(), 1), FailsWith(ErrorKind::kCorrupt, "fit"));
  EXPECT_THAT(RepeatLiteral(1.5, arrow::int64(), 1), FailsWith(ErrorKind::kCorrupt, "fit"));
}

TEST(Filter, TakesAValueOutsideTheTypeAtItsWord) {
  const BatchPtr rows = BatchOf({
      {"n", Values(arrow::int64(), "[-9223372036854775808, 0, 9223372036854775807, null]")},
      {"f", Values(arrow::float32(), "[-Inf, 0, 3e38, NaN]")},
      {"ns", Values(arrow::timestamp(arrow::TimeUnit::NANO), "[-1, 0, 1, null]")},
  });
  const std::vector<std::pair<std::string, int>> cases{
      {"n < 9223372036854775807.5", 3},
      {"n > 9223372036854775806.5", 1},
      {"n <= -9223372036854775808.5", 0},
      {"n != 1e999", 3},
      {"n > -1e-999", 2},
      {"not n in (0.5, 1e30)", 3},
      {"f < 1e39", 3},
      {"f > -1e39", 3},
      {"f >= 1e-99", 2},
      {"f <= -1e-99", 1},
      {"ns < '9999-12-31'", 3},
      {"ns >= '1970-01-01 00:00:00.000000001'", 1},
  };
  for (const auto& [text, count] : cases) {
    EXPECT_EQ(Must(ApplyFilter(Must(ParseFilter(text, rows->schema())), rows))->num_rows(), count) << text;
  }
}

ValueRange ExactRangeOf(const arrow::Array& column) {
  ValueRange range{.may_have_nulls = column.null_count() > 0, .may_have_nans = false, .may_have_values = false};
  for (std::int64_t row = 0; row < column.length(); ++row) {
    const NullableLiteral value = Must(LiteralAt(column, row));
    if (!value) continue;
    if (IsNaN(value)) {
      range.may_have_nans = true;
      continue;
    }
    range.may_have_values = true;
    if (!range.lower || std::is_lt(CompareLiterals(*value, *range.lower))) range.lower = value;
    if (!range.upper || std::is_gt(CompareLiterals(*value, *range.upper))) range.upper = value;
  }
  return range;
}

// Of one row, the bounds say everything. Of several, they must never rule out a row that matches.
TEST(MayMatch, AgreesWithTheRowsInEveryRun) {
  const BatchPtr rows = BatchOf({
      {"x", Values(arrow::float64(), "[NaN, null, -Inf, -0.0, 0.0, 1, NaN, 1, 2.5, Inf]")},
      {"s", Values(arrow::utf8(), R"(["", "a", "ab", "abc", "abd", null, "ac", "b", "é", "ab"])")},
  });
  std::vector<std::string> conditions{"x is null", "x in (0, 2.5)", "x in (1, 'NaN')", "s like 'ab%'", "s like 'é%'"};
  for (const char* op : {"=", "<", "<="}) {
    for (const char* value : {"0", "1", "2", "'NaN'", "'-Infinity'"})
      conditions.push_back(fmt::format("x {} {}", op, value));
    for (const char* value : {"''", "'ab'", "'abcd'", "'z'"}) conditions.push_back(fmt::format("s {} {}", op, value));
  }
  for (const std::string& condition : conditions) {
    for (const std::string& text : {condition, "not " + condition, "x > 0 and not " + condition}) {
      const Filter filter = Must(ParseFilter(text, rows->schema()));
      for (int run = 0; run < 30; ++run) {
        const BatchPtr some = rows->Slice(run / 3, (run % 3) + 1);
        const bool matches = Must(ApplyFilter(filter, some))->num_rows() > 0;
        const bool may_match =
            MayMatch(filter, [&](const ColumnPath& column) { return ExactRangeOf(*some->GetColumnByName(column[0])); });
        EXPECT_TRUE(some->num_rows() == 1 ? may_match == matches : may_match || !matches) << text << " in " << run;
      }
    }
  }
}

TEST(MayMatch, TrustsNoBoundBesideANan) {
  const Filter filter = Must(ParseFilter("x = 1", arrow::schema({arrow::field("x", arrow::float64())})));
  EXPECT_TRUE(MayMatch(filter, [](const ColumnPath&) { return ValueRange{.lower = 5.0, .upper = std::nan("")}; }));
  EXPECT_FALSE(MayMatch(filter, [](const ColumnPath&) { return ValueRange{.lower = 5.0}; }));
}

}  // namespace
}  // namespace lakehand
