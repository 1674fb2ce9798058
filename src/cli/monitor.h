#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "config/setting.h"
#include "monitor/channels.h"

namespace lakehand::cli {

// `alerts:` and `metrics:`.
struct Monitoring {
  std::optional<SnsTopic> sns_topic;
  std::string slack_webhook;
  std::string cloudwatch_namespace;
  std::vector<std::string> measured_tables;  // globs

  static Result<Monitoring> Read(const Setting& config);
};

// Tells of one run of a job, or of each of its passes. What cannot be sent is a warning, and changes nothing else.
class Monitor {
 public:
  // Jobs and checks are monitored. Commands that only show something are not, and neither are dry runs.
  static bool Covers(const Command& command, const Arguments& arguments);

  Monitor(const Env& env, Monitoring settings, const Command& command, const Arguments& arguments);

  void Tell(const Report& report);

 private:
  void Note(std::string_view what, const Status& sent) const;

  const Env& env_;
  Monitoring settings_;
  std::string command_;
  std::string run_;  // with its tables or pipelines
  Time began_;
  Outcome last_outcome_ = Outcome::kOk;  // so that passes that fail alike make one alert
};

}  // namespace lakehand::cli
