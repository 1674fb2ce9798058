#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "capture/kafka/registry.h"
#include "capture/stream.h"

namespace lakehand::kafka {

struct Message {
  std::int32_t partition = 0;
  std::int64_t offset = 0;
  std::int64_t time_us = 0;  // This is the message's timestamp, or else the time when it was read.
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;  // A tombstone has none.
};

struct TopicSettings {
  std::string topic;
  changes::Format format = changes::Format::kPlain;
  SchemaFinder find_schema;  // This is unset without a registry.
  capture::RulesFinder find_rules;
  capture::Selection dms_tables;  // The messages that DMS sends of any other table are left out.
};

struct Taken {
  std::size_t count = 0;      // The first `count` messages are recorded, set aside, or of no table.
  std::optional<Error> stop;  // The message after those is bad, and stops the topic. The error says where it lies.
};

// A TopicDecoder turns the messages of one topic into the rows of its tables. It makes no request to the broker.
class TopicDecoder {
 public:
  // `saved` is what Save returned for the checkpoint that the messages follow, or null at the topic's start. `env` must
  // outlive the decoder.
  static Result<std::unique_ptr<TopicDecoder>> Create(const Env& env, TopicSettings settings, const Json& saved);
  ~TopicDecoder();

  // Adds the messages' rows to `recorder`, and each new table to its next checkpoint. The messages of a partition are
  // in the order of their offsets. A failure is that of the recorder or the registry, and ends the decoder's use.
  Result<Taken> Take(std::span<const Message> messages, capture::Recorder& recorder);
  // Returns what the next decoder must know of the messages so far, such as their types and last positions.
  [[nodiscard]] Json Save() const;

 private:
  class Impl;
  explicit TopicDecoder(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

// Returns the tables, keys and format that a topic's first messages show. Without any, the topic's name gives the
// table. It uses neither the `format` nor the `find_rules` of `settings`.
std::vector<capture::ListedTable> DescribeTopic(const TopicSettings& settings, std::span<const Message> messages);

}  // namespace lakehand::kafka
