#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include <arrow/api.h>

#include "changes/names.h"
#include "jobs/cdc/rounds/fitting.h"
#include "jobs/cdc/target/hudi/rounds/row_format.h"
#include "parquet_testing.h"

namespace lakehand::cdc {
namespace {

arrow::FieldVector FieldsCalled(const std::vector<std::string>& names) {
  arrow::FieldVector fields;
  for (const std::string& name : names) fields.push_back(arrow::field(name, arrow::int64()));
  return fields;
}

TEST(WideInput, FindsTheFirstExactNameAndElseTheFirstInAnotherCase) {
  const SchemaPtr schema = arrow::schema(FieldsCalled({"Ab", "ab", "ab", "c"}));
  ColumnFinder finder(schema);
  const std::vector<std::pair<std::string, int>> places{{"ab", 1}, {"AB", 0}, {"Ab", 0}, {"C", 3}, {"d", -1}};
  for (const auto& [name, place] : places) {
    EXPECT_EQ(FindColumn(schema, name).value_or(-1), place) << name;
    EXPECT_EQ(finder.Find(name).value_or(-1), place) << name;
  }
  EXPECT_FALSE(ColumnFinder(nullptr).Find("ab").has_value());
}

TEST(WideInput, FindsTheSameMemberWithAnIndexAsWithout) {
  const TypePtr type = arrow::struct_(FieldsCalled({"a-b", "a b", "A_B", "c d", "1x", "e", "e"}));
  changes::MemberIndex index(type);
  for (const bool exact_types : {false, true}) {
    const changes::Source source{.exact_types = exact_types};
    for (const char* name : {"a b", "A B", " a b ", "a_b", "a.b", "c-d", "c_d", "_1X", "e", "f", ""}) {
      EXPECT_EQ(changes::FindField(index.For(name), name, source), changes::FindField(type, name, source)) << name;
    }
  }
  EXPECT_EQ(index.For("f"), nullptr);
  EXPECT_EQ(index.For("C_D")->num_fields(), 1);
}

TEST(WideInput, CastsAndAddsManyColumnsOfABatch) {
  constexpr int kEach = 1000;
  std::vector<std::string> stored;
  std::vector<std::pair<std::string, ArrayPtr>> columns;
  const ArrayPtr whole = Values(arrow::float64(), "[1, 2]");
  const ArrayPtr nulls = Values(arrow::utf8(), "[null, null]");
  for (int i = 0; i < kEach; ++i) {
    stored.push_back(fmt::format("c{}", i));
    columns.emplace_back(fmt::format("C{}", i), whole);
    columns.emplace_back(fmt::format("new{}", i), nulls);
  }
  const std::vector<std::string> key{"c0"};
  const auto format = Must(MakeRowFormat(HudiRowFormatSpec(false), Rules()));
  SchemaFitter fitter(arrow::schema(FieldsCalled(stored)), key, *format);
  for (int batch = 0; batch < 2; ++batch) {
    const BatchPtr fitted = Must(fitter.Fit(BatchOf(columns)));
    EXPECT_TRUE(fitted->ValidateFull().ok());
    EXPECT_TRUE(Same(fitted->GetColumnByName("C999"), Values(arrow::int64(), "[1, 2]")));
    EXPECT_EQ(fitter.schema()->num_fields(), 2 * kEach);
    EXPECT_EQ(fitter.schema()->field(kEach)->ToString(), "new0: null");
    EXPECT_EQ(fitter.fallback_types()->num_fields(), kEach);
  }
}

TEST(WideInput, IsDecodedInBatchesThatGrowWithTheColumns) {
  World world;
  const ArrayPtr numbers = Generate<arrow::Int64Builder>(1024, std::identity());
  std::vector<std::pair<std::string, ArrayPtr>> columns;
  for (int i = 0; i < 2048; ++i) columns.emplace_back(fmt::format("c{}", i), numbers);
  WriteWithArrow(world.Path("a"), BatchOf(columns));
  const auto reader = Must(parquet::Reader::Open(*world.store, world.Path("a")));
  std::int64_t rows = 0;
  std::int64_t most_bytes = 0;
  Must(reader->ScanAll(reader->schema(), [&](const BatchPtr& batch) {
    EXPECT_TRUE(Same(batch->column(2047), numbers->Slice(rows, batch->num_rows())));
    rows += batch->num_rows();
    most_bytes = std::max(most_bytes, SizeInMemory(batch));
    return Status();
  }));
  EXPECT_EQ(rows, 1024);
  EXPECT_GT(most_bytes, 7 << 20);
  EXPECT_LT(most_bytes, 9 << 20);
}

TEST(WideInput, IsNeitherEncodedNorCopiedOnceCancelled) {
  World world;
  const BatchPtr rows = BatchOf({{"id", Values(arrow::int64(), "[1, 2]")}});
  WriteFile(*world.store, world.Path("a"), rows);
  const auto reader = Must(parquet::Reader::Open(*world.store, world.Path("a")));
  const auto writer = Must(
      parquet::Writer::Create(*world.store, world.Path("b"), rows->schema(), {.cancellation = &world.cancellation}));
  world.cancellation.Request(15);
  EXPECT_THAT(writer->Encode({&rows, 1}), FailsWith(ErrorKind::kInterrupted, "interrupted"));
  EXPECT_THAT(writer->CopyRowGroup(*reader, 0, {}), FailsWith(ErrorKind::kInterrupted, "interrupted"));
}

}  // namespace
}  // namespace lakehand::cdc
