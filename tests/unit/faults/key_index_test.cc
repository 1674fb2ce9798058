#include "faults/other_engine.h"
#include "faults/pipeline.h"
#include "jobs/cdc/ingest.h"
#include "jobs/cdc/verify.h"
#include "storage/forwarding_store.h"

namespace lakehand::faults {
namespace {

constexpr int kIndexedDays = 6;
constexpr int kIndexedRowsOfDay = 4200;
constexpr int kIndexedRows = kIndexedDays * kIndexedRowsOfDay;

std::string RandomLookingKey(std::uint64_t number) {
  const auto part = [&](int salt) { return std::hash<std::string>()(fmt::format("{}/{}", number, salt)); };
  return fmt::format("k{:016x}{:016x}{:016x}", part(0), part(1), part(2));
}

// The load gives the key `number` the day 1 + number % kIndexedDays.
std::string ChangeOfRandomKey(char op, std::uint64_t number, std::uint64_t day) {
  return fmt::format("{} {} {}", op, RandomLookingKey(number), day);
}

bool IsKeyIndexPath(const std::string& path) { return path.contains("/keys/") && !path.contains("/keys/ranges"); }

// Counts the bytes that are read in ranges, by path.
class RangeCountingStore final : public ForwardingStore {
 public:
  explicit RangeCountingStore(ObjectStore& store) : store_(store) {}

  Status GetRange(const std::string& path, std::int64_t offset, std::span<char> out) override {
    LH_TRY(store_.GetRange(path, offset, out));
    const std::scoped_lock lock(mutex_);
    if (IsKeyIndexPath(path)) indexes[path] += std::ssize(out);
    if (path.starts_with(kBronze) && path.ends_with(".parquet") && !path.contains("/state/"))
      data_files[path] += std::ssize(out);
    return {};
  }

  Status Put(const std::string& path, std::string_view bytes) override {
    if (refuses_ranges && path.contains("/keys/ranges")) return Fail(ErrorKind::kFailed, "cannot write {}", path);
    return store_.Put(path, bytes);
  }

  bool refuses_ranges = false;
  std::map<std::string, std::int64_t> indexes;
  std::map<std::string, std::int64_t> data_files;

 private:
  Result<ObjectStore*> Target(const std::string& /*path*/) override { return &store_; }

  ObjectStore& store_;
  std::mutex mutex_;
};

// The pipeline of pipeline.h in a lake of its own, with a partition for each day. Its files get key indexes.
struct KeyedOrders {
  explicit KeyedOrders(Lake start) : lake(std::move(start)) {
    pipeline.least_indexed_bytes = 1;
    if (auto& terms = pipeline.iceberg_options.partition) terms->push_back({"identity", {"ts"}});
  }

  void StopIndexing() { pipeline.least_indexed_bytes = INT64_MAX; }

  // Returns the counts. `reads` and `events` are those of this run.
  std::string Run(bool dry_run = false) {
    reads.indexes.clear();
    reads.data_files.clear();
    events.warnings.clear();
    const Env& quiet = process.env();
    const Env env{quiet.clock, quiet.ids, events, quiet.cancellation, quiet.limits};
    const jobs::JobEnv job{env, jobs::ThreadExecutor(), dry_run};
    last = Must(cdc::Ingest({job, reads, pipeline}, {}));
    return fmt::format("{} new, {} updated, {} deleted, {} late", last.inserted, last.updated, last.deleted, last.late);
  }

  // These two return the path of the next change file, and its name for Deliver.
  std::string NextFile() { return fmt::format("{}/{}.csv", pipeline.source_location, NextName()); }
  std::string NextName() {
    return std::to_string(1000 + Must(lake.files.List(pipeline.source_location, Depth::kAllFiles)).size());
  }

  std::string Apply(const std::vector<std::string>& changes) {
    Must(Deliver(process, NextName(), changes));
    return Run();
  }

  void Load() {
    std::vector<std::string> changes;
    for (int n = 0; n < kIndexedRows; ++n) changes.push_back(ChangeOfRandomKey('I', n, 1 + (n % kIndexedDays)));
    Apply(changes);
  }

  std::string Rows() { return Must(WatchTier(kBronze, {}).read(process)); }

  // Returns the path of the ranges, and then those of the indexes.
  std::vector<std::string> KeyFiles() {
    std::vector<std::string> paths;
    for (const ObjectInfo& file : Must(lake.files.List(kBronze, Depth::kAllFiles))) {
      if (file.path.contains("/keys/")) paths.insert(paths.begin(), JoinPath(kBronze, file.path));
    }
    return paths;
  }

  Lake lake;
  Process process{lake};
  cdc::Pipeline pipeline = Orders(process).context().pipeline;
  RangeCountingStore reads{*process.store()};
  RecordedEvents events;
  cdc::IngestResult last;
};

class KeyIndexes : public testing::TestWithParam<PipelineTarget> {
 protected:
  static Lake EmptyLake() {
    const Scenario nothing{.prepare = [](Process& /*process*/) { return Status(); }};
    return Prepare(OnTargets({GetParam()}, {nothing}).front());
  }

  KeyedOrders table_{EmptyLake()};
};

TEST_P(KeyIndexes, GiveTheRowsAndCountsThatReadingTheKeysGives) {
  table_.Load();
  KeyedOrders plain(table_.lake);
  plain.StopIndexing();
  SeededIds random;
  for (int batch = 0; batch < 6; ++batch) {
    std::vector<std::string> changes;
    for (int i = 0; i < 6; ++i) {
      // The same few keys come again and again, some of them new, and they keep to the first three days.
      const std::uint64_t number = (kIndexedDays * (kIndexedRowsOfDay - 3 + (random.Random() % 4))) + (i % 3);
      changes.push_back(ChangeOfRandomKey(random.Random() % 4 == 0 ? 'D' : 'U', number, 1 + (random.Random() % 3)));
    }
    ASSERT_EQ(table_.Apply(changes), plain.Apply(changes)) << batch;
    EXPECT_EQ(table_.reads.indexes.size(), std::size_t{kIndexedDays}) << batch;
    EXPECT_THAT(plain.reads.indexes, testing::IsEmpty());
  }
  EXPECT_TRUE(table_.Rows() == plain.Rows());
  EXPECT_EQ(std::ssize(table_.KeyFiles()), 1 + kIndexedDays);
  EXPECT_TRUE(Must(cdc::Verify({table_.process.job(), table_.reads, table_.pipeline})).findings.empty());
}

TEST_P(KeyIndexes, LetADryRunReadATenthOfTheKeysAndWriteNothing) {
  table_.Load();
  std::vector<std::string> changes{ChangeOfRandomKey('U', 7, 9)};
  for (int i = 0; i < 2; ++i) changes.push_back(ChangeOfRandomKey('I', kIndexedRows + i, 9));
  Must(Deliver(table_.process, table_.NextName(), changes));
  const std::string before = Fingerprint(table_.lake);
  EXPECT_EQ(table_.Run(/*dry_run=*/true), "2 new, 1 updated, 0 deleted, 0 late");
  EXPECT_EQ(Fingerprint(table_.lake), before);
  ASSERT_EQ(table_.reads.data_files.size(), 1U);
  std::int64_t read_bytes = table_.reads.data_files.begin()->second;
  for (const auto& [path, size_bytes] : table_.reads.indexes) read_bytes += size_bytes;
  EXPECT_LT(read_bytes, kIndexedRows * std::ssize(RandomLookingKey(0)) / 10);
}

TEST_P(KeyIndexes, AreThereAfterACommitThatChangesEveryFile) {
  table_.Load();
  std::vector<std::string> changes;
  for (int n = 0; n < kIndexedDays; ++n) changes.push_back(ChangeOfRandomKey('U', n, 1 + n));
  ASSERT_EQ(table_.Apply(changes), "0 new, 6 updated, 0 deleted, 0 late");
  Must(Deliver(table_.process, table_.NextName(), {ChangeOfRandomKey('U', 7, 9)}));
  EXPECT_EQ(table_.Run(/*dry_run=*/true), "0 new, 1 updated, 0 deleted, 0 late");
  EXPECT_EQ(table_.reads.indexes.size(), std::size_t{kIndexedDays});
}

TEST_P(KeyIndexes, ThatAreOutOfDateHideNoRowAndBringNoneBack) {
  table_.Load();
  table_.reads.refuses_ranges = true;
  EXPECT_EQ(table_.Apply({ChangeOfRandomKey('D', 7, 9), ChangeOfRandomKey('I', kIndexedRows, 2)}),
            "1 new, 0 updated, 1 deleted, 0 late");
  EXPECT_THAT(table_.events.warnings, testing::Contains(testing::HasSubstr("out of date")));
  table_.reads.refuses_ranges = false;
  EXPECT_EQ(table_.Apply({ChangeOfRandomKey('U', 7, 10), ChangeOfRandomKey('U', kIndexedRows, 10),
                          ChangeOfRandomKey('U', 13, 10)}),
            "1 new, 2 updated, 0 deleted, 0 late");
  EXPECT_THAT(table_.events.warnings, testing::Not(testing::Contains(testing::HasSubstr("out of date"))));
}

TEST_P(KeyIndexes, HideNoRowWhenOneIsMissingCutOrDamaged) {
  table_.Load();
  const std::vector<std::string> paths = table_.KeyFiles();
  std::vector<std::string> changes;
  for (int n = 0; n < kIndexedDays; ++n) changes.push_back(ChangeOfRandomKey('U', n, 3));
  Must(Deliver(table_.process, table_.NextName(), changes));
  const std::string expected = "0 new, 3 updated, 0 deleted, 3 late";
  ASSERT_EQ(table_.Run(/*dry_run=*/true), expected);
  for (const std::string& path : {paths.at(0), paths.at(1)}) {
    const std::string sound = Must(table_.lake.files.Get(path));
    std::string flipped = sound;
    flipped[200] ^= 1;
    for (const std::string& bytes : {flipped, sound.substr(0, 100)}) {
      Must(table_.lake.files.Put(path, bytes));
      EXPECT_EQ(table_.Run(/*dry_run=*/true), expected) << path;
      const auto names_it = [&](const std::string& warning) { return warning.contains(path); };
      EXPECT_EQ(std::ranges::any_of(table_.events.warnings, names_it), IsKeyIndexPath(path)) << path;
    }
    Must(table_.lake.files.Delete(path));
    EXPECT_EQ(table_.Run(/*dry_run=*/true), expected) << path;
    Must(table_.lake.files.Put(path, sound));
  }
}

TEST_P(KeyIndexes, AreWrittenAgainByASmallBatch) {
  table_.Load();
  const std::vector<std::string> paths = table_.KeyFiles();
  ASSERT_EQ(std::ssize(paths), 1 + kIndexedDays);
  const std::string sound = Must(table_.lake.files.Get(paths[2]));
  Must(table_.lake.files.Delete(paths[0]));
  Must(table_.lake.files.Delete(paths[1]));
  Must(table_.lake.files.Put(paths[2], "cut"));

  std::vector<std::string> changes;
  for (int i = 0; i < 100; ++i) changes.push_back(ChangeOfRandomKey('I', kIndexedRows + i, 9));
  table_.Apply(changes);
  EXPECT_EQ(std::ssize(table_.KeyFiles()), kIndexedDays);
  table_.Apply({ChangeOfRandomKey('I', 2 * kIndexedRows, 9)});
  EXPECT_EQ(table_.KeyFiles(), paths);
  EXPECT_TRUE(Must(table_.lake.files.Get(paths[2])) == sound);
}

TEST_P(KeyIndexes, GoWithAReloadThatNeedsNone) {
  table_.Load();
  ASSERT_EQ(std::ssize(table_.KeyFiles()), 1 + kIndexedDays);
  table_.StopIndexing();
  Must(cdc::Ingest({table_.process.job(), table_.reads, table_.pipeline}, {.reload = true}));
  EXPECT_THAT(table_.KeyFiles(), testing::IsEmpty());
}

TEST_P(KeyIndexes, GoWhenUnknownFilesThatNeedNoneHaveTakenThePlaceOfTheirs) {
  table_.Apply({ChangeOfRandomKey('I', 1, 1)});
  const std::string ranges = table_.KeyFiles().at(0);
  std::string dead = ranges;
  dead.replace(dead.rfind("ranges"), 6, std::string(32, '0'));
  Must(table_.lake.files.Put(dead, "index"));
  Must(table_.lake.files.Delete(ranges));
  table_.Apply({ChangeOfRandomKey('I', 2, 2)});
  EXPECT_THAT(table_.KeyFiles(), testing::ElementsAre(ranges));
}

TEST_P(KeyIndexes, AnOldAndANewKeyOpenOneFileAmongManyPartitions) {
  table_.StopIndexing();
  const auto deliver = [&](const std::string& lines) {
    Must(table_.lake.files.Put(table_.NextFile(), "Op,id,ts\n" + lines));
  };
  int days = 0;
  for (const int partitions : {100, 300}) {
    std::string lines;
    for (; days < partitions; ++days)
      lines += fmt::format("I,{},{}\n", 1000 + days, FormatDate(Day(1) - std::chrono::days(300 - days)));
    deliver(lines);
    table_.Run();
    deliver(fmt::format("D,{},2025-02-09\nI,{},2025-02-09\n", 1000 + (partitions / 2), 5000 + partitions));
    EXPECT_EQ(table_.Run(/*dry_run=*/true), "1 new, 0 updated, 1 deleted, 0 late");
    EXPECT_EQ(table_.reads.data_files.size(), 1U) << partitions;
    table_.Run();
  }
  for (const std::string& path : table_.KeyFiles()) Must(table_.lake.files.Delete(path));
  deliver("D,1001,2025-02-09\nD,1299,2025-02-09\n");
  EXPECT_EQ(table_.Run(), "0 new, 0 updated, 2 deleted, 0 late");
  EXPECT_EQ(table_.KeyFiles().size(), GetParam() == PipelineTarget::kHudi ? 1U : 0U);
}

INSTANTIATE_TEST_SUITE_P(Targets, KeyIndexes,
                         testing::Values(PipelineTarget::kHudi, PipelineTarget::kCopyOnWrite,
                                         PipelineTarget::kPositionDeletes, PipelineTarget::kVectors));

class KeyIndexesWithDeleteFiles : public KeyIndexes {};

TEST_P(KeyIndexesWithDeleteFiles, FindARowThatARollbackHasBroughtBack) {
  table_.StopIndexing();
  table_.Load();
  const std::int64_t loaded = table_.last.written.snapshot_id.value();
  table_.pipeline.least_indexed_bytes = 1;
  const std::string deleting = table_.NextFile();
  ASSERT_EQ(table_.Apply({ChangeOfRandomKey('D', 7, 9)}), "0 new, 0 updated, 1 deleted, 0 late");
  Must(RollingBackBronze(std::to_string(loaded))(table_.process));
  Must(table_.lake.files.Delete(deleting));
  Must(Deliver(table_.process, "2000", {ChangeOfRandomKey('U', 7, 9)}));
  EXPECT_EQ(table_.Run(), "0 new, 1 updated, 0 deleted, 0 late");
  EXPECT_EQ(table_.reads.indexes.size(), std::size_t{kIndexedDays});
}

TEST_P(KeyIndexesWithDeleteFiles, FollowAnotherEngine) {
  table_.pipeline.iceberg_options.partition->clear();
  table_.Load();
  Must(InTurn({EngineDeleting(RandomLookingKey(0)), EngineAppending(RandomLookingKey(1)),
               EngineAppending(RandomLookingKey(kIndexedRows))})(table_.process));
  KeyedOrders plain(table_.lake);
  plain.pipeline.iceberg_options.partition->clear();
  plain.StopIndexing();
  const auto apply_to_both = [&](int day) {
    std::vector<std::string> changes;
    for (const int number : {0, 1, 2, day, kIndexedRows}) changes.push_back(ChangeOfRandomKey('U', number, day));
    EXPECT_EQ(table_.Apply(changes), plain.Apply(changes)) << day;
    return table_.reads.indexes.size();
  };
  EXPECT_EQ(apply_to_both(9), 1U);
  const std::vector<std::string> before = table_.KeyFiles();
  Must(EngineCompacting(/*expires=*/false)(table_.process));
  EXPECT_EQ(apply_to_both(10), 0U);
  EXPECT_EQ(apply_to_both(11), 1U);
  EXPECT_THAT(table_.KeyFiles(), testing::ElementsAre(before.at(0), testing::Ne(before.at(1))));
  EXPECT_TRUE(table_.Rows() == plain.Rows());
}

INSTANTIATE_TEST_SUITE_P(Targets, KeyIndexesWithDeleteFiles,
                         testing::Values(PipelineTarget::kPositionDeletes, PipelineTarget::kVectors));

}  // namespace
}  // namespace lakehand::faults
