#include <string>
#include <vector>

#include <arrow/api.h>

#include "jobs/cdc/change_batch.h"
#include "jobs/cdc/target/hudi/rounds/row_format.h"
#include "storage/forwarding_store.h"
#include "testing.h"

namespace lakehand::cdc {
namespace {

class ReadWaves : public testing::Test {
 protected:
  ReadWaves() {
    world.env.limits.spill_folder = world.folder;
    plan.format = HudiRowFormatSpec(false);
    plan.rules.key.fields = plan.rules.source.key = {"id"};
    plan.rules.source.event_time = changes::kSourceTime;
    plan.rules.source.order_by = {plan.rules.source.event_time};
  }

  void AddFile(std::string_view text) {
    const std::string path = world.Path(std::to_string(inputs.size()));
    Must(world.store->Put(path, text));
    inputs.push_back({.file = Must(world.store->Stat(path)), .run = static_cast<std::uint32_t>(inputs.size())});
  }

  void AddFileOfKilobytes(int rows) {
    std::string text = "id,v\n";
    for (int row = 0; row < rows; ++row) text += fmt::format("{},{}\n", row, std::string(1024, 'x'));
    AddFile(text);
  }

  Result<ChangeBatch> Read(std::int64_t memory_bytes) {
    world.env.limits.memory_bytes = memory_bytes;
    workers = LH_TRY(jobs::ThreadExecutor().StartWorkers(world.env, {*store, *store}));
    summaries.clear();
    return ReadBatch(world.env, *workers, plan, inputs, nullptr, summaries);
  }

  void ExpectHashesOfFiles() {
    ASSERT_EQ(summaries.size(), inputs.size());
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const ObjectInfo& file = inputs[i].file;
      EXPECT_EQ(summaries[i].content_hash, Must(HashContent(*world.store, file.path, file.size_bytes)));
    }
  }

  World world;
  std::shared_ptr<ObjectStore> store = world.store;
  ReadPlan plan;
  std::vector<MergeInput> inputs;
  std::unique_ptr<jobs::WorkerPool> workers;
  std::vector<InputSummary> summaries;
};

TEST_F(ReadWaves, GiveOneBatchWhereverTheyEnd) {
  using testing::ElementsAre;
  plan.skip_bad_files = true;
  AddFile("id,v\n1,a\n");
  AddFile("id,v\n2,b\n");
  AddFile("id,v\n3,7\n");  // By itself, it has a column of numbers.
  AddFile("id,v\n4,c\n,d\n");
  AddFile("id,v,w\n5,e,1\n");
  // A wave has a file for each 256 KB.
  for (const std::int64_t memory_bytes : {256 << 10, 512 << 10, 768 << 10, 1 << 30}) {
    SCOPED_TRACE(memory_bytes);
    const ChangeBatch batch = Must(Read(memory_bytes));
    EXPECT_THAT(batch.schema->field_names(), ElementsAre("id", "v", "_source_time", "w"));
    EXPECT_THAT(batch.run_of_split, ElementsAre(0U, 1U, 2U, 3U, 4U));
    EXPECT_EQ(batch.partitions_of_split.size(), 5U);
    std::vector<std::string> rows;
    for (const merge::RowSlice& slice : batch.slices) {
      const ArrayPtr values = Must(merge::LoadRows(workers->scratch(), slice))->GetColumnByName("v");
      ASSERT_EQ(values->type_id(), arrow::Type::STRING);
      rows.push_back(fmt::format("{}:{}", slice.split, static_cast<const arrow::StringArray&>(*values).GetView(0)));
    }
    EXPECT_THAT(rows, ElementsAre("0:a", "1:b", "2:7", "4:e"));
    ExpectHashesOfFiles();
    EXPECT_THAT(summaries.at(3).problem, testing::HasSubstr("row 2 has no value for the key"));
    const std::vector<changes::ColumnList>& lists = summaries.back().seen.column_lists;
    ASSERT_EQ(lists.size(), 2U);
    EXPECT_THAT(lists[0].names, ElementsAre("id", "v"));
    EXPECT_THAT(lists[1].names, ElementsAre("id", "v", "w"));
  }
}

TEST_F(ReadWaves, HashAFileInPartsWithoutASplitForThat) {
  AddFileOfKilobytes(5000);
  AddFile("id,v\n1,a\n");
  const ChangeBatch batch = Must(Read(8 << 20));
  EXPECT_THAT(batch.run_of_split, testing::ElementsAre(0U, 0U, 1U));
  EXPECT_EQ(batch.slices.back().split, 2U);
  EXPECT_EQ(summaries.at(0).changes, 5000);
  ExpectHashesOfFiles();
}

TEST_F(ReadWaves, StopInferringTypesOnceCancelled) {
  constexpr int kReadOfInference = 4;  // The magic number, the first block, and the first block again come before.
  world.env.limits.threads = 1;
  AddFileOfKilobytes(7000);
  int reads = 0;
  store = MakeRouter([&](const std::string& /*path*/) -> Result<ObjectStore*> {
    if (++reads == kReadOfInference) world.cancellation.Request(15);
    return world.store.get();
  });
  EXPECT_THAT(Read(8 << 20), FailsWith(ErrorKind::kInterrupted, "interrupted"));
  EXPECT_EQ(reads, kReadOfInference);
}

TEST_F(ReadWaves, MarkPartialUpsertsByTheirUnchangedColumns) {
  plan.rules.source.format = changes::Format::kDebezium;
  const std::string_view same = changes::kUnchangedValue;
  const std::vector<std::pair<std::string_view, std::string_view>> values{
      {"x", "y"}, {same, "y"}, {"x", same}, {same, "z"}};
  std::string text;
  for (int id = 1; const auto& [a, b] : values) {
    text += fmt::format(R"({{"op":"u","after":{{"id":{0},"a":"{1}","b":"{2}"}},)"
                        R"("source":{{"connector":"postgresql","ts_ms":1739318400000,"lsn":{0}}}}})",
                        id++, a, b);
    text += '\n';
  }
  AddFile(text);
  const ChangeBatch batch = Must(Read(1 << 30));
  const merge::Buckets buckets =
      Must(merge::Buckets::Read(workers->scratch(), batch.blocks, batch.bucket_bits, {0, 1U << batch.bucket_bits}));
  std::vector<int> marks(values.size(), -1);
  Must(buckets.ForEachKey([&](std::span<merge::KeyEntry> entries) {
    marks.at(entries.front().row.slot) = entries.front().marks;
    return Status();
  }));
  EXPECT_THAT(marks, testing::ElementsAre(0, 1, 2, 1));
}

}  // namespace
}  // namespace lakehand::cdc
