#include "jobs/cdc/rounds/key_range.h"

#include "parquet_testing.h"

namespace lakehand::cdc {
namespace {

KeyRange RangeOfIds(const std::vector<std::int64_t>& ids) {
  KeyRange range;
  range.Include(*Values(arrow::int64(), DumpJson(Json(ids))));
  return range;
}

bool CoversIds(const KeyRange& range, std::int64_t least, std::int64_t greatest) {
  return range.MayOverlap(std::optional(parquet::Bounds{least, greatest}));
}

bool CoversText(const KeyRange& range, const std::string& text) {
  return range.MayOverlap(std::optional(parquet::Bounds{text, text}));
}

TEST(KeyRanges, LeaveOutWhatLiesBetweenTheirKeys) {
  const KeyRange range = RangeOfIds({900, -5, 40});
  EXPECT_TRUE(CoversIds(range, -5, -5));
  EXPECT_TRUE(CoversIds(range, 0, 100));
  EXPECT_TRUE(CoversIds(range, 900, 1000));
  EXPECT_FALSE(CoversIds(range, -100, -6));
  EXPECT_FALSE(CoversIds(range, -4, 39));
  EXPECT_FALSE(CoversIds(range, 901, 1000));
}

TEST(KeyRanges, KeepAFewOldKeysApartFromManyRecentOnes) {
  std::vector<std::int64_t> ids{7, 400'000};
  for (std::int64_t id = 1'000'000; id < 1'005'000; ++id) ids.push_back(id);
  const KeyRange range = RangeOfIds(ids);
  for (const std::int64_t id : ids) ASSERT_TRUE(CoversIds(range, id, id)) << id;
  EXPECT_FALSE(CoversIds(range, 8, 399'999));
  EXPECT_FALSE(CoversIds(range, 400'001, 999'999));
}

TEST(KeyRanges, StaySmallAndLoseNoKeyWhenManyAreJoined) {
  SeededIds random;
  std::vector<std::int64_t> all{-1'000'000'000};
  KeyRange range = RangeOfIds(all);
  for (int part = 0; part < 40; ++part) {
    std::vector<std::int64_t> ids(1 + (random.Random() % 200));
    for (std::int64_t& id : ids) id = static_cast<std::int64_t>(random.Random() % 100'000);
    range.Include(Must(FromJson<KeyRange>(Json(RangeOfIds(ids)))));
    all.insert(all.end(), ids.begin(), ids.end());
    ASSERT_LE(range.intervals.size(), 512U);
  }
  for (const std::int64_t id : all) ASSERT_TRUE(CoversIds(range, id, id)) << id;
  EXPECT_FALSE(CoversIds(range, -999'999'999, -1));
}

TEST(KeyRanges, CompareTextsAsUnsignedBytesAndLongOnesByTheirStart) {
  const std::string start(200, 'm');
  KeyRange range;
  range.Include(*Values(arrow::utf8(), fmt::format(R"(["", "b", "é", "{}x"])", start)));
  for (const std::string& text : std::vector<std::string>{"", "b", "é", start + "x", start + "y"})
    EXPECT_TRUE(CoversText(range, text)) << text;
  for (const char* text : {"a", "bb", "m", "z", "ü"}) EXPECT_FALSE(CoversText(range, text)) << text;
}

TEST(KeyRanges, RuleOutNothingThatTheyCannotCompare) {
  const KeyRange ids = RangeOfIds({5});
  EXPECT_TRUE(ids.RulesOutAnything());
  EXPECT_TRUE(ids.MayOverlap(KeyBounds()));
  EXPECT_TRUE(CoversText(ids, "a"));
  EXPECT_TRUE(CoversIds(ids, 9, 1));
  EXPECT_TRUE(CoversIds(KeyRange(), 1, 2));
  for (const ArrayPtr& column :
       {Values(arrow::int64(), "[6, null]"), Values(arrow::date32(), "[6]"), Values(arrow::utf8(), R"(["6"])")}) {
    KeyRange range = ids;
    range.Include(*column);
    EXPECT_FALSE(range.RulesOutAnything()) << column->ToString();
    EXPECT_TRUE(CoversIds(range, 100, 200)) << column->ToString();
  }
}

}  // namespace
}  // namespace lakehand::cdc
