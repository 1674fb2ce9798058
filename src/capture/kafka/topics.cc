#include "capture/kafka/topics.h"

#include <algorithm>
#include <span>

namespace lakehand::kafka {
namespace {

// A partition or a group that is new or moving has no leader for a moment. Calls `attempt` until it returns true, or
// that moment has passed.
Status UntilLeadersSettle(const Env& env, const std::function<Result<bool>()>& attempt) {
  const Time deadline = env.clock.Now() + std::chrono::seconds(2);
  while (true) {
    const bool has_settled = LH_TRY(attempt());
    if (has_settled || env.clock.Now() >= deadline) return {};
    LH_TRY(env.Wait(std::chrono::milliseconds(200)));
  }
}

void AddPartitions(rd_kafka_topic_partition_list_t& list, const std::string& topic, const Offsets& offsets) {
  for (std::size_t i = 0; i < offsets.size(); ++i)
    rd_kafka_topic_partition_list_add(&list, topic.c_str(), static_cast<std::int32_t>(i))->offset = offsets[i];
}

Topic* FindSurveyed(std::vector<Topic>& topics, const std::string& name) {
  const auto found = std::ranges::lower_bound(topics, name, {}, &Topic::name);
  return found != topics.end() && found->name == name ? &*found : nullptr;
}

std::string TopicIdText(const rd_kafka_Uuid_t* id) {
  if (id == nullptr) return "";
  const auto high = static_cast<std::uint64_t>(rd_kafka_Uuid_most_significant_bits(id));
  const auto low = static_cast<std::uint64_t>(rd_kafka_Uuid_least_significant_bits(id));
  return high == 0 && low == 0 ? "" : fmt::format("{:016x}{:016x}", high, low);
}

void ReadTopicDescription(Client& client, const rd_kafka_TopicDescription_t* description, Topic& topic) {
  if (const rd_kafka_error_t* error = rd_kafka_TopicDescription_error(description)) {
    topic.error = client.TopicError(topic.name, rd_kafka_error_code(error), rd_kafka_error_string(error));
    return;
  }
  topic.id = TopicIdText(rd_kafka_TopicDescription_topic_id(description));
  std::size_t count = 0;
  const rd_kafka_TopicPartitionInfo_t** partitions = rd_kafka_TopicDescription_partitions(description, &count);
  topic.first.assign(count, RD_KAFKA_OFFSET_INVALID);
  topic.end = topic.first;
  // ListOffsets would wait for the leader, and then fail for every topic.
  for (const rd_kafka_TopicPartitionInfo_t* partition : std::span(partitions, count)) {
    if (rd_kafka_TopicPartitionInfo_leader(partition) != nullptr) continue;
    const std::string reason =
        fmt::format("partition {} has no leader", rd_kafka_TopicPartitionInfo_partition(partition));
    topic.error = client.TopicError(topic.name, RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE, reason);
  }
}

Status AskForDescriptions(Client& client, std::vector<Topic>& topics) {
  std::vector<const char*> names;
  for (const Topic& topic : topics) names.push_back(topic.name.c_str());
  const Handle<rd_kafka_TopicCollection_t, rd_kafka_TopicCollection_destroy> asked(
      rd_kafka_TopicCollection_of_topic_names(names.data(), names.size()));
  const auto send = [&](rd_kafka_t* handle, rd_kafka_AdminOptions_t* options, rd_kafka_queue_t* replies) {
    rd_kafka_DescribeTopics(handle, asked.get(), options, replies);
  };
  const EventHandle reply = LH_TRY(client.Ask(RD_KAFKA_ADMIN_OP_DESCRIBETOPICS, send));
  std::size_t count = 0;
  const rd_kafka_TopicDescription_t** descriptions =
      rd_kafka_DescribeTopics_result_topics(rd_kafka_event_DescribeTopics_result(reply.get()), &count);
  for (const rd_kafka_TopicDescription_t* description : std::span(descriptions, count)) {
    if (Topic* topic = FindSurveyed(topics, rd_kafka_TopicDescription_name(description)))
      ReadTopicDescription(client, description, *topic);
  }
  for (Topic& topic : topics) {
    if (!topic.error && topic.first.empty())
      topic.error = client.TopicError(topic.name, RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION, "it has no partitions");
  }
  return {};
}

// Fills in the `offsets` of each topic that has no error.
Status AskForOffsets(Client& client, std::vector<Topic>& topics, rd_kafka_OffsetSpec_t which,
                     Offsets Topic::* offsets) {
  const PartitionsHandle asked = NoPartitions();
  for (const Topic& topic : topics) {
    if (!topic.error) AddPartitions(*asked, topic.name, Offsets(topic.first.size(), which));
  }
  if (asked->cnt == 0) return {};
  const auto send = [&](rd_kafka_t* handle, rd_kafka_AdminOptions_t* options, rd_kafka_queue_t* replies) {
    const FailureHandle failure(
        rd_kafka_AdminOptions_set_isolation_level(options, RD_KAFKA_ISOLATION_LEVEL_READ_COMMITTED));
    LH_CHECK(failure == nullptr);
    rd_kafka_ListOffsets(handle, asked.get(), options, replies);
  };
  const EventHandle reply = LH_TRY(client.Ask(RD_KAFKA_ADMIN_OP_LISTOFFSETS, send));
  std::size_t count = 0;
  const rd_kafka_ListOffsetsResultInfo_t** answers =
      rd_kafka_ListOffsets_result_infos(rd_kafka_event_ListOffsets_result(reply.get()), &count);
  for (const rd_kafka_ListOffsetsResultInfo_t* answer : std::span(answers, count)) {
    const rd_kafka_topic_partition_t& place = *rd_kafka_ListOffsetsResultInfo_topic_partition(answer);
    Topic* topic = FindSurveyed(topics, place.topic);
    const auto partition = static_cast<std::size_t>(place.partition);
    if (topic == nullptr || partition >= topic->first.size()) continue;
    if (place.err == RD_KAFKA_RESP_ERR_NO_ERROR) {
      (topic->*offsets)[partition] = place.offset;
    } else {
      topic->error = client.TopicError(topic->name, place.err, rd_kafka_err2str(place.err));
    }
  }
  for (Topic& topic : topics) {
    if (!topic.error && std::ranges::min(topic.*offsets) < 0)
      topic.error = client.TopicError(topic.name, RD_KAFKA_RESP_ERR__TIMED_OUT, "a leader has given no offsets");
  }
  return {};
}

Result<std::vector<Topic>> SurveyTopicsOnce(Client& client, const capture::Selection& selection) {
  // This comes first, since it notices a refused login or a cancellation while it waits for a connection.
  const std::string cluster_id = LH_TRY(client.ClusterId());
  std::vector<std::string> names = LH_TRY(client.TopicNames());
  std::ranges::sort(names);
  std::vector<Topic> topics;
  for (const std::string& name : names) {
    if (!name.starts_with("__") && selection.Has(name)) topics.push_back({.name = name, .cluster_id = cluster_id});
  }
  if (topics.empty()) return topics;
  LH_TRY(AskForDescriptions(client, topics));
  // In this order, no partition starts after its end.
  LH_TRY(AskForOffsets(client, topics, RD_KAFKA_OFFSET_SPEC_EARLIEST, &Topic::first));
  LH_TRY(AskForOffsets(client, topics, RD_KAFKA_OFFSET_SPEC_LATEST, &Topic::end));
  return topics;
}

// rd_kafka_commit is of no use here: until the group's coordinator answers it, librdkafka starts to fetch nothing.
Status CommitGroupOffsetsOnce(Client& client, const std::string& group,
                              const rd_kafka_topic_partition_list_t& partitions) {
  const Handle<rd_kafka_AlterConsumerGroupOffsets_t, rd_kafka_AlterConsumerGroupOffsets_destroy> change(
      rd_kafka_AlterConsumerGroupOffsets_new(group.c_str(), &partitions));
  const auto send = [&](rd_kafka_t* handle, rd_kafka_AdminOptions_t* options, rd_kafka_queue_t* replies) {
    rd_kafka_AlterConsumerGroupOffsets_t* only = change.get();
    rd_kafka_AlterConsumerGroupOffsets(handle, &only, 1, options, replies);
  };
  const EventHandle reply = LH_TRY(client.Ask(RD_KAFKA_ADMIN_OP_ALTERCONSUMERGROUPOFFSETS, send));
  std::size_t count = 0;
  const rd_kafka_group_result_t** results = rd_kafka_AlterConsumerGroupOffsets_result_groups(
      rd_kafka_event_AlterConsumerGroupOffsets_result(reply.get()), &count);
  for (const rd_kafka_group_result_t* result : std::span(results, count)) {
    if (const rd_kafka_error_t* error = rd_kafka_group_result_error(result))
      return client.RequestError(rd_kafka_error_code(error), rd_kafka_error_string(error));
    const rd_kafka_topic_partition_list_t* stored = rd_kafka_group_result_partitions(result);
    for (int i = 0; stored != nullptr && i < stored->cnt; ++i) {
      const rd_kafka_resp_err_t code = stored->elems[i].err;
      if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return client.RequestError(code, rd_kafka_err2str(code));
    }
  }
  return {};
}

}  // namespace

Result<std::vector<Topic>> SurveyTopics(Client& client, const capture::Selection& selection) {
  std::vector<Topic> topics;
  const auto may_pass = [](const Topic& topic) { return topic.error && topic.error->kind == ErrorKind::kTransient; };
  const auto attempt = [&]() -> Result<bool> {
    topics = LH_TRY(SurveyTopicsOnce(client, selection));
    return std::ranges::none_of(topics, may_pass);
  };
  LH_TRY(UntilLeadersSettle(client.env(), attempt));
  return topics;
}

Status CommitGroupOffsets(Client& client, const std::string& group, const std::map<std::string, Offsets>& topics) {
  const PartitionsHandle partitions = NoPartitions();
  for (const auto& [name, offsets] : topics) AddPartitions(*partitions, name, offsets);
  Status outcome;
  const auto attempt = [&]() -> Result<bool> {
    outcome = CommitGroupOffsetsOnce(client, group, *partitions);
    return !outcome.Is(ErrorKind::kTransient);
  };
  LH_TRY(UntilLeadersSettle(client.env(), attempt));
  return outcome;
}

}  // namespace lakehand::kafka
