#include "base/parallel.h"

#include <csignal>
#include <latch>
#include <set>
#include <thread>

#include "testing.h"

namespace lakehand {
namespace {

TEST(ParallelFor, CallsEachIndexOnceOnExactlyTheThreadsAllowed) {
  const World world;
  std::vector<int> calls(500);
  std::mutex mutex;
  std::set<std::thread::id> threads;
  std::latch all_started(3);
  Must(ParallelFor(world.env, calls.size(), 3, [&](std::size_t index) -> Status {
    if (index < 3) all_started.arrive_and_wait();
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
    ++calls[index];
    return {};
  }));
  EXPECT_THAT(calls, testing::Each(1));
  EXPECT_EQ(threads.size(), 3U);
}

TEST(ParallelFor, ReportsTheLowestFailureAndStartsNoMore) {
  const World world;
  std::atomic<int> calls = 0;
  std::latch all_started(4);
  const Status status = ParallelFor(world.env, 100, 4, [&](std::size_t index) -> Status {
    if (++calls <= 4) all_started.arrive_and_wait();
    return Fail(ErrorKind::kCorrupt, "file {}", index);
  });
  EXPECT_THAT(status, FailsWith(ErrorKind::kCorrupt, "file 0"));
  EXPECT_EQ(calls, 4);
}

TEST(ParallelFor, TurnsAnExceptionIntoAFailure) {
  const World world;
  EXPECT_THAT(ParallelFor(world.env, 4, 2, [](std::size_t) -> Status { throw std::runtime_error("thrown"); }),
              FailsWith(ErrorKind::kFailed, "thrown"));
}

TEST(ParallelFor, StopsWhenCancelled) {
  World world;
  int calls = 0;
  const Status status = ParallelFor(world.env, 10, 1, [&](std::size_t) -> Status {
    if (++calls == 2) world.cancellation.Request(SIGINT);
    return {};
  });
  EXPECT_TRUE(status.Is(ErrorKind::kInterrupted));
  EXPECT_EQ(calls, 2);
}

TEST(ParallelForSharingCores, LendsACoreOnlyWhileItsWorkerWaits) {
  constexpr int kWorkers = 6;
  World world;
  world.env.limits.threads = 2;
  std::atomic<int> running = 0;
  const auto compute = [&] {
    EXPECT_LE(++running, 2);
    std::this_thread::yield();
    --running;
  };
  std::latch all_waiting(kWorkers);
  Must(ParallelForSharingCores(world.env, kWorkers, kWorkers, [&](std::size_t) {
    compute();
    {
      const Waiting waiting;
      all_waiting.arrive_and_wait();
    }
    compute();
    return Status();
  }));
}

TEST(ParallelForSharingCores, LeavesSpareWorkersIdleIfNoneWaits) {
  World world;
  world.env.limits.threads = 1;
  std::vector<std::thread::id> threads(50);
  Must(ParallelForSharingCores(world.env, threads.size(), 4, [&](std::size_t i) {
    threads[i] = std::this_thread::get_id();
    return Status();
  }));
  EXPECT_THAT(threads, testing::Each(std::this_thread::get_id()));
}

TEST(ParallelInOrder, RunsTheStepsInOrderWithinItsMemory) {
  constexpr int kCalls = 200;
  constexpr int kWorkers = 6;
  World world;
  world.env.limits.threads = 3;
  std::vector<int> done;
  std::atomic<int> held = 0;
  Must(ParallelInOrder(world.env, kCalls, {.workers = kWorkers, .held_bytes = 4},
                       [&](std::size_t i, Turn& turn) -> Status {
                         for (int step = 0; step < static_cast<int>(i % 10); ++step) {
                           if (i % 3 == 0) {
                             const Waiting waiting;
                             std::this_thread::yield();
                           }
                           EXPECT_LE(++held, 4 + kWorkers + 1);
                           LH_TRY(turn.Add(1, [&, number = (static_cast<int>(i) * 10) + step] {
                             done.push_back(number);
                             --held;
                             return Status();
                           }));
                         }
                         return {};
                       }));
  EXPECT_EQ(done.size(), 900U);
  EXPECT_TRUE(std::ranges::is_sorted(done));
}

TEST(ParallelInOrder, FailsAsALoopOnOneThreadWould) {
  for (const bool first_step_fails : {false, true}) {
    const World world;
    std::latch second_has_run(1);
    std::vector<std::size_t> done;
    const Status status = ParallelInOrder(world.env, 50, {2, 100}, [&](std::size_t i, Turn& turn) -> Status {
      if (i == 0) second_has_run.wait();
      Status added = turn.Add(1, [&, i]() -> Status {
        done.push_back(i);
        if (first_step_fails) return Fail(ErrorKind::kFailed, "the step");
        return {};
      });
      if (i != 1) return added;
      second_has_run.count_down();
      throw std::runtime_error("the call");
    });
    EXPECT_THAT(status, FailsWith(ErrorKind::kFailed, first_step_fails ? "the step" : "the call"));
    EXPECT_EQ(done.size(), first_step_fails ? 1U : 2U);
  }
}

TEST(OnIdleCore, TakesAnotherThreadOnlyIfACoreIsIdle) {
  World world;
  for (const int threads : {1, 2}) {
    world.env.limits.threads = threads;
    std::thread::id worker;
    Must(ParallelForSharingCores(world.env, 1, 4, [&](std::size_t) {
      const auto work = [&] {
        worker = std::this_thread::get_id();
        return Status();
      };
      return OnIdleCore(work).get();
    }));
    EXPECT_EQ(worker != std::this_thread::get_id(), threads == 2);
  }
}

TEST(ThreadExecutor, ReturnsReceiptsInTheOrderOfTheTasks) {
  const World world;
  constexpr jobs::RoundKind kMultiply{
      "test.multiply", jobs::Workload::kRequests,
      [](const jobs::TaskContext&, const Json& plan) -> Result<jobs::TaskRunner> {
        return jobs::TaskRunner(
            [factor = plan.get<int>()](const Json& task) -> Result<Json> { return Json(factor * task.get<int>()); });
      }};
  const auto workers = Must(jobs::ThreadExecutor().StartWorkers(world.env, {*world.store, *world.store}));
  const std::vector<Json> receipts = Must(workers->Run(kMultiply, Json(10), {Json(3), Json(1), Json(2)}));
  EXPECT_EQ(DumpJson(Json(receipts)), "[30,10,20]");
}

}  // namespace
}  // namespace lakehand
