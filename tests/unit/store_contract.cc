#include "store_contract.h"

#include "base/parallel.h"
#include "storage/delete_files.h"

namespace lakehand {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Folders end with a slash.
std::vector<std::string> Names(ObjectStore& store, const std::string& folder, Depth depth) {
  std::vector<std::string> names;
  for (const ObjectInfo& info : Must(store.List(folder, depth)))
    names.push_back(info.path + (info.is_folder ? "/" : ""));
  return names;
}

TEST_P(StoreContract, ReturnsTheLatestBytes) {
  const std::string bytes("a\0\xff", 3);
  Must(store_.Put(Path("new/folder/x"), "an older and longer value"));
  Must(store_.Put(Path("new/folder/x"), bytes));
  Must(store_.Put(Path("empty"), ""));
  EXPECT_EQ(Must(store_.Get(Path("new/folder/x"))), bytes);
  EXPECT_EQ(Must(store_.Stat(Path("new/folder/x"))).size_bytes, 3);
  EXPECT_EQ(Must(store_.Get(Path("empty"))), "");
}

TEST_P(StoreContract, TakesNamesLiterally) {
  const std::string name = "day=2025-02-12 08%3A30/é+?#.parquet";
  Must(store_.Put(Path(name), "x"));
  EXPECT_THAT(Names(store_, subject_.folder, Depth::kAllFiles), ElementsAre(name));
  EXPECT_EQ(Must(store_.Get(Path(name))), "x");
}

TEST_P(StoreContract, NeitherAMissingObjectNorAFolderIsFound) {
  Must(store_.Put(Path("folder/x"), "x"));
  std::string byte(1, '\0');
  for (const std::string name : {"absent", "folder", "folder/x/below"}) {
    EXPECT_THAT(store_.Get(Path(name)), FailsWith(ErrorKind::kNotFound, name));
    EXPECT_THAT(store_.GetRange(Path(name), 0, byte), FailsWith(ErrorKind::kNotFound, name));
    EXPECT_THAT(store_.Stat(Path(name)), FailsWith(ErrorKind::kNotFound, name));
    EXPECT_FALSE(Must(Exists(store_, Path(name))));
  }
}

TEST_P(StoreContract, ARangeIsWholeOrAnError) {
  Must(store_.Put(Path("digits"), "0123456789"));
  std::string range(4, '\0');
  Must(store_.GetRange(Path("digits"), 6, range));
  EXPECT_EQ(range, "6789");
  EXPECT_THAT(store_.GetRange(Path("digits"), 7, range), FailsWith(ErrorKind::kCorrupt, "digits"));
  EXPECT_THAT(store_.GetRange(Path("digits"), 20, range), FailsWith(ErrorKind::kCorrupt, "digits"));
}

TEST_P(StoreContract, ListsOneFolderInOrder) {
  for (const char* name : {"t/b", "t/a/2", "t/a/1/deep", "t/.hoodie/x", "t2/other"}) Must(store_.Put(Path(name), "x"));
  EXPECT_THAT(Names(store_, Path("t"), Depth::kChildren), ElementsAre(".hoodie/", "a/", "b"));
  EXPECT_THAT(Names(store_, Path("t/"), Depth::kAllFiles), ElementsAre(".hoodie/x", "a/1/deep", "a/2", "b"));
  EXPECT_THAT(Names(store_, Path("absent"), Depth::kAllFiles), IsEmpty());
}

TEST_P(StoreContract, ListsTheFilesAfterAPath) {
  for (const char* name : {"t/a", "t/b", "t/c/deep", "t/d", "t2/other"}) Must(store_.Put(Path(name), "x"));
  const auto named = [](const char* path) { return testing::Field(&ObjectInfo::path, std::string(path)); };
  for (const char* after : {"b", "b-absent"})
    EXPECT_THAT(Must(store_.ListAfter(Path("t"), after)), ElementsAre(named("c/deep"), named("d")));
  EXPECT_THAT(Must(store_.ListAfter(Path("t"), "d")), IsEmpty());
}

TEST_P(StoreContract, StreamsTheFilesOfOneFolder) {
  for (const char* name : {"t/b", "t/a/2", "t/a/1/deep", "t/.hoodie/x", "t2/other"}) Must(store_.Put(Path(name), "x"));
  const auto unfinished = Must(store_.Create(Path("t/unfinished")));
  EXPECT_THAT(StreamedNames(Path("t")), ElementsAre(".hoodie/x", "a/1/deep", "a/2", "b"));
  EXPECT_THAT(StreamedNames(Path("absent")), IsEmpty());

  int calls = 0;
  const Status stopped = store_.ListEach(Path("t"), [&](std::span<ObjectInfo> /*entries*/) -> Status {
    ++calls;
    return Fail(ErrorKind::kNotFound, "enough");
  });
  EXPECT_THAT(stopped, FailsWith(ErrorKind::kNotFound, "enough"));
  EXPECT_EQ(calls, 1);
}

TEST_P(StoreContract, AWriteShowsOnlyOnceItIsFinished) {
  const auto writer = Must(store_.Create(Path("x")));
  Must(writer->Append("one "));
  Must(writer->Append("two"));
  EXPECT_THAT(Names(store_, subject_.folder, Depth::kAllFiles), IsEmpty());
  Must(writer->Finish());
  EXPECT_EQ(Must(store_.Get(Path("x"))), "one two");
}

TEST_P(StoreContract, AnAbandonedWriteKeepsTheOldBytes) {
  Must(store_.Put(Path("x"), "old"));
  Must(Must(store_.Create(Path("x")))->Append("new"));
  EXPECT_EQ(Must(store_.Get(Path("x"))), "old");
}

TEST_P(StoreContract, CopiesWithinItselfAndToAndFromDisk) {
  const std::string bytes(100'000, 'z');
  Must(world_.store->Put(world_.Path("disk/from"), bytes));
  EXPECT_EQ(Must(store_.Copy(*world_.store, world_.Path("disk/from"), Path("a"))), 100'000);
  EXPECT_EQ(Must(store_.Copy(store_, Path("a"), Path("new/b"))), 100'000);
  Must(world_.store->Copy(store_, Path("new/b"), world_.Path("disk/to")));
  EXPECT_EQ(Must(world_.store->Get(world_.Path("disk/to"))), bytes);

  EXPECT_THAT(store_.Copy(store_, Path("absent"), Path("c")), FailsWith(ErrorKind::kNotFound, "absent"));
  EXPECT_FALSE(Must(Exists(store_, Path("c"))));
}

TEST_P(StoreContract, AConditionalWriteNeedsTheCurrentVersion) {
  const std::string first = Must(store_.PutIf(Path("lease"), "first", std::nullopt));
  EXPECT_THAT(store_.PutIf(Path("lease"), "rival", std::nullopt), FailsWith(ErrorKind::kConflict, "lease"));
  const std::string second = Must(store_.PutIf(Path("lease"), "second", first));
  EXPECT_THAT(store_.PutIf(Path("lease"), "late", first), FailsWith(ErrorKind::kConflict, "lease"));

  const VersionedBytes current = Must(store_.GetVersioned(Path("lease")));
  EXPECT_EQ(current.bytes, "second");
  EXPECT_EQ(current.version, second);

  Must(store_.Delete(Path("lease")));
  EXPECT_THAT(store_.PutIf(Path("lease"), "late", second), FailsWith(ErrorKind::kConflict, "lease"));
}

TEST_P(StoreContract, OneOfManyRacingWritersWins) {
  std::optional<std::string> version;
  for (int round = 0; round < 3; ++round) {
    const auto content = [&](std::size_t writer) { return fmt::format("{} {}", round, writer); };
    std::array<Status, 4> outcomes;
    Must(ParallelFor(world_.env, outcomes.size(), outcomes.size(), [&](std::size_t writer) {
      const auto written = store_.PutIf(Path("lease"), content(writer), version);
      if (!written) outcomes[writer] = written.error();
      return Status();
    }));
    const VersionedBytes stored = Must(store_.GetVersioned(Path("lease")));
    EXPECT_NE(stored.version, version);
    for (std::size_t writer = 0; writer < outcomes.size(); ++writer) {
      // A server may keep a rival waiting until it gives up. Only reading then tells whether it won.
      if (outcomes[writer].Is(ErrorKind::kUnknown)) continue;
      EXPECT_EQ(outcomes[writer].has_value(), stored.bytes == content(writer));
      EXPECT_TRUE(outcomes[writer] || outcomes[writer].Is(ErrorKind::kConflict));
    }
    version = stored.version;
  }
}

TEST_P(StoreContract, DeletesOnlyWhatIsNamed) {
  for (const char* name : {"t/a/1", "t/b", "t2/c"}) Must(store_.Put(Path(name), "x"));
  Must(store_.Delete(Path("absent")));
  Must(store_.RemoveEmptyFolder(Path("t2")));
  Must(DeleteFolder(store_, Path("t")));
  EXPECT_THAT(Names(store_, subject_.folder, Depth::kAllFiles), ElementsAre("t2/c"));
}

TEST_P(StoreContract, DeletesAFolderAfterASignal) {
  Must(store_.Put(Path("t/marker"), ""));
  world_.cancellation.Request(15);
  Must(DeleteFolder(store_, Path("t")));
  EXPECT_FALSE(Must(Exists(store_, Path("t/marker"))));
}

TEST_P(StoreContract, DeletesManyWhateverTheirNames) {
  std::vector<std::string> paths{Path("absent")};
  for (const char* name : {"a/1", "a/2", "b&amp;<c>", "08%3A30+?#", "é", "tab\tbed", "kept "}) {
    Must(store_.Put(paths.emplace_back(Path(name)), "x"));
  }
  paths.push_back(Path("a/1"));
  for (const char* name : {"kept", "b&<c>", "08:30 ?#"}) Must(store_.Put(Path(name), "x"));
  const std::vector<Status> outcomes = store_.DeleteMany(paths);
  ASSERT_EQ(outcomes.size(), paths.size());
  for (const Status& outcome : outcomes) Must(outcome);
  EXPECT_THAT(Names(store_, subject_.folder, Depth::kAllFiles), ElementsAre("08:30 ?#", "b&<c>", "kept"));
  Must(DeleteFiles(world_.env, store_, {}));
}

}  // namespace
}  // namespace lakehand
