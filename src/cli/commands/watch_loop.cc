#include "cli/commands/watch_loop.h"

#include <algorithm>

namespace lakehand::cli {

Result<Duration> WatchInterval(const Arguments& arguments) {
  const Duration interval = LH_TRY(ParseDuration(arguments.Get("--watch")).In("--watch"));
  if (interval <= Duration::zero()) return Fail(ErrorKind::kUsage, "--watch needs an interval above zero, such as 30s");
  return interval;
}

Result<report::Report> RepeatPasses(app::Session& session, Duration interval,
                                    const std::function<report::Report(Time began)>& pass) {
  const Env& env = session.env();
  for (bool first = true;; first = false) {
    const Time began = env.clock.Now();
    report::Report report = pass(began);
    report.began = began;
    if (report.outcome == report::Outcome::kInterrupted || (first && report.outcome == report::Outcome::kUsage))
      return report;
    LH_TRY(session.Print(report));
    LH_TRY(env.Wait(std::clamp(interval - (env.clock.Now() - began), Duration::zero(), interval)));
  }
}

}  // namespace lakehand::cli
