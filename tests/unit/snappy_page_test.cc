#include "parquet/splice/snappy_page.h"

#include <random>

#include <snappy.h>

#include "parquet_testing.h"

namespace lakehand {
namespace {

// Words, runs of one byte and noise make every kind of element that the library writes.
std::string MixedBytes(std::mt19937& random, std::size_t size_bytes) {
  std::string bytes;
  while (bytes.size() < size_bytes) {
    const std::size_t kind = random() % 20;
    if (kind > 1) bytes += fmt::format("word-{} ", random() % 500);
    if (kind == 1) bytes.append(random() % 200, static_cast<char>(random()));
    for (std::size_t noise = kind == 0 ? random() % 400 : 0; noise > 0; --noise) bytes += static_cast<char>(random());
  }
  bytes.resize(size_bytes);
  return bytes;
}

std::string CompressedByLibrary(const std::string& bytes) {
  std::string stored;
  snappy::Compress(bytes.data(), bytes.size(), &stored);
  return stored;
}

TEST(SnappyPage, TheLibraryReadsWhatIsLeftAfterEachOfManyEdits) {
  std::mt19937 random(21);  // NOLINT(bugprone-random-generator-seed)
  parquet::SnappyPage page;
  for (const std::size_t size_bytes : {0, 1, 17, 300, 5000, 200'000}) {
    std::string expected = MixedBytes(random, size_bytes);
    std::string stored = CompressedByLibrary(expected);
    for (const std::uint32_t most_step : {30'000, 2000, 100, 40, 3}) {
      ASSERT_TRUE(Must(page.Decompress(stored, expected.size())) == expected);
      std::vector<parquet::ByteCut> cuts;
      const std::string head = MixedBytes(random, random() % 300);
      std::string left = head;
      for (std::uint32_t at = 0; at < expected.size(); at = cuts.back().end) {
        const std::uint32_t begin = std::min<std::size_t>(at + (random() % most_step), expected.size());
        const std::uint32_t end = std::min<std::size_t>(begin + (random() % std::min(most_step, 50U)), expected.size());
        left += expected.substr(at, begin - at);
        cuts.push_back({begin, end});
      }
      stored = page.CompressWithout(cuts, head);
      ASSERT_TRUE(snappy::Uncompress(stored.data(), stored.size(), &expected));
      ASSERT_TRUE(expected == left) << size_bytes << " bytes, with steps of up to " << most_step;
    }
  }
}

TEST(SnappyPage, TakesACopyFromFurtherBackThanTheLibraryMakes) {
  std::mt19937 random(5);  // NOLINT(bugprone-random-generator-seed)
  const std::string bytes = MixedBytes(random, 70'000);
  std::string stored;
  parquet::AppendVarint(bytes.size() + 8, stored);
  stored += std::string("\xf8\x6f\x11\x01", 4) + bytes + std::string("\x1f\x70\x11\x01\x00", 5);
  parquet::SnappyPage page;
  ASSERT_TRUE(Must(page.Decompress(stored, bytes.size() + 8)) == bytes + bytes.substr(0, 8));
  const std::string_view edited = page.CompressWithout(std::array{parquet::ByteCut{100, 110}}, "");
  std::string left;
  ASSERT_TRUE(snappy::Uncompress(edited.data(), edited.size(), &left));
  EXPECT_TRUE(left == bytes.substr(0, 100) + bytes.substr(110) + bytes.substr(0, 8));
}

TEST(SnappyPage, RefusesTheDamageThatTheLibraryRefuses) {
  std::mt19937 random(8);  // NOLINT(bugprone-random-generator-seed)
  const std::string bytes = MixedBytes(random, 1500);
  const std::string sound = CompressedByLibrary(bytes);
  parquet::SnappyPage page;
  for (std::size_t at = 2; at < sound.size(); ++at) {
    EXPECT_TRUE(page.Decompress(sound.substr(0, at), bytes.size()).Is(ErrorKind::kCorrupt));
    std::string damaged = sound;
    damaged[at] = static_cast<char>(random());
    std::string expected;
    const bool is_valid = snappy::Uncompress(damaged.data(), damaged.size(), &expected);
    const Result<std::string_view> found = page.Decompress(damaged, bytes.size());
    ASSERT_TRUE(is_valid ? found && *found == expected : found.Is(ErrorKind::kCorrupt)) << "byte " << at;
  }
}

TEST(SnappyPage, AFileThatKeepsLosingRowsStaysNearTheSizeOfAFreshOne) {
  World world;
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  const auto address = [&](std::int64_t /*row*/) { return fmt::format("user{}@example.com", random()); };
  const std::string path = world.Path("a");
  WriteFile(*world.store, path, BatchOf({{"email", Generate<arrow::StringBuilder>(30'000, address)}}));
  for (int step = 0; step < 60; ++step) {
    const auto reader = Must(parquet::Reader::Open(*world.store, path));
    std::vector<std::uint32_t> dropped;
    for (std::uint32_t row = step; row < reader->rows(); row += 64) dropped.push_back(row);
    const BatchPtr left = Must(DropRows(ReadFile(*world.store, path), dropped, 0));
    const auto writer = Must(parquet::Writer::Create(*world.store, path + ".next", reader->schema(), {}));
    Must(writer->CopyRowGroup(*reader, 0, dropped));
    const std::int64_t size_bytes = Must(writer->Finish()).size_bytes;
    std::filesystem::rename(path + ".next", path);
    ASSERT_TRUE(Same(ReadFile(*world.store, path), left));
    const std::int64_t fresh_bytes = WriteFile(*world.store, world.Path(std::to_string(step)), left).size_bytes;
    ASSERT_LT(size_bytes, fresh_bytes * 6 / 5) << "step " << step;
  }
}

TEST(PageEditor, TakesAChunkOfVeryManyPagesThatSpansRequests) {
  World world;
  const BatchPtr rows = BatchOf({{"id", Generate<arrow::Int64Builder>(200'000, std::identity())}});
  ::parquet::WriterProperties::Builder properties;
  WriteWithArrow(world.Path("a"), rows, 1 << 30, properties.disable_dictionary()->max_rows_per_page(1)->build());
  const auto reader = Must(parquet::Reader::Open(*world.store, world.Path("a")));
  ASSERT_GT(reader->row_groups().front().stored_bytes, 5 << 20);
  const auto writer = Must(parquet::Writer::Create(*world.store, world.Path("b"), reader->schema(), {}));
  Must(writer->CopyRowGroup(*reader, 0, std::array{0U}));
  Must(writer->Finish());
  EXPECT_TRUE(Same(ReadFile(*world.store, world.Path("b")), rows->Slice(1)));
}

}  // namespace
}  // namespace lakehand
