#include "jobs/cdc/rounds/index_file.h"

#include "jobs/cdc/ranges_file.h"
#include "memory_store.h"
#include "testing.h"

namespace lakehand::cdc {
namespace {

const std::string kKeyIndexPath = "s3://lake/index";

// Row n has the key n, but for the last, which repeats the first's.
std::string IndexOfNumbers(std::uint32_t rows) {
  std::vector<IndexEntry> entries;
  for (std::uint32_t row = 0; row < rows; ++row)
    entries.push_back(IndexEntry::Of(std::to_string(row % (rows - 1)), row));
  MemoryStore store;
  Must(WriteIndex(store, kKeyIndexPath, entries));
  return Must(store.Get(kKeyIndexPath));
}

Result<std::string> LookUpInIndex(const std::string& bytes, std::int64_t rows, const std::vector<std::string>& keys) {
  MemoryStore store;
  Must(store.Put(kKeyIndexPath, bytes));
  const IndexLookup lookup(keys);
  const std::vector<KeyedRow> found = LH_TRY(lookup.FindIn(store, kKeyIndexPath, rows));
  std::string text;
  for (const KeyedRow& row : found) text += fmt::format("{}:{} ", row.row, row.key);
  return text;
}

TEST(IndexFiles, GiveEveryRowOfAKeyAndNoOther) {
  constexpr std::uint32_t kRows = 50'000;
  const std::string bytes = IndexOfNumbers(kRows);
  EXPECT_EQ(std::ssize(bytes), SizeOfIndex(kRows));
  EXPECT_EQ(Must(LookUpInIndex(bytes, kRows, {"31000", "absent", "0", "7"})), "0:0 7:7 31000:31000 49999:0 ");

  std::vector<std::string> keys;
  std::string expected;
  for (std::uint32_t number = 1; number < 2 * kRows; number += 7) {
    keys.push_back(std::to_string(number));
    if (number < kRows - 1) expected += fmt::format("{0}:{0} ", number);
  }
  EXPECT_EQ(Must(LookUpInIndex(bytes, kRows, keys)), expected);
}

TEST(IndexFiles, AreRefusedWithAnyByteChangedOrMissing) {
  const std::string bytes = IndexOfNumbers(40);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= 1;
    EXPECT_THAT(LookUpInIndex(changed, 40, {"3"}), FailsWith(ErrorKind::kCorrupt, kKeyIndexPath)) << at;
    EXPECT_THAT(LookUpInIndex(bytes.substr(0, at), 40, {"3"}), FailsWith(ErrorKind::kCorrupt, kKeyIndexPath)) << at;
  }
  EXPECT_THAT(LookUpInIndex(bytes, 41, {"3"}), FailsWith(ErrorKind::kCorrupt, kKeyIndexPath));
}

TEST(RangesFiles, AreReadBackUnlessAByteIsChangedOrMissing) {
  const FileKeysById files{{"a", FileKeys{7, KeyBounds{true, "61", "7a"}}}, {"b", FileKeys()}};
  const std::string bytes = EncodeRangesFile(files);
  EXPECT_EQ(DumpJson(Json(Must(DecodeRangesFile(bytes)))), DumpJson(Json(files)));
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    std::string changed = bytes;
    changed[at] ^= 1;
    EXPECT_THAT(DecodeRangesFile(changed), FailsWith(ErrorKind::kCorrupt, "damaged")) << at;
    EXPECT_THAT(DecodeRangesFile(bytes.substr(0, at)), FailsWith(ErrorKind::kCorrupt, "damaged")) << at;
  }
}

}  // namespace
}  // namespace lakehand::cdc
