#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "capture/kafka/payloads.h"
#include "changes/envelope/markers.h"

namespace lakehand::kafka {

// A MessageGlance is what a message says without any of its table's settings.
struct MessageGlance {
  changes::FeedTable named;
  changes::Op op = changes::Op::kUnknown;
  std::string position;
  std::optional<std::int64_t> time_us;
  bool has_schema = false;
};

// Returns nullopt for a message of no table, such as a heartbeat. `value` must have a root, which is not changed.
Result<std::optional<MessageGlance>> GlanceAtMessage(const Payload& value, changes::Format format);

// Returns the table that messages name so, or else the one that is called like the topic's last part. It has no key.
capture::SourceTable TableOfMessages(const std::string& topic, const changes::FeedTable& named);

}  // namespace lakehand::kafka
