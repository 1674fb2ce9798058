#include "jobs/task_memory.h"

#include <algorithm>

namespace lakehand::jobs {
namespace {

std::int64_t AllTasksBytes(const Env& env) { return env.limits.memory_bytes / 4 * 3; }

}  // namespace

std::int64_t ScratchBytes(const Env& env) { return env.limits.memory_bytes / 8; }

int TasksInFlight(const Env& env) {
  constexpr std::int64_t kComfortableTaskBytes = 96 << 20;
  const std::int64_t threads = env.limits.threads;
  return static_cast<int>(std::clamp(AllTasksBytes(env) / kComfortableTaskBytes, threads, 4 * threads));
}

std::int64_t TaskBytes(const Env& env) { return AllTasksBytes(env) / TasksInFlight(env); }

}  // namespace lakehand::jobs
