#include "capture/kafka/progress.h"

#include <algorithm>
#include <vector>

#include "base/text.h"

namespace lakehand::kafka {
namespace {

// A broker that is upgraded begins to give ids.
bool KnownIdsDiffer(const std::string& a, const std::string& b) { return !a.empty() && !b.empty() && a != b; }

bool IsAnotherTopic(const TopicProgress& progress, const Topic& topic) {
  return KnownIdsDiffer(progress.cluster_id, topic.cluster_id) || KnownIdsDiffer(progress.id, topic.id);
}

// Returns the rest of a sentence about the topic, or an empty string.
std::string DescribeGap(const TopicProgress& progress, const Topic& topic) {
  if (KnownIdsDiffer(progress.cluster_id, topic.cluster_id))
    return fmt::format("was captured from the cluster {}, and this one is {}", progress.cluster_id, topic.cluster_id);
  if (IsAnotherTopic(progress, topic)) return "was deleted and made again, so its offsets mean other messages now";
  if (progress.was_truncated || IsTruncated(progress, topic))
    return "has lost messages that were captured, so its offsets may mean other messages now";
  for (std::size_t i = 0; i < topic.first.size(); ++i) {
    const std::int64_t next = i < progress.next.size() ? progress.next[i] : 0;
    if (topic.first[i] > next)
      return fmt::format("has removed messages before they were captured, from offset {} of partition {} on", next, i);
  }
  return "";
}

}  // namespace

Result<ProgressByTopic> ReadProgress(const capture::Checkpoint& checkpoint) {
  ProgressByTopic progress;
  for (const Json& item : FindItems(checkpoint.state, "topics")) {
    const TopicProgress topic = LH_TRY(FromJson<TopicProgress>(item).In("the checkpoint's topics"));
    progress[topic.name] = topic;
  }
  return progress;
}

void StoreProgress(const ProgressByTopic& progress, capture::Checkpoint& checkpoint) {
  Json topics = Json::array();
  for (const auto& entry : progress) topics.emplace_back(entry.second);
  checkpoint.state = Json::object();
  checkpoint.state["topics"] = std::move(topics);
}

bool IsTruncated(const TopicProgress& progress, const Topic& topic) {
  if (IsAnotherTopic(progress, topic)) return false;
  // With the same id, a topic cannot have fewer partitions: the broker that we asked has yet to hear of the new ones.
  if (topic.id.empty() && topic.end.size() < progress.next.size()) return true;
  for (std::size_t i = 0; i < std::min(topic.end.size(), progress.next.size()); ++i) {
    if (topic.end[i] < progress.next[i]) return true;
  }
  return false;
}

std::optional<Error> FindGap(const TopicProgress& progress, const Topic& topic, std::string_view table) {
  const std::string gap = DescribeGap(progress, topic);
  if (gap.empty()) return std::nullopt;
  const bool has_moved = KnownIdsDiffer(progress.cluster_id, topic.cluster_id);
  return Fail(ErrorKind::kFailed, "the topic {} {}", topic.name, gap)
      .WithHint(fmt::format(
          "{} `lakehand cdc ingest {} --skip-gap`, which keeps the table's rows and goes on from the oldest message. "
          "Then have the producer send every row again, as with a new snapshot in Debezium.",
          has_moved ? "Check source.kafka. If the move is meant, run" : "Run", ShellWord(table)))
      .Permanent();
}

TopicProgress Following(TopicProgress progress, const Topic& topic) {
  if (IsAnotherTopic(progress, topic) || progress.was_truncated || IsTruncated(progress, topic)) {
    progress.id.clear();
    progress.next.clear();
    progress.was_truncated = false;
  }
  progress.name = topic.name;
  if (!topic.cluster_id.empty()) progress.cluster_id = topic.cluster_id;
  if (!topic.id.empty()) progress.id = topic.id;
  progress.next.resize(std::max(progress.next.size(), topic.first.size()));
  for (std::size_t i = 0; i < topic.first.size(); ++i) progress.next[i] = std::max(progress.next[i], topic.first[i]);
  return progress;
}

}  // namespace lakehand::kafka
