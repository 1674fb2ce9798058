#include "jobs/inspect/cat.h"

#include <fstream>

#include "jobs/inspect/parquet_output.h"
#include "jobs/inspect/text_output.h"
#include "parquet_testing.h"
#include "rows/row_text.h"

namespace lakehand {
namespace {

// A RowsInMemory gives each batch as one part, a hundred rows at a time.
class RowsInMemory final : public inspect::RowSource {
 public:
  explicit RowsInMemory(std::vector<BatchPtr> parts) : parts_(std::move(parts)) {}

  [[nodiscard]] const SchemaPtr& schema() const override { return parts_.front()->schema(); }
  [[nodiscard]] std::size_t parts() const override { return parts_.size(); }
  Status Read(std::size_t part, const BatchSink& sink) override {
    ++parts_read;
    if (part == damaged_part) return Fail(ErrorKind::kCorrupt, "damaged");
    for (std::int64_t row = 0; row < parts_[part]->num_rows(); row += 100) {
      ++batches_read;
      LH_TRY(sink(parts_[part]->Slice(row, 100)));
    }
    return {};
  }

  std::optional<std::size_t> damaged_part;
  std::atomic<int> parts_read = 0;
  std::atomic<int> batches_read = 0;

 private:
  std::vector<BatchPtr> parts_;
};

BatchPtr NumberedRows(std::int64_t rows) {
  return BatchOf({{"n", Generate<arrow::Int64Builder>(rows, std::identity())}});
}

std::vector<BatchPtr> CutInto(const BatchPtr& rows, const std::vector<std::int64_t>& sizes) {
  std::vector<BatchPtr> parts;
  for (std::int64_t row = 0; row < rows->num_rows(); row += parts.back()->num_rows()) {
    parts.push_back(rows->Slice(row, sizes[parts.size() % sizes.size()]));
  }
  return parts;
}

inspect::WriteBytes AppendingTo(std::string& out) {
  return [&out](std::string_view bytes) {
    out += bytes;
    return Status();
  };
}

BatchPtr ThroughParquetOutput(const World& world, inspect::RowSource& source, std::optional<std::int64_t> limit) {
  std::string bytes;
  const auto output = inspect::MakeParquetOutput(world.env, inspect::DecimalForm::kIceberg, AppendingTo(bytes));
  Must(inspect::Cat(world.env, source, *output, limit));
  std::ofstream(world.Path("rows.parquet"), std::ios::binary) << bytes;
  return ReadFile(*world.store, world.Path("rows.parquet"));
}

TEST(Cat, PrintsTheFirstRowsInOrderOnAnyNumberOfThreads) {
  const BatchPtr rows = NumberedRows(60'000);
  for (const int threads : {1, 4}) {
    World world;
    world.env.limits = {.threads = threads, .memory_bytes = threads == 1 ? 1 << 20 : 256 << 20};
    for (const std::optional<std::int64_t> limit : {std::optional<std::int64_t>(), {0}, {7}, {45'050}, {99'999}}) {
      const BatchPtr expected = rows->Slice(0, limit.value_or(rows->num_rows()));
      RowsInMemory source(CutInto(rows, {3, 0, 40'000, 250, 9000}));
      std::string lines;
      Must(inspect::Cat(world.env, source, *inspect::MakeJsonLinesOutput(AppendingTo(lines)), limit));
      EXPECT_TRUE(lines == Must(ToJsonLines(expected))) << limit.value_or(-1);
      EXPECT_TRUE(Same(ThroughParquetOutput(world, source, limit), expected));
    }
  }
}

TEST(Cat, ReadsOneBatchForASmallLimit) {
  World world;
  world.env.limits.threads = 8;
  RowsInMemory source(CutInto(NumberedRows(20'000), {1000}));
  EXPECT_EQ(ThroughParquetOutput(world, source, 10)->num_rows(), 10);
  EXPECT_EQ(source.parts_read, 1);
  EXPECT_EQ(source.batches_read, 1);
}

TEST(Cat, FailsOnlyForAPartThatItNeeds) {
  const World world;
  const BatchPtr rows = NumberedRows(100);
  RowsInMemory source(CutInto(rows, {10}));
  source.damaged_part = 5;
  std::string lines;
  const auto output = inspect::MakeJsonLinesOutput(AppendingTo(lines));
  Must(inspect::Cat(world.env, source, *output, 50));
  lines.clear();
  EXPECT_THAT(inspect::Cat(world.env, source, *output, 51), FailsWith(ErrorKind::kCorrupt, "damaged"));
  EXPECT_EQ(lines, Must(ToJsonLines(rows->Slice(0, 50))));
}

TEST(Cat, WritesARequiredMemberOfANullStructButNoNullThatShows) {
  const World world;
  const auto required = [](const TypePtr& type) { return arrow::struct_({arrow::field("a", type, false)}); };
  const TypePtr type = required(required(arrow::utf8()));
  const ArrayPtr nulls = Must(AsResult(arrow::MakeArrayOfNull(type, 2)));
  const ArrayPtr values = Must(AsResult(arrow::Concatenate({nulls, Values(type, R"([{"a": {"a": "x"}}])"), nulls})));
  RowsInMemory source({BatchOf({{"s", values->Slice(1)}})});
  EXPECT_EQ(Must(ToCsv(ThroughParquetOutput(world, source, std::nullopt))),
            Must(ToCsv(BatchOf({{"s", values->Slice(1)}}))));

  const auto broken = std::make_shared<arrow::StructArray>(required(arrow::int32()), 1,
                                                           arrow::ArrayVector{Values(arrow::int32(), "[null]")});
  RowsInMemory refused({BatchOf({{"s", broken}})});
  std::string bytes;
  const auto output = inspect::MakeParquetOutput(world.env, inspect::DecimalForm::kIceberg, AppendingTo(bytes));
  EXPECT_THAT(inspect::Cat(world.env, refused, *output), FailsWith(ErrorKind::kCorrupt, "non-nullable"));
}

}  // namespace
}  // namespace lakehand
