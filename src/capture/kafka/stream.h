#pragma once

#include <map>
#include <memory>
#include <string>

#include "capture/stream.h"

namespace lakehand::kafka {

struct Settings {
  std::string pipeline;  // Hints name the pipeline, and so does the group unless the properties give one.
  std::string brokers;
  std::map<std::string, std::string> properties;  // These have librdkafka's own names.
  capture::Selection topics;
  changes::Format format = changes::Format::kPlain;
  std::string registry;             // This is the schema registry's URL, with any user and password. It may be empty.
  capture::RulesFinder find_rules;  // ListTables works without it.
};

// Makes no request. Fails with kUsage for a property that librdkafka does not know, or that a capture must set itself.
// `env` must outlive the stream, whose kind is "kafka".
Result<std::unique_ptr<capture::Stream>> OpenStream(const Env& env, Settings settings);

}  // namespace lakehand::kafka
