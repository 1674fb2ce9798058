#include "jobs/cdc/ledger.h"

#include "jobs/cdc/short_ledger.h"
#include "memory_store.h"
#include "testing.h"

namespace lakehand::cdc {
namespace {

class LedgerSegments : public testing::Test {
 protected:
  static std::string PathOfEntry(std::int64_t number) { return fmt::format("{:06}.csv", number); }

  Ledger Loaded(std::string_view least_path = {}) {
    return Must(Ledger::Load(store_, folder_, state_.ledger, least_path));
  }

  // Returns how many entries it has written to a segment.
  std::int64_t Save(const Ledger& ledger) {
    const std::string prefix = fmt::format("save{}x", ++saves_);
    Must(SaveLedger({store_, folder_, InstantTime(), prefix}, ledger, state_));
    state_ = Must(FromJson<BronzeState>(NextStateOf(state_).content));
    const std::vector<LedgerSegment>& segments = state_.ledger.segments;
    return !segments.empty() && segments.back().name.starts_with(prefix) ? segments.back().entries : 0;
  }

  // Adds entries as an ingest would, to a short ledger where there is one.
  std::int64_t Append(int count) {
    Ledger ledger = state_.ledger.segments.empty() ? Loaded() : Ledger::Short(state_.ledger);
    for (int i = 0; i < count; ++i) ledger.Add({.path = PathOfEntry(entries_++)});
    return Save(ledger);
  }

  void ExpectEveryEntryInOrder() {
    const Ledger ledger = Loaded();
    ASSERT_EQ(std::ssize(ledger.entries()), entries_);
    for (std::int64_t i = 0; i < entries_; ++i) ASSERT_EQ(ledger.entries()[i].path, PathOfEntry(i));
  }

  MemoryStore store_;
  StateFolder folder_{"s3://lake/state", ""};
  BronzeState state_;
  std::int64_t entries_ = 0;
  int saves_ = 0;
};

TEST_F(LedgerSegments, OnlyALargeLedgerNeedsTheSecondVersion) {
  for (const int count : {700, 324, 32}) Append(count);
  const NextState small = NextStateOf(state_);
  EXPECT_EQ(small.version, 1);
  EXPECT_EQ(small.content["ledger"].size(), 2U);
  EXPECT_THAT(small.files, testing::ElementsAre("save2x-ledger.parquet"));

  Append(1);
  const NextState large = NextStateOf(state_);
  EXPECT_EQ(large.version, 2);
  EXPECT_THAT(large.files, testing::ElementsAre("save2x-ledger.parquet", "save4x-ledger.parquet"));
  ExpectEveryEntryInOrder();
}

TEST_F(LedgerSegments, ALargeFileOfTheFirstVersionBecomesASegmentAsItIs) {
  Append(2000);
  state_.ledger = StoredLedger{.file = state_.ledger.segments.at(0).name};
  EXPECT_EQ(Append(1), 0);
  EXPECT_EQ(state_.ledger.segments.at(0).entries, 2000);
  EXPECT_EQ(state_.ledger.paths, 2001);
  ExpectEveryEntryInOrder();
}

TEST_F(LedgerSegments, AnEntryIsSeldomWrittenAgain) {
  Append(20'000);
  std::int64_t written = 0;
  for (int commit = 0; commit < 100; ++commit) {
    written += Append(33);
    ASSERT_LE(state_.ledger.segments.size(), 3U);
  }
  EXPECT_LT(written, 40 * 3300);
  EXPECT_EQ(state_.ledger.paths, entries_);
  ExpectEveryEntryInOrder();
}

TEST_F(LedgerSegments, AReplacedEntryLeavesTheOlderSegmentsAlone) {
  for (const int count : {2000, 40, 1}) Append(count);
  for (const auto& [index, written] : {std::pair(2040, 0), std::pair(2000, 41), std::pair(1999, 2041)}) {
    Ledger ledger = Loaded();
    ledger.Replace(index, {.path = PathOfEntry(index), .etag = "touched"});
    EXPECT_EQ(Save(ledger), written);
    EXPECT_EQ(Loaded().entries()[index].etag, "touched");
    ExpectEveryEntryInOrder();
  }
}

TEST_F(LedgerSegments, APathWithTwoEntriesCountsOnce) {
  Append(2000);
  Ledger ledger = Loaded();
  ledger.Add({.path = PathOfEntry(7)});
  Save(ledger);
  EXPECT_EQ(state_.ledger.paths, 2000);
}

TEST_F(LedgerSegments, OnlyEntriesWithLesserPathsAreLeftOut) {
  for (const int count : {2000, 40, 1}) Append(count);
  EXPECT_EQ(Loaded(PathOfEntry(2000)).entries().size(), 41U);
  EXPECT_EQ(Loaded(PathOfEntry(1999)).entries().size(), 2041U);
}

}  // namespace
}  // namespace lakehand::cdc
