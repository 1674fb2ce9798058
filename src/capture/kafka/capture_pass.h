#pragma once

#include <map>
#include <string>
#include <vector>

#include "capture/kafka/topic_decoder.h"
#include "capture/kafka/topics.h"

namespace lakehand::kafka {

// A Subscription is a stream's settings, with what it remembers from one capture to the next. No row depends on that.
struct Subscription {
  // A topic is not read again for a time, if its offsets are still those at which a message was bad.
  struct StuckTopic {
    Offsets next;
    Error error;
    Time until;
  };

  Settings settings;
  SchemaFinder find_schema;
  std::map<std::string, StuckTopic> stuck;
  std::map<std::string, Offsets> group_offsets;  // We last tried to store these in the group.
  bool has_warned_of_group = false;  // Only some captures store offsets, so a watch would warn again and again.

  // The result refers to this object.
  TopicSettings SettingsOf(const std::string& topic);
};

// Does the work of Stream::Capture.
Result<std::vector<std::string>> CaptureTopics(Subscription& subscription, Client& client, capture::Recorder& recorder,
                                               const capture::CaptureOptions& options);

}  // namespace lakehand::kafka
