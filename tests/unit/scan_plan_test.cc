#include "iceberg/scan/manifest_walk.h"
#include "jobs/moved_table.h"
#include "manifest_testing.h"

namespace lakehand::iceberg {
namespace {

// Spec 0 has no fields, spec 1 is by the column `p`, and spec 2 is what version 1 leaves when that field is removed.
struct PlanScanTest : testing::Test, CraftedTable {
  PlanScanTest()
      : CraftedTable(JsonOfText(R"([{"id":1,"name":"id","type":"long"},{"id":2,"name":"p","type":"long"}])"),
                     JsonOfText(R"([{"spec-id":0,"fields":[]},
{"spec-id":1,"fields":[{"name":"p","transform":"identity","source-id":2}]},
{"spec-id":2,"fields":[{"name":"p","transform":"void","source-id":2}]}])")) {}

  void AddFiles(int spec_id, int sequence_number, const std::vector<Json>& entries) {
    const int content = entries[0]["data_file"].value("content", 0) == 0 ? 0 : 1;
    AddManifest(spec_id == 0 ? no_fields : by_p, entries,
                {{"partition_spec_id", spec_id}, {"sequence_number", sequence_number}, {"content", content}});
  }

  // Returns "a: x y; b:" if the delete files x and y apply to the data file a, and none to b.
  std::string PlannedDeletes(const Filter& filter = {}) {
    std::vector<std::string> lines;
    for (const ScanTask& task : Must(Plan(filter))) {
      std::multiset<std::string> paths;
      for (const auto& deletes : task.deletes) paths.insert(" " + deletes->path);
      lines.push_back(fmt::format("{}:{}", task.file->path, fmt::join(paths, "")));
    }
    return fmt::to_string(fmt::join(lines, "; "));
  }

  Json no_fields = AvroRecordOf("p", {});
  Json by_p = AvroRecordOf("p", {{"p", "int"}});
};

TEST_F(PlanScanTest, EntriesInheritFromTheirList) {
  AddManifest(no_fields,
              {CraftedEntry("added"), CraftedEntry("gone", "{}", R"({"status":2})"),
               CraftedEntry("kept", R"({"first_row_id":5})", R"({"status":0,"snapshot_id":3,"sequence_number":2})"),
               CraftedEntry("compacted", "{}", R"({"sequence_number":4})")},
              {{"sequence_number", 7}, {"added_snapshot_id", 9}, {"first_row_id", 100}});
  has_sequence_numbers = false;
  AddManifest(no_fields, {CraftedEntry("imported"), CraftedEntry("old", "{}", R"({"status":0})")},
              {{"sequence_number", 6}, {"added_snapshot_id", 8}});
  std::vector<std::string> found;
  for (const ScanTask& task : Must(Plan())) {
    const ManifestEntry& file = *task.file;
    found.push_back(fmt::format("{} {} {} {} {}", file.path, file.snapshot_id, file.sequence_number,
                                file.file_sequence_number.value_or(-1), file.first_row_id.value_or(-1)));
  }
  EXPECT_THAT(found, testing::ElementsAre("added 9 7 7 100", "kept 3 2 -1 5", "compacted 9 4 7 110",
                                          "imported 8 6 6 -1", "old 8 0 0 -1"));
}

TEST_F(PlanScanTest, AManifestWithoutAListHasItsSpecInItsHeader) {
  const Json entry = CraftedEntry("a", R"({"partition":{"p":4}})");
  AddManifest(by_p, {entry}, {}, {{"partition-spec-id", "2"}});
  AddManifest(by_p, {entry}, {}, {{"partition-spec", R"([{"name":"p","transform":"identity","source-id":2}])"}});
  AddManifest(no_fields, {CraftedEntry("b")});
  tree["snapshots"][0].erase("manifest-list");
  tree["snapshots"][0]["manifests"] = {"/t/m0.avro", "/t/m1.avro", "/t/m2.avro"};
  const std::vector<ScanTask> tasks = Must(Plan());
  ASSERT_EQ(tasks.size(), 3U);
  EXPECT_EQ(tasks[0].file->spec_id, 2);
  EXPECT_EQ(tasks[1].file->spec_id, 1);
  EXPECT_TRUE(tasks[1].file->partition.at(0) == Literal(std::int64_t{4}));
  EXPECT_EQ(tasks[2].file->spec_id, 0);
}

TEST_F(PlanScanTest, PartitionsAreFoundByIdAndHaveTheLatestType) {
  tree["schemas"][0]["fields"] =
      JsonOfText(R"([{"id":1,"name":"f","type":"double"},{"id":2,"name":"u","type":"uuid"}])");
  tree["schemas"].push_back(JsonOfText(R"x({"schema-id":1,"fields":[{"id":3,"name":"d","type":"decimal(4,2)"}]})x"));
  tree["partition-specs"][0]["fields"] = JsonOfText(R"([{"name":"f","transform":"identity","source-id":1},
{"name":"u","transform":"identity","source-id":2},{"name":"d","transform":"truncate[10]","source-id":3},
{"name":"x","transform":"identity","source-id":4}])");
  Json stored = AvroRecordOf("p", {{"x", "string"}, {"d", "bytes"}, {"u", "string"}, {"f", "float"}});
  for (int i = 0; i < 4; ++i) stored["fields"][i]["field-id"] = 1003 - i;
  AddManifest(stored, {CraftedEntry("a", R"({"partition":{"x":"lost","d":"\u0001\u0004","f":1.5,
"u":"30313233-3435-3637-3839-616263646566"}})")});
  const std::vector<NullableLiteral> expected = {1.5, std::string("0123456789abcdef"), __int128{260},
                                                 std::string("lost")};
  EXPECT_TRUE(Must(Plan()).at(0).file->partition == expected);
}

TEST_F(PlanScanTest, APartitionThatDoesNotFitItsSpecIsAnError) {
  AddManifest(no_fields, {CraftedEntry("a")}, {{"partition_spec_id", 1}});
  EXPECT_THAT(Plan(), FailsWith(ErrorKind::kCorrupt, "/t/m0.avro: a: its partition lacks 'p'"));
  list[0]["partition_spec_id"] = 5;
  EXPECT_THAT(Plan(), FailsWith(ErrorKind::kCorrupt, "the partition spec 5, which the table lacks"));
  list.clear();
  AddManifest(AvroRecordOf("p", {{"p", "string"}}), {CraftedEntry("a", R"({"partition":{"p":"1"}})")},
              {{"partition_spec_id", 1}});
  EXPECT_THAT(Plan(), FailsWith(ErrorKind::kCorrupt, "'p' is not of the field's type"));
}

TEST_F(PlanScanTest, DeletesApplyBySequenceNumberPartitionAndPath) {
  AddFiles(1, 2,
           {CraftedEntry("a", R"({"partition":{"p":1}})"), CraftedEntry("b", R"({"partition":{"p":1}})"),
            CraftedEntry("null")});
  AddFiles(0, 3, {CraftedEntry("c")});
  const std::string position = R"({"content":1,"partition":{"p":1})";
  const auto between = [&](std::string_view lower, std::string_view upper) {
    return fmt::format(R"({},"lower_bounds":[{{"key":2147483546,"value":"{}"}}],
"upper_bounds":[{{"key":2147483546,"value":"{}"}}]}})",
                       position, lower, upper);
  };
  const std::string equality = R"({"content":2,"equality_ids":[1],"partition":{"p":1}})";
  const std::string global = R"({"content":2,"equality_ids":[1]})";
  AddFiles(1, 3,
           {CraftedEntry("later-keys", equality), CraftedEntry("null-keys", global),
            CraftedEntry("dropped", equality, R"({"status":2})")});
  AddFiles(1, 2,
           {CraftedEntry("same-keys", equality), CraftedEntry("range", between("a", "b")),
            CraftedEntry("only-a", between("a", "a")),
            CraftedEntry("only-b", position + R"(,"referenced_data_file":"b"})")});
  AddFiles(1, 1, {CraftedEntry("earlier", position + "}"), CraftedEntry("earlier-a", between("a", "a"))});
  AddFiles(0, 3, {CraftedEntry("global", global), CraftedEntry("plain", R"({"content":1})")});
  AddFiles(2, 4, {CraftedEntry("void", global)});
  EXPECT_EQ(PlannedDeletes(),
            "a: global later-keys only-a range void; b: global later-keys only-b range void; "
            "null: global null-keys void; c: plain void");
  EXPECT_EQ(PlannedDeletes({.op = Filter::Op::kIsNull, .column = {"p"}}), "null: global null-keys void; c: plain void");

  const Json vector = CraftedEntry("vector", position + R"(,"file_format":"PUFFIN","referenced_data_file":"a",
"content_offset":4,"content_size_in_bytes":40})");
  AddFiles(1, 5, {vector});
  EXPECT_THAT(PlannedDeletes(), testing::StartsWith("a: global later-keys vector void; b: global later-keys only-b"));
  const std::vector<ScanTask> tasks = Must(Plan());
  EXPECT_EQ(tasks[0].deletes[0]->content_offset, 4);
  EXPECT_EQ(tasks[0].deletes[0]->content_bytes, 40);
  EXPECT_THAT(tasks[0].deletes[1]->equality_ids, testing::ElementsAre(1));
  EXPECT_EQ(tasks[0].deletes[1]->metrics.capacity(), 0U);
  AddFiles(1, 6, {vector});
  EXPECT_THAT(Plan(), FailsWith(ErrorKind::kCorrupt, "a has two deletion vectors"));
}

TEST_F(PlanScanTest, ADeleteThatCannotBeAppliedIsAnError) {
  AddFiles(0, 1, {CraftedEntry("d", R"({"content":2})")});
  EXPECT_THAT(Plan(), FailsWith(ErrorKind::kCorrupt, "by which columns"));
  list[0]["content"] = 0;
  EXPECT_THAT(Plan(), FailsWith(ErrorKind::kCorrupt, "lists the delete file d"));
  list.clear();
  AddFiles(0, 1, {CraftedEntry("d", R"({"content":1,"file_format":"puffin"})")});
  EXPECT_THAT(Plan(), FailsWith(ErrorKind::kCorrupt, "to which data file"));
}

TEST_F(PlanScanTest, TasksShareTheirListsOfDeletes) {
  AddFiles(0, 1, {CraftedEntry("a")});
  AddFiles(0, 2, {CraftedEntry("b")});
  for (const int number : {3, 2}) AddFiles(0, number, {CraftedEntry("d", R"({"content":2,"equality_ids":[1]})")});
  const std::vector<ScanTask> tasks = Must(Plan());
  ASSERT_EQ(tasks[0].deletes.size(), 2U);
  ASSERT_EQ(tasks[1].deletes.size(), 1U);
  EXPECT_EQ(&tasks[0].deletes[1], &tasks[1].deletes[0]);
}

TEST_F(PlanScanTest, AManifestThatIsRuledOutIsNotRead) {
  const Json summary{{"contains_null", false},
                     {"lower_bound", std::string("\1\0\0\0", 4)},
                     {"upper_bound", std::string("\3\0\0\0", 4)}};
  AddFiles(1, 1, {CraftedEntry("a", R"({"partition":{"p":1}})")});
  list[0]["partitions"] = Json::array({summary});
  Must(store.Delete("/t/m0.avro"));
  const auto equal_to = [](std::int64_t p) { return Filter{.op = Filter::Op::kIn, .column = {"p"}, .values = {p}}; };
  EXPECT_EQ(PlannedDeletes(equal_to(4)), "");
  EXPECT_THAT(Plan(equal_to(3)), FailsWith(ErrorKind::kNotFound, "/t/m0.avro"));
}

TEST_F(PlanScanTest, AFileCutBetweenBlocksIsToldFromOneWithAStaleSize) {
  EXPECT_THAT(Plan(), FailsWith(ErrorKind::kCorrupt, "/t/list.avro: the file is cut short"));
  Json& listed = AddManifest(no_fields, {CraftedEntry("a")}, {{"added_data_files_count", 2}});
  EXPECT_EQ(PlannedDeletes(), "a:");
  listed["manifest_length"] = 100'000;
  EXPECT_THAT(Plan(), FailsWith(ErrorKind::kCorrupt, "/t/m0.avro: the file is cut short"));
  listed["added_data_files_count"] = 1;
  EXPECT_EQ(PlannedDeletes(), "a:");
  AddManifest(no_fields, {})["manifest_length"] = 100'000;
  EXPECT_THAT(Plan(), FailsWith(ErrorKind::kCorrupt, "/t/m1.avro: the file is cut short"));
}

TEST_F(PlanScanTest, TheWalkListsASharedManifestOnce) {
  for (const char* path : {"a", "b"}) AddFiles(0, 1, {CraftedEntry(path)});
  const std::int64_t size_bytes = list[1]["manifest_length"].get<std::int64_t>();
  Finish();
  Must(store.Put("/t/first.avro", Must(store.Get("/t/list.avro"))));
  AddFiles(0, 2, {CraftedEntry("c")});
  std::ranges::reverse(list);
  list[1]["manifest_length"] = 1;
  Finish();
  const std::vector<Snapshot> snapshots = {{.manifest_list = "/t/first.avro"}, {.manifest_list = "/t/list.avro"}};
  world.env.limits.memory_bytes = 1;  // Each file then makes a wave of its own.
  const std::vector<ListedManifest> manifests = Must(ListManifests(world.env, store, snapshots));
  EXPECT_EQ(manifests.at(1).least_recorded_bytes, 1);
  EXPECT_EQ(manifests.at(1).most_recorded_bytes, size_bytes);
  std::string paths;
  for (const ManifestEntry& entry : Must(ReadLiveEntries(world.env, store, manifests))) paths += entry.path;
  EXPECT_EQ(paths, "abc");
}

TEST_F(PlanScanTest, AMovedTableIsReadButNotWritten) {
  const auto moved = std::make_shared<MemoryStore>();
  Must(moved->Put("/new/data/a", "rows"));
  const auto view = jobs::StoreForMoved(moved, {"/new/metadata/v1.metadata.json", Finish()}, /*moved=*/true);
  EXPECT_EQ(Must(view->Get("/t/data/a")), "rows");
  EXPECT_EQ(Must(view->Stat("/t/data/a")).path, "/t/data/a");
  EXPECT_THAT(view->Delete("/t/data/a"), FailsWith(ErrorKind::kUnsupported, "only be read"));
  EXPECT_THAT(view->Put("/t/data/a", ""), FailsWith(ErrorKind::kUnsupported, "only be read"));
}

}  // namespace
}  // namespace lakehand::iceberg
