#include <algorithm>
#include <numeric>
#include <random>

#include <parquet/file_reader.h>

#include "jobs/cdc/rounds/write_task.h"
#include "parquet_testing.h"

namespace lakehand {
namespace {

constexpr const char* kRemovedRowsInFooter = "lakehand.removed-rows";

// Four neighbours share each text, so the dictionary is most of the file.
BatchPtr RowsWithLargeDictionary() {
  constexpr int kRows = 20'000;
  std::mt19937_64 random(kRows);  // NOLINT(bugprone-random-generator-seed)
  std::string text;
  const auto next_text = [&](std::int64_t row) {
    if (row % 4 == 0) text = fmt::format("{:016x}{:016x}{:016x}", random(), random(), random());
    return text;
  };
  return BatchOf({{"id", Generate<arrow::Int64Builder>(kRows, std::identity())},
                  {"text", Generate<arrow::StringBuilder>(kRows, next_text)}});
}

// Replaces a file of one row group, and returns its new size.
std::int64_t RemoveFirstRows(World& world, const std::string& path, std::size_t count) {
  std::vector<std::uint32_t> dropped(count);
  std::ranges::iota(dropped, 0U);
  const auto reader = Must(parquet::Reader::Open(*world.store, path));
  const auto writer = Must(parquet::Writer::Create(*world.store, path + ".next", reader->schema(), {}));
  Must(writer->CopyRowGroup(*reader, 0, dropped));
  const std::int64_t size_bytes = Must(writer->Finish()).size_bytes;
  std::filesystem::rename(path + ".next", path);
  return size_bytes;
}

TEST(WornRowGroups, StayNearTheSizeOfFreshOnes) {
  constexpr int kStepRows = 500;
  const BatchPtr rows = RowsWithLargeDictionary();
  for (const bool is_foreign : {false, true}) {
    World world;
    const std::string path = world.Path("old");
    if (is_foreign) {
      WriteWithArrow(path, rows);
    } else {
      WriteFile(*world.store, path, rows);
    }
    for (int step = 1; step <= 35; ++step) {
      const std::int64_t size_bytes = RemoveFirstRows(world, path, kStepRows);
      if (step < 10) continue;  // Another writer's encodings last until the first renewal.
      const BatchPtr left = rows->Slice(step * kStepRows);
      ASSERT_TRUE(Same(ReadFile(*world.store, path), left));
      const std::string fresh = world.Path(fmt::format("fresh-{}", step));
      ASSERT_LT(size_bytes, WriteFile(*world.store, fresh, left).size_bytes * 5 / 4) << "step " << step;
    }
  }
}

TEST(WornRowGroups, AreSplicedUntilTheirLossesAddUp) {
  World world;
  const std::string path = world.Path("a");
  WriteWithArrow(path, RowsWithLargeDictionary(), 1 << 30,
                 ::parquet::WriterProperties::Builder().compression(::parquet::Compression::GZIP)->build());
  const auto codec = [&] {
    const auto footer = ::parquet::ParquetFileReader::OpenFile(path)->metadata();
    return footer->RowGroup(0)->ColumnChunk(1)->compression();
  };
  const auto removed = [&] {
    return Must(parquet::Reader::Open(*world.store, path))->FooterValue(kRemovedRowsInFooter);
  };
  RemoveFirstRows(world, path, 400);
  RemoveFirstRows(world, path, 400);
  EXPECT_EQ(codec(), ::parquet::Compression::GZIP);
  EXPECT_EQ(removed(), "800");
  RemoveFirstRows(world, path, 8000);
  EXPECT_EQ(codec(), ::parquet::Compression::SNAPPY);
  EXPECT_FALSE(removed().has_value());
}

TEST(WornRowGroups, ACountThatDoesNotFitTheFileIsIgnored) {
  const BatchPtr rows = RowsWithLargeDictionary()->Slice(0, 1000);
  for (const char* value : {"", "x", "-5", "7,7", "99999999999999999999"}) {
    World world;
    const auto writer = Must(parquet::Writer::Create(*world.store, world.Path("a"), rows->schema(), {}));
    Must(writer->Append(rows));
    Must(writer->Finish({{kRemovedRowsInFooter, value}}));
    RemoveFirstRows(world, world.Path("a"), 1);
    EXPECT_TRUE(Same(ReadFile(*world.store, world.Path("a")), rows->Slice(1)));
    EXPECT_EQ(Must(parquet::Reader::Open(*world.store, world.Path("a")))->FooterValue(kRemovedRowsInFooter), "1");
  }
}

TEST(IsWorthJoining, KeepsRowGroupsFewUnderSmallAppends) {
  for (const std::int64_t new_rows : {1, 90, 700, 3000}) {
    std::vector<parquet::RowGroupInfo> groups;
    for (std::int64_t rows = 0; rows < std::min<std::int64_t>(20'000 * new_rows, 100'000); rows += new_rows) {
      std::vector<parquet::RowGroupInfo> next;
      std::int64_t joined = new_rows;
      for (int i = 0; i < std::ssize(groups); ++i) {
        if (cdc::IsWorthJoining(groups, i, new_rows)) {
          joined += groups[i].rows;
        } else {
          next.push_back(groups[i]);
        }
      }
      next.push_back({.rows = joined});
      groups = std::move(next);
      ASSERT_LE(groups.size(), 9U) << rows << " rows in steps of " << new_rows;
    }
  }
}

}  // namespace
}  // namespace lakehand
