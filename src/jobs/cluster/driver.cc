#include "jobs/cluster/driver.h"

#include <mutex>
#include <set>

#include "jobs/cluster/staging.h"
#include "jobs/cluster/staging_rounds.h"
#include "jobs/task_memory.h"

namespace lakehand::cluster {
namespace {

// Returns how many batches a round's tasks are divided into. Several batches for each slot even out their lengths, and
// a cap on their size keeps a retry short. Batches also have a least size, since each costs a process, and many waiting
// tasks run side by side within one.
std::size_t BatchCount(std::size_t tasks, jobs::Workload workload, const Scheduler& scheduler) {
  const bool computes = workload == jobs::Workload::kCompute;
  const std::size_t least = computes ? scheduler.threads : 16;
  const std::size_t most = computes ? 64 * scheduler.threads : 4096;
  const auto batches_of = [&](std::size_t size) { return (tasks + size - 1) / size; };
  return std::clamp<std::size_t>(4UZ * scheduler.slots, batches_of(most), batches_of(least));
}

class ClusterPool final : public jobs::WorkerPool {
 public:
  ClusterPool(const Env& env, const Scheduler& scheduler, std::mutex& scheduling, ObjectStore& target,
              RoundRequest request, StagingPlan staging)
      : env_(env),
        scheduler_(scheduler),
        scheduling_(scheduling),
        request_(std::move(request)),
        staging_(std::move(staging)),
        scratch_(MakeSharedScratch(env, target, staging_.folder)) {}

  // The job's cleaner deletes whatever stays in the staging folder, but only after a small job is that quick.
  ~ClusterPool() override {
    constexpr std::size_t kTasksWorthClearing = 256;
    if (staging_.folder.empty() || tasks_run_ < kTasksWorthClearing) return;
    std::vector<Json> tasks;
    for (const std::string& subfolder : StagingSubfolders(staging_.folder)) tasks.emplace_back(subfolder);
    const Result<Answers> cleared = Send(jobs::kRoundOf<ClearRound>, Json(staging_), tasks, "");
    if (!cleared) env_.events.Trace("the staging folder is left to the cleaner: " + cleared.error().message);
  }

  Result<std::vector<Json>> Run(const jobs::RoundKind& kind, const Json& plan,
                                const std::vector<Json>& tasks) override {
    tasks_run_ += tasks.size();
    Answers answers = LH_TRY(Send(kind, plan, tasks, staging_.folder));
    if (!answers.moves.empty()) {
      // Workers know nothing of the table's lease. If it is lost, this write fails, and no file is moved.
      LH_TRY(scratch_->Save(""));
      LH_TRY(Send(jobs::kRoundOf<MoveRound>, Json(staging_), answers.moves, ""));
    }
    return std::move(answers.outputs);
  }

  Scratch& scratch() override { return *scratch_; }

  [[nodiscard]] jobs::WorkerCapacity capacity() const override {
    Env worker = env_;
    worker.limits = {.threads = scheduler_.threads, .memory_bytes = scheduler_.memory_bytes};
    return {.cores = scheduler_.slots * scheduler_.threads, .task_bytes = jobs::TaskBytes(worker), .is_remote = true};
  }

 private:
  struct Answers {
    std::vector<Json> outputs;
    std::vector<Json> moves;  // These are the tasks that move the staged files of the attempts that count.
  };

  // Task i goes to batch i modulo the number of batches, so the longest tasks are handed out first. The tasks write in
  // place if `staging` is empty.
  Result<Answers> Send(const jobs::RoundKind& kind, const Json& plan, const std::vector<Json>& tasks,
                       const std::string& staging) {
    const std::size_t count = BatchCount(tasks.size(), kind.workload, scheduler_);
    std::vector<std::string> batches;
    for (std::size_t batch = 0; batch < count; ++batch) {
      Json own = Json::array();
      for (std::size_t i = batch; i < tasks.size(); i += count) own.push_back(tasks[i]);
      batches.push_back(Encode(own));
    }
    request_.round = kind.name;
    request_.plan = plan;
    request_.staging = staging;
    env_.events.BeginStep(fmt::format("{}: {} tasks on the cluster", kind.name, tasks.size()), 0, Unit::kItems);
    const auto replies = LH_TRY(Schedule(batches));

    Answers answers;
    answers.outputs.resize(tasks.size());
    for (std::size_t batch = 0; batch < count; ++batch) {
      Reply reply = LH_TRY(FromJson<Reply>(LH_TRY(Decode(replies.at(batch)))));
      for (std::size_t i = batch; i < tasks.size(); i += count)
        answers.outputs[i] = std::move(reply.outputs.at(i / count));
      if (!reply.files.empty()) answers.moves.emplace_back(reply.files);
      for (const std::string& warning : reply.warnings) {
        if (warned_.insert(warning).second) env_.events.Warn(warning);
      }
    }
    return answers;
  }

  Result<std::vector<std::string>> Schedule(const std::vector<std::string>& batches) {
    const std::scoped_lock lock(scheduling_);
    LH_TRY(env_.cancellation.Check());
    return scheduler_.run(env_, request_.round, Encode(request_), batches);
  }

  const Env& env_;
  const Scheduler& scheduler_;
  std::mutex& scheduling_;
  RoundRequest request_;
  StagingPlan staging_;
  std::unique_ptr<Scratch> scratch_;
  std::set<std::string> warned_;
  std::size_t tasks_run_ = 0;
};

class ClusterExecutor final : public jobs::Executor {
 public:
  ClusterExecutor(Scheduler scheduler, FindAccess find_access)
      : scheduler_(std::move(scheduler)), find_access_(std::move(find_access)) {}

  Result<std::unique_ptr<jobs::WorkerPool>> StartWorkers(const Env& env, const jobs::JobStorage& storage) override {
    RoundRequest request{.build = ThisBuild(), .threads = scheduler_.threads, .memory_bytes = scheduler_.memory_bytes};
    request.source = LH_TRY(find_access_(storage.source, storage.source_folders));
    request.target = LH_TRY(find_access_(storage.target, storage.target_folders));
    StagingPlan staging{.target_folders = storage.target_folders};
    if (storage.claim_staging) staging.folder = LH_TRY(storage.claim_staging());
    return std::make_unique<ClusterPool>(env, scheduler_, scheduling_, storage.target, std::move(request),
                                         std::move(staging));
  }

 private:
  Scheduler scheduler_;
  std::mutex scheduling_;  // The pools of several tables take turns at the scheduler, a round at a time.
  FindAccess find_access_;
};

}  // namespace

std::unique_ptr<jobs::Executor> MakeExecutor(Scheduler scheduler, FindAccess find_access) {
  return std::make_unique<ClusterExecutor>(std::move(scheduler), std::move(find_access));
}

}  // namespace lakehand::cluster
