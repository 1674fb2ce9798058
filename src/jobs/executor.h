#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/env.h"
#include "base/json.h"
#include "base/parallel.h"
#include "storage/object_store.h"
#include "storage/scratch.h"

// A writing job is rounds of tasks, one commit, then follow-ups. A round's plan pins its inputs; each task is
// self-contained, writes only new files, and returns an output that feeds the next round. Plans, tasks and
// outputs travel as JSON whose shape is private to the job, so that another machine can run them.

namespace lakehand::jobs {

// A TaskContext is all that a task may touch. What its members refer to outlives the round.
struct TaskContext {
  const Env& env;
  ObjectStore& source;  // `source` reads the job's input.
  ObjectStore& target;  // `target` reads and writes the table that the job changes.
  Scratch& scratch;
};

// A Workload says what limits a round, and so how many of its tasks run at once.
enum class Workload : std::uint8_t {
  kCompute,   // Limits::threads tasks run at once, each with its share of the memory.
  kRequests,  // Limits::requests tasks run at once, each with little memory.
};

// A TaskRunner runs one task and returns its output. It is called from many threads at once.
using TaskRunner = std::function<Result<Json>(const Json& task)>;

// A RoundKind is the code of one round, in a form that any executor can run. kRoundOf makes one.
struct RoundKind {
  std::string_view name;  // The name is unique in the program, such as "copy.data".
  Workload workload;
  // `prepare` is called once in each process that takes part. The runner may keep a reference to `context`, but not to
  // `plan`.
  Result<TaskRunner> (*prepare)(const TaskContext& context, const Json& plan);
};

// A WorkerCapacity is what a job's planning needs to know of its workers.
struct WorkerCapacity {
  int cores = 1;
  std::int64_t task_bytes = 0;  // One computing task may use this much memory.
  bool is_remote = false;       // If the workers are remote, each read of scratch is a request.
};

// A WorkerPool runs the rounds of one job, one round at a time. Its scratch lasts as long as it does.
class WorkerPool {
 public:
  virtual ~WorkerPool() = default;
  // Returns one output for each task, in their order, or the first failure. After a failure, other tasks may have
  // written files, which nothing names.
  virtual Result<std::vector<Json>> Run(const RoundKind& kind, const Json& plan, const std::vector<Json>& tasks) = 0;
  virtual Scratch& scratch() = 0;
  [[nodiscard]] virtual WorkerCapacity capacity() const = 0;
};

// A JobStorage says where a job's tasks read and write.
struct JobStorage {
  ObjectStore& source;
  ObjectStore& target;
  // Workers on other machines cannot share `source` and `target`, so they are sent each store's settings for these
  // folders. A path gets the settings of the deepest folder that holds it, or else those of the list's first.
  std::vector<std::string> source_folders;
  std::vector<std::string> target_folders;
  // `claim_staging` returns a folder in `target` for remote workers' scratch and files, which the job deletes later.
  // Each pool must get a new one, since its workers may still be emptying it when the next pool is at work. A task may
  // run twice, or late, so only the files of the attempt that counts are copied to their paths. If `claim_staging` is
  // unset, remote workers have no scratch and write in place, where no reader may see a file before the commit. Each
  // attempt must then write either the same bytes to the same names, or names of its own, which it returns. The files
  // of an attempt that does not count are then orphans.
  std::function<Result<std::string>()> claim_staging;
};

// An Executor decides where tasks run: on this process's threads, or on a cluster.
class Executor {
 public:
  virtual ~Executor() = default;
  // Starts the workers that run one job's tasks. The caller owns the pool; the executor, `env` and both stores must
  // outlive it. A remote executor calls `claim_staging` once, which may take the table's lease, and fail with
  // kConflict. Several threads may each start a pool, and use it, at once.
  virtual Result<std::unique_ptr<WorkerPool>> StartWorkers(const Env& env, const JobStorage& storage) = 0;
};

// Returns the executor that runs tasks on this process's threads. A quarter of the memory limit holds scratch, and
// what does not fit there spills to disk.
Executor& ThreadExecutor();

// Runs `tasks` on this process's threads. Returns one output for each task, in their order, or the first failure.
Result<std::vector<Json>> RunOnThreads(const TaskContext& context, const RoundKind& kind, const Json& plan,
                                       const std::vector<Json>& tasks);

// kRoundOf makes a RoundKind of a class. The class has the member types Plan, Task and Output (each with
// LH_JSON_STRUCT), the constants kName and kWorkload, and
//   static Result<std::shared_ptr<Round>> Prepare(const TaskContext&, Plan);
//   Result<Output> Run(const Task&) const;  // It must be thread-safe.
template <typename Round>
constexpr RoundKind kRoundOf{Round::kName, Round::kWorkload,
                             [](const TaskContext& context, const Json& json) -> Result<TaskRunner> {
                               auto plan = LH_TRY(FromJson<typename Round::Plan>(json));
                               auto round = LH_TRY(Round::Prepare(context, std::move(plan)));
                               return TaskRunner([round](const Json& task_json) -> Result<Json> {
                                 const auto task = LH_TRY(FromJson<typename Round::Task>(task_json));
                                 return Json(LH_TRY(round->Run(task)));
                               });
                             }};

// Runs one round of the class `Round`. Returns one output for each task, in their order, or the first failure.
template <typename Round>
Result<std::vector<typename Round::Output>> RunRound(WorkerPool& workers, const typename Round::Plan& plan,
                                                     const std::vector<typename Round::Task>& tasks) {
  std::vector<typename Round::Output> outputs;
  if (tasks.empty()) return outputs;
  std::vector<Json> sent;
  sent.reserve(tasks.size());
  for (const auto& task : tasks) sent.emplace_back(task);
  std::vector<Json> answers = LH_TRY(workers.Run(kRoundOf<Round>, Json(plan), sent));
  // JSON takes several times the memory of what it stands for, so each piece is freed once it has served.
  sent.clear();
  outputs.reserve(answers.size());
  for (Json& answer : answers) {
    outputs.push_back(LH_TRY(FromJson<typename Round::Output>(answer)));
    answer = nullptr;
  }
  return outputs;
}

// Calls `run` on consecutive parts of `items`, called waves, and stops at the first failure. `run` makes a task of each
// item, so only one wave's tasks and outputs are in memory at a time. A wave lasts until its slowest task ends, so a
// cluster gets longer waves.
template <typename Item, typename Run>
Status InWavesOfTasks(const Env& env, const WorkerPool& workers, std::span<Item> items, Run run) {
  const std::int64_t task_bytes = workers.capacity().is_remote ? 2 << 10 : 32 << 10;
  return InWaves(env, items, [&](const Item& /*item*/) { return task_bytes; }, run);
}

}  // namespace lakehand::jobs
