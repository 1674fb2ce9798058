#pragma once

#include <optional>
#include <span>
#include <string>

#include "base/env.h"
#include "monitor/alert.h"

// Where alerts and metrics go. Each call gives up within about half a minute.
namespace lakehand {

struct SnsTopic {
  std::string arn;
  std::string region;

  static std::optional<SnsTopic> Parse(std::string arn);
};

Status SendToSns(const Env& env, const SnsTopic& topic, const Alert& alert);

// The address is the secret, and no error shows it.
Status SendToSlack(const Env& env, const std::string& webhook, const Alert& alert);

struct RunFigures {
  std::string command;
  Duration duration{};
  std::int64_t failures = 0;
};

Status SendToCloudWatch(const Env& env, const std::string& space, const RunFigures& run,
                        std::span<const Metric> metrics);

}  // namespace lakehand
