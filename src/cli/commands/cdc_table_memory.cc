#include "cli/commands/cdc_table_memory.h"

#include <algorithm>

namespace lakehand::cli {

Status FailurePause::Run(const Env& env, Duration shortest, const std::function<Status()>& work) {
  constexpr Duration kLongest = std::chrono::minutes(5);
  if (env.clock.Now() < until_) return error_;
  Status done = work();
  if (done || IsRetryable(done.error())) {
    length_ = Duration::zero();
    return done;
  }
  error_ = done.error();
  length_ = std::min(std::max<Duration>(2 * length_, shortest), kLongest);
  until_ = env.clock.Now() + length_;
  return done;
}

}  // namespace lakehand::cli
