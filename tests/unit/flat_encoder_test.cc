#include <random>
#include <set>

#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include "parquet/splice/page_bytes.h"
#include "parquet_testing.h"
#include "rows/arrow_result.h"

namespace lakehand {
namespace {

using ::parquet::Encoding;

constexpr std::int64_t kFlatRows = 60'000;

// Returns `values` with a stretch of nulls that fills whole pages, a stretch of scattered ones, and one with none.
ArrayPtr WithStretchesOfNulls(const ArrayPtr& values) {
  arrow::BooleanBuilder is_valid;
  for (std::int64_t row = 0; row < values->length(); ++row) {
    Must(AsResult(is_valid.Append(row >= 18'000 && (row >= 30'000 || row % 7 != 0))));
  }
  const auto data = values->data()->Copy();
  data->buffers[0] = Must(AsResult(is_valid.Finish()))->data()->buffers[1];
  data->null_count = arrow::kUnknownNullCount;
  return arrow::MakeArray(data);
}

struct FlatCase {
  ArrayPtr values;
  std::vector<Encoding::type> encodings;  // Some pages must have each of these.
};

std::vector<FlatCase> FlatCases() {
  std::mt19937_64 random(kFlatRows);  // NOLINT(bugprone-random-generator-seed)
  const auto longs = [](const auto& value) { return Generate<arrow::Int64Builder>(kFlatRows, value); };
  const auto ints = [](const auto& value) { return Generate<arrow::Int32Builder>(kFlatRows, value); };
  const auto texts = [](const auto& value) { return Generate<arrow::StringBuilder>(kFlatRows, value); };
  const auto as = [](const ArrayPtr& values, const TypePtr& type) { return Must(AsResult(values->View(type))); };
  const ArrayPtr rising = longs([](std::int64_t row) { return (row * 1000) - 31'000'000; });
  return {
      {rising, {Encoding::DELTA_BINARY_PACKED}},
      {as(rising, arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")), {Encoding::DELTA_BINARY_PACKED}},
      {longs([&](std::int64_t /*row*/) { return static_cast<std::int64_t>(random()); }), {Encoding::PLAIN}},
      {longs([](std::int64_t row) { return row % 3 == 0 ? INT64_MIN : INT64_MAX; }), {Encoding::RLE_DICTIONARY}},
      {as(ints([](std::int64_t row) { return static_cast<int>(row - 40'000); }), arrow::date32()),
       {Encoding::DELTA_BINARY_PACKED}},
      {ints([](std::int64_t /*row*/) { return -1; }), {Encoding::RLE_DICTIONARY}},
      {texts([](std::int64_t row) { return fmt::format("a long shared prefix {}", row); }),
       {Encoding::DELTA_BYTE_ARRAY}},
      {texts([&](std::int64_t /*row*/) { return fmt::format("{:x}", random()); }), {Encoding::PLAIN}},
      {as(texts([](std::int64_t row) { return std::string(row % 4, '\0'); }), arrow::binary()),
       {Encoding::RLE_DICTIONARY}},
      {texts([](std::int64_t row) { return fmt::format("{:0200}", row / 5); }),
       {Encoding::RLE_DICTIONARY, Encoding::PLAIN}},
  };
}

auto OnlyChunkOf(const std::string& path) {
  const auto footer = ::parquet::ParquetFileReader::OpenFile(path)->metadata();
  const auto chunk = footer->RowGroup(0)->ColumnChunk(0);
  std::set<Encoding::type> encodings;
  for (const auto& pages : chunk->encoding_stats()) {
    if (pages.page_type == ::parquet::PageType::DATA_PAGE) encodings.insert(pages.encoding);
  }
  const auto statistics = chunk->statistics();
  return std::pair(encodings, std::tuple(statistics->EncodeMin(), statistics->EncodeMax(), statistics->null_count()));
}

TEST(FlatEncoder, LibparquetReadsTheValuesAndFindsTheSameStatistics) {
  for (const FlatCase& flat : FlatCases()) {
    for (const ArrayPtr& values : {flat.values, WithStretchesOfNulls(flat.values)}) {
      World world;
      const BatchPtr rows = BatchOf({{"a", values}});
      const auto writer = Must(parquet::Writer::Create(*world.store, world.Path("ours"), rows->schema(), {}));
      for (std::int64_t first = 0; first < kFlatRows; first += 5003) Must(writer->Append(rows->Slice(first, 5003)));
      Must(writer->Finish());
      WriteWithArrow(world.Path("theirs"), rows);
      SCOPED_TRACE(values->Slice(kFlatRows - 2)->ToString());
      EXPECT_TRUE(Same(ReadFile(*world.store, world.Path("ours")), rows));
      const auto [encodings, statistics] = OnlyChunkOf(world.Path("ours"));
      EXPECT_THAT(encodings, testing::IsSupersetOf(flat.encodings));
      EXPECT_EQ(statistics, OnlyChunkOf(world.Path("theirs")).second);
    }
  }
}

TEST(PackedBits, EachWidthPutsEachBitInItsPlace) {
  std::mt19937_64 random(64);  // NOLINT(bugprone-random-generator-seed)
  for (int width = 1; width <= 64; ++width) {
    std::vector<std::uint64_t> values(21);
    std::string expected(3UZ * width, '\0');
    for (std::size_t bit = 0; bit < values.size() * width; ++bit) {
      if (random() % 2 == 0) continue;
      values[bit / width] |= std::uint64_t{1} << (bit % width);
      expected[bit / 8] = static_cast<char>(expected[bit / 8] | (1 << (bit % 8)));
    }
    std::string packed(expected.size(), 'x');
    EXPECT_EQ(parquet::PutBits<std::uint64_t>(values, width, packed.data()), packed.data() + packed.size());
    EXPECT_EQ(packed, expected) << width;
    std::vector<std::uint64_t> found(values.size());
    std::string_view bytes = std::string_view(expected).substr(0, ((values.size() * width) + 7) / 8);
    Must(parquet::TakeBits<std::uint64_t>(bytes, width, found));
    EXPECT_EQ(found, values) << width;
  }
}

}  // namespace
}  // namespace lakehand
