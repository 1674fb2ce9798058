#include "jobs/inventory/inventory.h"

#include <atomic>
#include <numeric>
#include <thread>

#include "catalog_testing.h"
#include "jobs/inventory/output_table.h"
#include "jobs/refs/tag.h"
#include "storage/forwarding_store.h"

namespace lakehand::inventory {
namespace {

using testing::ElementsAre;

struct InventoryTest : testing::Test {
  World world;
  std::shared_ptr<catalog::Catalog> real = SqliteCatalog(world);
  std::shared_ptr<FaultyCatalog> faulty = std::make_shared<FaultyCatalog>(real);

  void SetTable(const std::string& name, const std::vector<std::int64_t>& snapshots, const std::string& uuid = "uuid") {
    const catalog::TableRef table{real, {{"sales"}, name}};
    const auto base = Must(catalog::FindEntry(*real, table.name));
    Must(catalog::SetPointer(table, base ? &*base : nullptr, {WriteMetadata(world, snapshots, uuid)}).status);
  }

  Result<InventoryResult> RunOn(const std::shared_ptr<catalog::Catalog>& catalog, const std::string& ns = "ops") const {
    return inventory::Run(world.job, {{catalog, Must(catalog::Pattern::Parse("lake:sales.*")), {}, true},
                                      OutputNames{{catalog, {{ns}, "inventory"}}, {catalog, {{ns}, "state"}}}});
  }

  std::vector<iceberg::FlatRow> Rows(const catalog::TableName& name, const iceberg::Schema& schema) {
    std::vector<iceberg::FlatRow> rows;
    const OutputTable table = Must(OutputTable::Open(world.env, {real, name}, {schema}, std::nullopt));
    Must(table.ReadRows(world.env, table.data_files(), [&](iceberg::FlatRow& row) {
      rows.push_back(row);
      return Status();
    }));
    std::ranges::sort(rows);
    return rows;
  }

  // "table snapshot flag" of each row.
  std::vector<std::string> Flags() {
    std::vector<std::string> flags;
    for (const auto& row : Rows({{"ops"}, "inventory"}, InventorySchema())) {
      flags.push_back(fmt::format("{} {} {}", std::get<std::string>(row[0]), std::get<std::string>(row[1]),
                                  std::get<std::string>(row[6])));
    }
    return flags;
  }

  std::size_t DataFiles() {
    return Must(world.store->List(world.Path("lake/ops/inventory/data"), Depth::kAllFiles)).size();
  }
};

TEST_F(InventoryTest, AnySeriesOfRunsEqualsOneFullRun) {
  std::map<std::string, std::vector<std::int64_t>> tables;
  for (std::int64_t id = 1; id <= 40; ++id) {
    const std::string name = fmt::format("t{}", world.ids.Random() % 5);
    std::vector<std::int64_t>& snapshots = tables[name];
    if (snapshots.size() > 1 && world.ids.Random() % 3 == 0) {
      std::swap(snapshots.front(), snapshots.back());  // a rollback
    } else {
      snapshots.push_back(id);
    }
    SetTable(name, snapshots);
    if (world.ids.Random() % 2 == 0) Must(RunOn(real));
  }
  Must(RunOn(real));
  Must(RunOn(real, "full"));
  EXPECT_EQ(Rows({{"ops"}, "inventory"}, InventorySchema()), Rows({{"full"}, "inventory"}, InventorySchema()));
  EXPECT_EQ(Rows({{"ops"}, "state"}, StateSchema()), Rows({{"full"}, "state"}, StateSchema()));
  EXPECT_EQ(Rows({{"ops"}, "state"}, StateSchema()).size(), tables.size());
}

TEST_F(InventoryTest, ASecondRunAsksStorageNothingAboutUnchangedTables) {
  std::atomic<int> requests = 0;  // for anything but the outputs
  const auto store = MakeRouter([&](const std::string& path) -> Result<ObjectStore*> {
    if (!path.contains(world.Path("lake/ops/"))) ++requests;
    return world.store.get();
  });
  const auto counted = sql::MakeCatalog("lake", sql::ConnectSqlite(world.Path("lake.db")), world.Path("lake"), store);
  SetTable("a", {1, 2});
  SetTable("b", {3});
  SetTable("empty", {});
  Must(RunOn(counted));
  EXPECT_EQ(requests.exchange(0), 3);
  EXPECT_THAT(
      Must(RunOn(counted)).tables,
      testing::AllOf(testing::SizeIs(3), testing::Each(testing::Field(&InventoriedTable::change, Change::kUnchanged))));
  EXPECT_EQ(requests, 0);
  SetTable("b", {3, 4});
  Must(RunOn(counted));
  EXPECT_EQ(requests, 1);
}

TEST_F(InventoryTest, LargeMetadataIsPutOffUntilOneThreadReadsIt) {
  std::vector<std::int64_t> many(2000);
  std::ranges::iota(many, 1);
  for (const char* name : {"a", "b", "c"}) SetTable(name, many);
  SetTable("small", {1});
  std::mutex mutex;
  std::vector<std::thread::id> readers;  // of anything but the outputs
  const auto store = MakeRouter([&](const std::string& path) -> Result<ObjectStore*> {
    const std::scoped_lock lock(mutex);
    if (!path.contains(world.Path("lake/ops/"))) readers.push_back(std::this_thread::get_id());
    return world.store.get();
  });
  world.env.limits.memory_bytes = 1 << 20;
  world.env.limits.spill_folder = world.folder;
  const InventoryResult result =
      Must(RunOn(sql::MakeCatalog("lake", sql::ConnectSqlite(world.Path("lake.db")), world.Path("lake"), store)));
  EXPECT_THAT(result.tables, testing::Each(testing::Field(&InventoriedTable::change, Change::kNew)));
  ASSERT_EQ(readers.size(), 4 + 3);
  EXPECT_EQ(std::ranges::count(std::span(readers).last(3), std::this_thread::get_id()), 3);
  EXPECT_EQ(Flags().size(), 6001);
  EXPECT_THAT(world.events.warnings, testing::IsEmpty());
}

TEST_F(InventoryTest, ASummaryIsJsonWhateverItsText) {
  const Json summary = {{"", "plain"}, {"a\"b", "c\\d"}, {"line\n", "é\x01\x7f"}};
  Json tree = WriteMetadata(world, {1}).metadata.json();
  tree["snapshots"][0]["summary"] = summary;
  tree["snapshots"][0]["summary"]["operation"] = "append";
  iceberg::FlatRow found;
  Must(SnapshotRows({}, Must(iceberg::TableMetadata::FromTree(tree)), [&](const iceberg::FlatRow& row) {
    found = row;
    return Status();
  }));
  EXPECT_THAT(found, testing::Contains(iceberg::FlatValue(DumpJson(summary))));
}

TEST_F(InventoryTest, TheNextRunFinishesAStateTableThatWasLeftBehind) {
  SetTable("a", {1});
  faulty->on_write = [](const catalog::TableName& name, const FaultyCatalog::Send& send) {
    return name.table == "state" ? Fail(ErrorKind::kDenied, "denied") : send();
  };
  EXPECT_TRUE(Must(RunOn(faulty)).state_error);
  const InventoryResult next = Must(RunOn(real));
  EXPECT_FALSE(next.inventory_written);
  EXPECT_TRUE(next.state_written);
  EXPECT_THAT(Flags(), ElementsAre("a 1 Yes"));
  EXPECT_EQ(Rows({{"ops"}, "state"}, StateSchema()).size(), 1);
}

TEST_F(InventoryTest, OfTwoOverlappingRunsOneConflictsAndLeavesNoFile) {
  SetTable("a", {1});
  Must(RunOn(real));
  SetTable("a", {1, 2});
  faulty->on_listing = [&](auto&) {
    SetTable("a", {1, 2, 3});
    Must(RunOn(real));
    return Status();
  };
  EXPECT_THAT(RunOn(faulty), FailsWith(ErrorKind::kConflict, "lake:ops.inventory"));
  EXPECT_THAT(Flags(), ElementsAre("a 1 No", "a 2 No", "a 3 Yes"));
  EXPECT_EQ(DataFiles(), 2);
}

TEST_F(InventoryTest, ATagDuringARunCostsNeitherOfThemTheirCommit) {
  SetTable("a", {1});
  Must(RunOn(real));
  SetTable("a", {1, 2});
  const catalog::TableRef output{real, {{"ops"}, "inventory"}};
  faulty->on_listing = [&](auto&) {
    Must(refs::Tag(world.job, {.subject = {output}, .name = "audit"}));
    return Status();
  };
  Must(RunOn(faulty));
  EXPECT_THAT(Flags(), ElementsAre("a 1 No", "a 2 Yes"));
  EXPECT_EQ(Must(catalog::LoadTable(output)).file.metadata.Refs().back().name, "audit");
}

TEST_F(InventoryTest, KeepsTenSnapshotsAndATaggedOneUntilItsAgeLimit) {
  const catalog::TableRef output{real, {{"ops"}, "inventory"}};
  const auto kept_after_a_run = [&](std::int64_t id) {
    SetTable("a", {id});
    Must(RunOn(real));
    return Must(catalog::LoadTable(output)).file.metadata;
  };
  const std::int64_t first = kept_after_a_run(1).current_snapshot()->id;
  Must(refs::Tag(world.job, {.subject = {output}, .name = "audit", .keep = std::chrono::hours(1)}));
  for (std::int64_t id = 2; id < 13; ++id) kept_after_a_run(id);
  const iceberg::TableMetadata tagged = kept_after_a_run(13);
  EXPECT_EQ(tagged.snapshots().size(), 11);
  EXPECT_NE(tagged.FindSnapshot(first), nullptr);
  EXPECT_EQ(tagged.EarlierFiles().size(), 10);
  world.clock.Sleep(std::chrono::hours(2));
  const iceberg::TableMetadata lapsed = kept_after_a_run(14);
  EXPECT_EQ(lapsed.snapshots().size(), 10);
  EXPECT_EQ(lapsed.Refs().size(), 1);
}

TEST_F(InventoryTest, FilesOfAnUnknownCommitStayUntilItCanNoLongerLand) {
  SetTable("a", {1});
  Must(RunOn(real));
  SetTable("a", {1, 2});
  faulty->on_write = [](const catalog::TableName&, const auto&) {
    return Status(Fail(ErrorKind::kUnknown, "timed out"));
  };
  EXPECT_THAT(RunOn(faulty), FailsWith(ErrorKind::kUnknown, "timed out"));
  EXPECT_EQ(DataFiles(), 2);
  Must(RunOn(real));
  EXPECT_EQ(DataFiles(), 2);
  EXPECT_THAT(Flags(), ElementsAre("a 1 No", "a 2 Yes"));
}

TEST_F(InventoryTest, NeitherAFailedNorAShortListingDropsATable) {
  SetTable("a", {1});
  Must(RunOn(real));
  faulty->on_listing = [](auto&) { return Status(Fail(ErrorKind::kTransient, "page 2 failed")); };
  EXPECT_THAT(RunOn(faulty), FailsWith(ErrorKind::kTransient, "page 2"));
  faulty->on_listing = [](std::vector<catalog::Entry>& entries) {
    entries.clear();
    return Status();
  };
  EXPECT_FALSE(Must(RunOn(faulty)).inventory_written);
  EXPECT_THAT(Flags(), ElementsAre("a 1 Yes"));
}

TEST_F(InventoryTest, WorksFromAListingWithoutPointers) {
  SetTable("a", {1});
  faulty->on_listing = [](std::vector<catalog::Entry>& entries) {
    for (catalog::Entry& entry : entries) entry = {.name = entry.name, .fully_loaded = false};
    return Status();
  };
  EXPECT_EQ(Must(RunOn(faulty)).tables.at(0).change, Change::kNew);
  EXPECT_EQ(Must(RunOn(faulty)).tables.at(0).change, Change::kUnchanged);
}

TEST_F(InventoryTest, ATableThatGainsAUuidIsTheSameTable) {
  SetTable("a", {1}, "");
  Must(RunOn(real));
  SetTable("a", {1, 2}, "gained");
  Must(RunOn(real));
  EXPECT_THAT(Flags(), ElementsAre("a 1 No", "a 2 Yes"));
}

}  // namespace
}  // namespace lakehand::inventory
