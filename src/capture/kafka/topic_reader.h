#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "capture/kafka/topic_decoder.h"
#include "capture/kafka/topics.h"

namespace lakehand::kafka {

// A TopicRead is the reading of one topic's committed messages, up to offsets that are fixed at its start.
struct TopicRead {
  std::string topic;
  Offsets next;   // This follows the messages that `take` has taken, and steps over offsets that hold none for us.
  Offsets until;  // This has as many offsets as `next`.
  // This gets the messages in batches of some megabytes. They last until it returns.
  std::function<Result<Taken>(std::span<const Message>)> take;
  bool is_sample = false;     // The read ends after its first batch.
  std::optional<Error> stop;  // `take` or a broker has ended the read early.
};

// Reads the topics side by side. Calls `between_batches` now and then, when each `next` matches what has been taken.
// What ails one topic goes into its `stop`. After a failure, the client must not be used again.
Status ReadTopics(Client& client, std::span<TopicRead> reads, const std::function<Status()>& between_batches);

}  // namespace lakehand::kafka
