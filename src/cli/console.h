#pragma once

#include <string_view>
#include <thread>

#include "base/env.h"
#include "report/report.h"
#include "report/terminal/progress.h"

namespace lakehand::cli {

// The process's stdout and stderr.
class Console {
 public:
  // `cancellation` is requested, with SIGPIPE, once nobody reads stdout any more.
  Console(bool json, Verbosity verbosity, Cancellation& cancellation);

  [[nodiscard]] bool wants_json() const { return json_; }
  // For text on stdout.
  [[nodiscard]] Style style() const;
  ProgressEvents& events() { return events_; }

  Status Write(std::string_view bytes);
  // The result on stdout, as text or as one line of JSON, and its errors on stderr.
  Status Print(const Report& report);

 private:
  bool json_;
  bool quiet_;
  Style style_;
  Cancellation& cancellation_;
  ProgressEvents events_;
  std::jthread refresher_;
};

// The report of a command that failed as a whole.
Report FailureReport(const Error& error);

}  // namespace lakehand::cli
