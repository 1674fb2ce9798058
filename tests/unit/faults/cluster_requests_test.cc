#include <cstdlib>
#include <set>
#include <string>
#include <vector>

#include "app/rounds.h"
#include "faults/pipeline.h"
#include "jobs/cdc/ingest.h"
#include "jobs/cdc/target/target.h"
#include "jobs/cluster/driver.h"
#include "jobs/cluster/worker.h"
#include "storage/path.h"

namespace lakehand::faults {
namespace {

constexpr int kKeysInClusterFile = 270;

// Long keys make a large shuffle of few rows.
std::string ClusterKey(int number) { return fmt::format("{:06}{}", number, std::string(194, 'k')); }

// Each file also changes the first keys of the next, so that some rows are superseded.
Status DeliverClusterFiles(Process& process, int files, int day) {
  for (int file = 0; file < files; ++file) {
    std::vector<std::string> changes;
    for (int i = 0; i < kKeysInClusterFile + 10; ++i) {
      const int key = ((file * kKeysInClusterFile) + i) % (files * kKeysInClusterFile);
      changes.push_back(fmt::format("U {} {}", ClusterKey(key), day));
    }
    LH_TRY(Deliver(process, fmt::format("{:02}-{:04}", day, file), changes));
  }
  return {};
}

Result<cdc::IngestResult> IngestIntoSmallFiles(Process& process, jobs::Executor& executor) {
  cdc::Pipeline pipeline = Orders(process).context().pipeline;
  pipeline.file_bytes = 128 << 10;
  const jobs::JobEnv job{process.env(), executor};
  return cdc::Ingest({job, *process.store(), pipeline}, {});
}

// Returns a table, and `files` waiting files that change all its rows.
Lake LakeForCluster(PipelineTarget target, int files) {
  Scenario scenario;
  scenario.prepare = [files](Process& process) -> Status {
    LH_TRY(DeliverClusterFiles(process, files, 9));
    LH_TRY(IngestIntoSmallFiles(process, jobs::ThreadExecutor()));
    return DeliverClusterFiles(process, files, 10);
  };
  return Prepare(OnTargets({target}, {scenario}).front());
}

struct ClusterRequests {
  int of_driver = 0;  // Deletes do not count here, since S3 takes a thousand in one request.
  int of_workers = 0;
  std::vector<std::string> left_to_driver;
  std::set<std::string> rounds;
  std::int64_t updated = 0;
};

ClusterRequests IngestOnCluster(Lake& lake) {
  ClusterRequests counted;
  Process driver(lake, [&](const Request& request) {
    const std::string& what = request.what;
    const bool deletes = what.starts_with("delete ");
    const bool writes_data = what.starts_with("put ") && what.ends_with(".parquet") && !what.contains("lakehand");
    if (!deletes) ++counted.of_driver;
    if (writes_data || (deletes && what.contains("/staging/"))) counted.left_to_driver.push_back(what);
    return LetThrough(request);
  });
  Process worker(lake, [&](const Request& request) {
    ++counted.of_workers;
    return LetThrough(request);
  });
  cluster::Scheduler scheduler{.slots = 2, .threads = 1, .memory_bytes = 512 << 10};
  scheduler.run = [&](const Env& /*env*/, std::string_view round, const std::string& encoded,
                      const std::vector<std::string>& batches) -> Result<std::vector<std::string>> {
    counted.rounds.emplace(round);
    const cluster::RoundRequest request = LH_TRY(cluster::ReadRequest(encoded));
    Env env = worker.env();
    env.limits.memory_bytes = request.memory_bytes;
    const auto open_store = [&](const cluster::FolderAccess& /*access*/) { return worker.store(); };
    std::vector<std::string> replies;
    for (const std::string& batch : batches) {
      const cluster::Reply reply = LH_TRY(cluster::Work(env, app::AllRounds(), request, batch, open_store));
      replies.push_back(cluster::Encode(Json(reply)));
    }
    return replies;
  };
  const auto no_settings = [](ObjectStore& /*store*/, const std::vector<std::string>& /*folders*/) {
    return Result<std::vector<cluster::FolderAccess>>(std::in_place);
  };
  const auto executor = cluster::MakeExecutor(scheduler, no_settings);
  counted.updated = Must(IngestIntoSmallFiles(driver, *executor)).updated;
  return counted;
}

void ExpectClusterToScale(PipelineTarget target) {
  constexpr int kFiles = 80;
  Lake small_lake = LakeForCluster(target, kFiles);
  const ClusterRequests small = IngestOnCluster(small_lake);
  std::vector<std::string> rows;
  for (int key = 0; key < kFiles * kKeysInClusterFile; ++key) rows.push_back(fmt::format("10:{}10", ClusterKey(key)));
  Process reader(small_lake);
  EXPECT_TRUE(Must(WatchTier(kBronze, {}).read(reader)) == fmt::to_string(fmt::join(rows, " ")));
  for (const char* round : {"cdc.combine", "cdc.gather", "cluster.move", "cluster.clear"})
    EXPECT_TRUE(small.rounds.contains(round)) << round;

  Lake large_lake = LakeForCluster(target, 4 * kFiles);
  const ClusterRequests large = IngestOnCluster(large_lake);
  EXPECT_EQ(large.updated, 4 * kFiles * kKeysInClusterFile);
  EXPECT_THAT(large.left_to_driver, testing::IsEmpty());
  EXPECT_LE(std::abs(large.of_driver - small.of_driver), 10);
  EXPECT_LT(large.of_workers, 8 * small.of_workers);  // The square would be 16 times.
}

TEST(OnACluster, RequestsToHudiDoNotOutgrowTheBatch) { ExpectClusterToScale(PipelineTarget::kHudi); }

TEST(OnACluster, RequestsToIcebergDoNotOutgrowTheBatch) { ExpectClusterToScale(PipelineTarget::kVectors); }

class StagingRecorder final : public jobs::Executor {
 public:
  Result<std::unique_ptr<jobs::WorkerPool>> StartWorkers(const Env& env, const jobs::JobStorage& storage) override {
    folders.push_back(LH_TRY(storage.claim_staging()));
    return jobs::ThreadExecutor().StartWorkers(env, storage);
  }

  std::vector<std::string> folders;
};

// A snapshot of several days has a pool for each, and an attempt at clearing may come late.
TEST(OnACluster, NoPoolCanClearTheStagingFolderOfTheNext) {
  for (const PipelineTarget target : {PipelineTarget::kHudi, PipelineTarget::kCopyOnWrite}) {
    Lake lake = LakeForCluster(target, 1);
    Process process(lake);
    StagingRecorder executor;
    const jobs::JobEnv job{process.env(), executor};
    const Orders orders(process);
    const cdc::Context context{job, *process.store(), orders.context().pipeline};
    const auto table = Must(cdc::OpenForWriting(context, cdc::Tier::kBronze));
    for (int pool = 0; pool < 2; ++pool) Must(table->StartWorkers());
    ASSERT_EQ(executor.folders.size(), 2U);
    EXPECT_NE(executor.folders[0], executor.folders[1]);
    EXPECT_EQ(ParentOf(executor.folders[0]), ParentOf(executor.folders[1]));
  }
}

}  // namespace
}  // namespace lakehand::faults
