#include "base/parallel.h"
#include "iceberg/write/file_metrics.h"
#include "jobs/cdc/rounds/write_task.h"
#include "parquet_testing.h"

namespace lakehand {
namespace {

BatchPtr RowsOfLargeTexts(std::int64_t rows, std::size_t value_bytes) {
  const auto text = [&](std::int64_t row) { return std::string(value_bytes, static_cast<char>('a' + row)); };
  return BatchOf({{"text", Generate<arrow::StringBuilder>(rows, text)}});
}

// The pool cannot tell one test's peak, so this counts all that it gives out: each page once, and the chunk once.
TEST(LargeValues, AreCopiedOnlyTwiceToBeWritten) {
  World world;
  const BatchPtr rows = RowsOfLargeTexts(16, 1 << 20);
  const std::int64_t before = arrow::default_memory_pool()->total_bytes_allocated();
  WriteFile(*world.store, world.Path("a"), rows);
  EXPECT_LT(arrow::default_memory_pool()->total_bytes_allocated() - before, 3 * SizeInMemory(rows));
  EXPECT_TRUE(ReadFile(*world.store, world.Path("a"))->Equals(*rows));
}

TEST(LargeValues, AreReadOneAtATime) {
  World world;
  WriteFile(*world.store, world.Path("a"), RowsOfLargeTexts(2, 9 << 20));
  const auto reader = Must(parquet::Reader::Open(*world.store, world.Path("a")));
  std::vector<std::int64_t> rows;
  Must(reader->ScanAll(reader->schema(), [&](const BatchPtr& batch) {
    rows.push_back(batch->num_rows());
    return Status();
  }));
  EXPECT_THAT(rows, testing::ElementsAre(1, 1));
}

TEST(LargeValues, GetTruncatedBoundsInIceberg) {
  const auto repeated = [](std::string_view character, int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += character;
    return text;
  };
  const std::vector<iceberg::LeafColumn> leaves{
      {.id = 1, .type = iceberg::PrimitiveType::Named("string"), .path = {0}}};
  iceberg::FileMetrics metrics(leaves, /*loose_text=*/false);
  Must(metrics.Add(0, Generate<arrow::StringBuilder>(1, [&](auto) { return repeated("\U0001F600", 2000); })));
  const iceberg::ColumnMetrics found = metrics.Finish({.rows = 1}).front();
  EXPECT_EQ(found.lower, repeated("\U0001F600", 16));
  EXPECT_EQ(found.upper, repeated("\U0001F600", 15) + "\U0001F601");
}

TEST(SmallBatches, EndARowGroupBeforeTheirArraysFillMemory) {
  World world;
  std::vector<std::pair<std::string, ArrayPtr>> columns;
  for (int i = 0; i < 64; ++i) columns.emplace_back(fmt::to_string(i), Values(arrow::int32(), "[1]"));
  const BatchPtr row = BatchOf(columns);
  const auto writer = Must(parquet::Writer::Create(*world.store, world.Path("a"), row->schema(), {}));
  for (int i = 0; i < 600; ++i) Must(writer->Append(row));
  const parquet::FileSummary summary = Must(writer->Finish());
  EXPECT_EQ(summary.rows, 600);
  EXPECT_EQ(summary.row_group_offsets.size(), 2U);
}

TEST(SmallBatches, AreJoinedForAWriteTaskUnlessTheirColumnsOrOriginsDiffer) {
  constexpr std::uint32_t kFiles = 300;
  const World world;
  const auto scratch = MakeSpillingScratch(16 << 20, world.folder);
  const ArrayPtr ids = Generate<arrow::Int64Builder>(kFiles, std::identity());
  cdc::WriteTask task;
  for (std::uint32_t file = 0; file < kFiles; ++file) {
    task.slices.push_back({.split = file, .end_slot = 1, .rows = 1, .from_load = file < 50});
    const BatchPtr row = BatchOf({{file < 200 ? "id" : "other", ids->Slice(file, 1)}});
    Must(merge::SaveRows(*scratch, row, std::span(task.slices).last(1)));
  }
  std::vector<std::pair<std::int64_t, bool>> batches;
  std::int64_t next = 0;
  Must(cdc::ForEachNewSlice(*scratch, task, [&](const merge::RowSlice& slice, const BatchPtr& rows) {
    EXPECT_TRUE(Same(rows->column(0), ids->Slice(next, rows->num_rows())));
    next += rows->num_rows();
    batches.emplace_back(rows->num_rows(), slice.from_load);
    return Status();
  }));
  using testing::Pair;
  EXPECT_THAT(batches, testing::ElementsAre(Pair(50, true), Pair(150, false), Pair(100, false)));
}

TEST(ParquetWriter, WritesTheSameBytesWithAnIdleCore) {
  World world;
  std::vector<std::pair<std::string, ArrayPtr>> columns;
  for (int i = 1; i <= 8; ++i) {
    const auto text = [&](std::int64_t row) { return fmt::to_string(row % (i * i * i * i)); };
    columns.emplace_back(fmt::to_string(i), Generate<arrow::StringBuilder>(10'000, text));
  }
  const BatchPtr rows = BatchOf(columns);
  for (const int threads : {1, 2}) {
    world.env.limits.threads = threads;
    Must(ParallelForSharingCores(world.env, 1, 1, [&](std::size_t) {
      WriteFile(*world.store, world.Path(fmt::to_string(threads)), rows);
      return Status();
    }));
  }
  EXPECT_TRUE(Must(world.store->Get(world.Path("1"))) == Must(world.store->Get(world.Path("2"))));
  EXPECT_TRUE(Same(ReadFile(*world.store, world.Path("2")), rows));
}

}  // namespace
}  // namespace lakehand
