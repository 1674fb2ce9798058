#include "capture/checkpoint.h"

#include "base/parallel.h"
#include "capture/file_names.h"
#include "capture/recorder.h"
#include "captured_testing.h"
#include "memory_store.h"
#include "parquet_testing.h"

namespace lakehand::capture {
namespace {

class CheckpointTest : public testing::Test {
 protected:
  std::unique_ptr<Recorder> BegunRecorder() {
    auto recorder = std::make_unique<Recorder>(world_.env, store_, location_, "test");
    Must(recorder->Begin());
    recorder->next().FindOrAdd({.table = "a"});
    recorder->next().FindOrAdd({.table = "b"});
    return recorder;
  }

  static Status Add(Recorder& recorder, const std::string& table, const std::string& column = "id",
                    std::int64_t rows = 1) {
    const ArrayPtr values = Generate<arrow::Int64Builder>(rows, [](std::int64_t row) { return row; });
    return recorder.Add(std::make_shared<const TableRules>(TableRules{.name = table}),
                        MakeCapturedRows(BatchOf({{column, values}}), std::string(rows, 'I')));
  }

  // Returns a letter for each file of the table, in their order: counts, discarded, or neither.
  std::string Files(const std::string& table) {
    const Checkpoint checkpoint = Must(ReadCheckpoint(store_, location_));
    const CapturedTable* entry = checkpoint.Find(table);
    std::string letters;
    for (const ObjectInfo& file : Must(store_.List(FolderOf(location_, table), Depth::kAllFiles))) {
      const bool counts = entry != nullptr && checkpoint.Counts(*entry, file.path);
      letters += counts ? 'c' : entry != nullptr && checkpoint.IsDiscarded(*entry, file.path) ? 'd' : '-';
    }
    return letters;
  }

  World world_;
  MemoryStore store_;
  std::string location_ = "s3://raw/shop";
};

TEST_F(CheckpointTest, FilesCountOnceTheyAreCommitted) {
  const auto recorder = BegunRecorder();
  Must(Add(*recorder, "a"));
  Must(Add(*recorder, "a"));
  Must(Add(*recorder, "a", "another"));
  EXPECT_EQ(Files("a"), "-");
  Must(recorder->Commit([](Checkpoint& next) { next.position = "7"; }));
  EXPECT_EQ(Files("a"), "cc");

  const Checkpoint stored = Must(ReadCheckpoint(store_, location_));
  EXPECT_EQ(stored.number, 1);
  EXPECT_EQ(stored.position, "7");
  EXPECT_EQ(stored.Find("a")->files, 2);
  EXPECT_EQ(recorder->TakeRecorded().rows, 3);
  EXPECT_EQ(recorder->TakeRecorded().rows, 0);
  Must(recorder->Commit());
  EXPECT_EQ(Must(ReadCheckpoint(store_, location_)).number, 1);
}

TEST_F(CheckpointTest, TheFilesOfAnAbandonedAttemptNeverCount) {
  const auto recorder = BegunRecorder();
  Must(recorder->Commit());
  for (const char* column : {"x", "y", "z"}) Must(Add(*recorder, "a", column));
  Must(recorder->Begin());
  Must(Add(*recorder, "b"));
  Must(recorder->Commit());
  EXPECT_EQ(Files("a"), "dd");
  EXPECT_EQ(Files("b"), "c");
  EXPECT_EQ(recorder->committed()->Find("a")->files, 0);
}

TEST_F(CheckpointTest, TheLoserOfTwoCommitsNothing) {
  const auto winner = BegunRecorder();
  const auto loser = BegunRecorder();
  Must(Add(*winner, "a"));
  Must(Add(*loser, "b"));
  Must(winner->Commit());
  EXPECT_THAT(loser->Commit(), FailsWith(ErrorKind::kConflict, "another process"));
  EXPECT_THAT(Add(*loser, "b"), FailsWith(ErrorKind::kConflict, "another process"));
  Must(loser->Begin());
  Must(Add(*loser, "b"));
  Must(loser->Commit());
  EXPECT_EQ(Files("a"), "c");
  EXPECT_EQ(Files("b"), "dc");
}

TEST_F(CheckpointTest, ALoadDiscardsEarlierFilesAndCountsOnlyWhenItIsWhole) {
  const auto recorder = BegunRecorder();
  Must(Add(*recorder, "a"));
  Must(recorder->Commit());
  Must(Add(*recorder, "a"));
  Must(Add(*recorder, "b"));
  recorder->next().Find("a")->needs_load = "it was altered";
  Must(recorder->Discard(std::vector<std::string>{"a"}));
  Must(Add(*recorder, "a"));
  Must(recorder->Commit());
  EXPECT_EQ(Files("a"), "d-");
  Must(recorder->Commit([](Checkpoint& next) { next.Find("a")->needs_load.clear(); }));
  EXPECT_EQ(Files("a"), "dc");
  EXPECT_EQ(Files("b"), "c");
  EXPECT_EQ(recorder->committed()->Find("a")->files, 1);
}

TEST_F(CheckpointTest, ATableThatComesBackStartsFromNothing) {
  const auto recorder = BegunRecorder();
  Must(Add(*recorder, "a"));
  Must(recorder->Commit());
  Must(recorder->Commit([](Checkpoint& next) { next.tables.erase(next.tables.begin()); }));
  Must(recorder->Commit([](Checkpoint& next) { next.FindOrAdd({.table = "a"}); }));
  EXPECT_EQ(Files("a"), "d");
}

TEST_F(CheckpointTest, AWriterIsForgottenWhenNoTableHasAFileOfIt) {
  for (int run = 0; run < 2; ++run) {
    const auto recorder = BegunRecorder();
    Must(Add(*recorder, "a"));
    Must(recorder->Commit());
  }
  const auto recorder = BegunRecorder();
  Must(recorder->Commit([](Checkpoint& next) { next.Find("a")->kept_from = 2; }));
  EXPECT_EQ(recorder->committed()->writers.size(), 2U);
  Must(recorder->Commit([](Checkpoint& next) { next.Find("b")->kept_from = 3; }));
  ASSERT_EQ(recorder->committed()->writers.size(), 1U);
  EXPECT_EQ(recorder->committed()->writers[0].last, 2);
}

TEST_F(CheckpointTest, ThreadsAddAndCommitAtOnceInLittleMemory) {
  constexpr std::int64_t kRows = 500;
  world_.env.limits.memory_bytes = 512 << 10;
  const auto recorder = BegunRecorder();
  Must(ParallelFor(world_.env, 40, 4, [&](std::size_t i) -> Status {
    LH_TRY(Add(*recorder, i % 2 == 0 ? "a" : "b", "id", kRows));
    return i % 16 == 5 ? recorder->Commit() : Status();
  }));
  Must(recorder->Commit());
  const std::int64_t files = recorder->committed()->Find("a")->files;
  EXPECT_GT(files, 4);
  EXPECT_EQ(Files("a"), std::string(files, 'c'));
  std::int64_t rows = 0;
  for (const ObjectInfo& file : Must(store_.List(FolderOf(location_, "a"), Depth::kAllFiles))) {
    rows += ReadFile(store_, JoinPath(FolderOf(location_, "a"), file.path))->num_rows();
  }
  EXPECT_EQ(rows, 20 * kRows);
}

TEST_F(CheckpointTest, ACommitFallsDueInTime) {
  const auto recorder = BegunRecorder();
  EXPECT_FALSE(recorder->is_due());
  world_.clock.Sleep(std::chrono::seconds(30));
  EXPECT_TRUE(recorder->is_due());
  Must(recorder->Commit());
  EXPECT_FALSE(recorder->is_due());
}

TEST_F(CheckpointTest, ALocationMustBeEmptyOrOfTheSameKind) {
  const auto killed = BegunRecorder();
  for (const char* column : {"x", "y"}) Must(Add(*killed, "a", column));
  EXPECT_EQ(Must(killed->SetAside("a", "t+0+5", "{}\n")), "s3://raw/shop/a/_set-aside/t+0+5.jsonl");
  Must(BegunRecorder()->Commit());
  EXPECT_THAT(Recorder(world_.env, store_, location_, "other").Begin(),
              FailsWith(ErrorKind::kUsage, "captured from test, not from other"));

  Must(store_.Put("s3://raw/dms/LOAD00000001.csv", "id\n"));
  EXPECT_THAT(Recorder(world_.env, store_, "s3://raw/dms", "test").Begin(),
              FailsWith(ErrorKind::kUsage, "holds files such as LOAD00000001.csv"));
}

TEST_F(CheckpointTest, ADamagedOrLaterCheckpointIsRefused) {
  EXPECT_EQ(Must(ReadCheckpoint(store_, location_)).number, 0);
  for (const char* text : {"{", "{}", R"({"id": "x", "number": 4e123})",
                           R"({"id": "x", "number": 1, "writers": [{"id": "b"}, {"id": "a"}]})"}) {
    Must(store_.Put(CheckpointPathOf(location_), text));
    EXPECT_THAT(ReadCheckpoint(store_, location_), FailsWith(ErrorKind::kCorrupt, "_lakehand/checkpoint.json"));
  }
  EXPECT_THAT(ParseCheckpoint(R"({"version": 2, "tables": 5})"), FailsWith(ErrorKind::kUnsupported, "version 2"));
}

TEST_F(CheckpointTest, EachTableHasAFolderOfItsOwn) {
  EXPECT_EQ(FolderOf("/raw", "public.order_lines-2"), "/raw/public.order_lines-2");
  EXPECT_EQ(FolderOf("/raw", "_lakehand"), "/raw/%5Flakehand");
  EXPECT_EQ(FolderOf("/raw", "../a b~"), "/raw/%2E.%2Fa%20b%7E");
  const std::string long_name(200, '/');
  EXPECT_LT(FolderOf("", long_name + "a").size(), 255U);
  EXPECT_NE(FolderOf("", long_name + "a"), FolderOf("", long_name + "b"));
  EXPECT_EQ(NumberOfFile("a/000000000012-0123456789ab-000003.parquet").value_or(0), 12);
  EXPECT_FALSE(NumberOfFile("000000000012-0123456789ab-000003.parquet.bak").has_value());
}

TEST_F(CheckpointTest, AStopKeepsWhetherARetryMayHelp) {
  const Error error = Stop::Of(Fail(ErrorKind::kUnsupported, "no key").WithHint("Add one.")).ToError();
  EXPECT_EQ(error.message + error.hint, "no keyAdd one.");
  EXPECT_FALSE(IsRetryable(error));
  EXPECT_TRUE(IsRetryable(Stop::Of(Fail(ErrorKind::kTransient, "locked")).ToError()));
}

}  // namespace
}  // namespace lakehand::capture
