#pragma once

// A checkpoint's state says how far each topic has been captured (docs/formats/checkpoint.md).

#include <map>
#include <string>

#include "capture/checkpoint.h"
#include "capture/kafka/topics.h"

namespace lakehand::kafka {

struct TopicProgress {
  std::string name;
  std::string cluster_id;
  std::string id;
  Offsets next;
  // The topic was seen to end before `next`. This is kept, since new messages soon hide that.
  bool was_truncated = false;
  Json decoder;  // This is TopicDecoder::Save.
};
LH_JSON_STRUCT(TopicProgress, name, cluster_id, id, next, was_truncated, decoder)

using ProgressByTopic = std::map<std::string, TopicProgress>;

Result<ProgressByTopic> ReadProgress(const capture::Checkpoint& checkpoint);
void StoreProgress(const ProgressByTopic& progress, capture::Checkpoint& checkpoint);

// Returns whether `topic` is the one that was captured, but has lost messages from its end.
bool IsTruncated(const TopicProgress& progress, const Topic& topic);
// Returns the error for a topic that cannot be followed from `progress` without missing messages, or else nullopt. Its
// hint names `table`, as in shop/public.orders.
std::optional<Error> FindGap(const TopicProgress& progress, const Topic& topic, std::string_view table);
// Returns `progress` with the topic's ids and an offset for each of its partitions. If there is a gap, the result goes
// on from the oldest messages that may not have been captured.
TopicProgress Following(TopicProgress progress, const Topic& topic);

}  // namespace lakehand::kafka
