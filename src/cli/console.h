#pragma once

#include <atomic>
#include <string_view>
#include <thread>

#include "base/env.h"
#include "cli/run_events.h"
#include "report/report.h"
#include "report/terminal/progress.h"

namespace lakehand::cli {

// A Console writes to the process's stdout and stderr.
class Console {
 public:
  // The console requests `cancellation`, with SIGPIPE, once nobody reads stdout any more. `cancellation` must outlive
  // the console.
  Console(bool json, report::Verbosity verbosity, Cancellation& cancellation);

  [[nodiscard]] bool wants_json() const { return json_; }
  // Returns the style for text on stdout.
  [[nodiscard]] report::Style style() const;
  RunEvents& events() { return events_; }
  report::ProgressEvents& progress() { return progress_; }

  // Starts the thread that shows the progress of a long step.
  void StartRefreshing();
  // Makes the output fit for a command that runs until it is stopped: each line begins with the time, no error is
  // printed again by a later pass, and being stopped is no error.
  void BeginWatch() { watching_ = true; }

  // Writes `bytes` to stdout and flushes it.
  Status Write(std::string_view bytes);
  // Prints the result on stdout, as text or as one line of JSON, and its errors on stderr.
  Status Print(const report::Report& report);

 private:
  void WriteToStderr(std::string_view text) const;
  [[nodiscard]] bool ShouldShow(const Error& error, const report::Report& report) const;

  bool json_;
  report::Verbosity verbosity_;
  std::atomic<bool> watching_ = false;
  report::Style style_;
  Cancellation& cancellation_;
  report::ProgressEvents progress_;
  RunEvents events_;
  std::jthread refresher_;
};

// Returns the report of a command that failed as a whole.
report::Report FailureReport(const Error& error);

}  // namespace lakehand::cli
