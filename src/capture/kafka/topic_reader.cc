#include "capture/kafka/topic_reader.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace lakehand::kafka {
namespace {

constexpr std::int64_t kMostHeldMessageBytes = 8 << 20;
constexpr std::int64_t kHeldMessageOverheadBytes = 400;  // librdkafka keeps about this much beside each message.
// Aborted messages arrive unseen, so a long silence need not be a fault.
constexpr int kMostSilentTimeouts = 6;

std::optional<std::string_view> PartOfMessage(const void* bytes, std::size_t size) {
  if (bytes == nullptr) return std::nullopt;
  return std::string_view(static_cast<const char*>(bytes), size);
}

Message ViewOfMessage(const rd_kafka_message_t& message, Time now) {
  const std::int64_t time_ms = rd_kafka_message_timestamp(&message, nullptr);
  const bool has_time = time_ms >= 0 && time_ms < kYear10000Ms;
  return {.partition = message.partition,
          .offset = message.offset,
          .time_us = has_time ? time_ms * 1000 : now.time_since_epoch().count(),
          .key = PartOfMessage(message.key, message.key_len),
          .value = PartOfMessage(message.payload, message.len)};
}

class TopicsReader {
 public:
  TopicsReader(Client& client, std::span<TopicRead> reads) : client_(client), clock_(client.env().clock) {
    for (TopicRead& read : reads) {
      OpenTopic& topic = topics_[read.topic];
      topic.read = &read;
      topic.partitions.assign(read.next.size(), PartitionState::kClosed);
    }
  }

  Status Run(const std::function<Status()>& between_batches) {
    LH_TRY(Assign());
    const std::int64_t most_held_bytes = std::min(kMostHeldMessageBytes, client_.env().limits.memory_bytes / 32);
    while (open_partitions_ > 0) {
      LH_TRY(Receive());
      if (held_bytes_ >= most_held_bytes || open_partitions_ == 0) {
        for (auto& entry : topics_) LH_TRY(PassOn(entry.second));
        held_bytes_ = 0;
        if (open_partitions_ > 0) LH_TRY(between_batches());
        NoteProgress();
      }
      if (closed_->cnt > 0) {
        LH_TRY(client_.Unassign(*closed_));
        closed_ = NoPartitions();
      }
    }
    // Polling frees what was fetched beyond the ends.
    LH_TRY(client_.Poll(Duration::zero()));
    return {};
  }

 private:
  // A partition that has arrived at its end is closed, but its last messages may not have been taken yet.
  enum class PartitionState : std::uint8_t { kOpen, kArrived, kClosed };

  struct OpenTopic {
    TopicRead* read = nullptr;
    std::vector<PartitionState> partitions;
    std::vector<MessageHandle> held;
    std::vector<Message> messages;  // These point into `held`.
  };

  Status Assign() {
    const PartitionsHandle wanted = NoPartitions();
    for (auto& entry : topics_) {
      OpenTopic& topic = entry.second;
      const TopicRead& read = *topic.read;
      for (std::size_t i = 0; i < read.next.size(); ++i) {
        if (read.next[i] >= read.until[i]) continue;
        topic.partitions[i] = PartitionState::kOpen;
        rd_kafka_topic_partition_list_add(wanted.get(), read.topic.c_str(), static_cast<std::int32_t>(i))->offset =
            read.next[i];
      }
    }
    open_partitions_ = wanted->cnt;
    NoteProgress();
    return wanted->cnt > 0 ? client_.Assign(*wanted) : Status();
  }

  Status Receive() {
    std::vector<MessageHandle> arrivals = LH_TRY(client_.Poll(std::chrono::milliseconds(100)));
    if (arrivals.empty()) return BearSilence();
    const Time now = clock_.Now();
    const rd_kafka_topic_t* last = nullptr;
    OpenTopic* topic = nullptr;
    for (MessageHandle& arrival : arrivals) {
      // An event without a topic is about the group, on which no read depends.
      if (arrival->rkt == nullptr) continue;
      if (arrival->rkt != last) {
        last = arrival->rkt;
        const auto found = topics_.find(rd_kafka_topic_name(last));
        topic = found == topics_.end() ? nullptr : &found->second;
      }
      if (topic != nullptr) Admit(*topic, arrival, now);
    }
    return {};
  }

  // Takes `arrival` over if it is a message that the read wants.
  void Admit(OpenTopic& topic, MessageHandle& arrival, Time now) {
    const rd_kafka_message_t& message = *arrival;
    const auto partition = static_cast<std::size_t>(message.partition);
    const bool is_known = partition < topic.partitions.size();
    if (is_known && topic.partitions[partition] != PartitionState::kOpen) return;
    const bool is_end = message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    // librdkafka goes on after some errors, and leaves out the messages that they concern.
    if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR && !is_end) {
      Abandon(topic, message.err, rd_kafka_message_errstr(&message));
      return;
    }
    if (!is_known) return;
    heard_at_ = now;
    const std::int64_t until = topic.read->until[partition];
    // Markers and aborted messages use offsets too, so the last one below `until` may never arrive.
    if (message.offset + (is_end ? 0 : 1) >= until) Close(topic, partition, PartitionState::kArrived);
    if (is_end || message.offset >= until) return;
    held_bytes_ += static_cast<std::int64_t>(message.len + message.key_len) + kHeldMessageOverheadBytes;
    topic.messages.push_back(ViewOfMessage(message, now));
    topic.held.push_back(std::move(arrival));
  }

  Status PassOn(OpenTopic& topic) {
    TopicRead& read = *topic.read;
    if (!topic.messages.empty()) {
      Taken taken = LH_TRY(read.take(topic.messages));
      for (const Message& message : std::span(topic.messages).first(taken.count))
        read.next[static_cast<std::size_t>(message.partition)] = message.offset + 1;
      // An idle topic must not keep the room of its largest batch.
      topic.messages = std::vector<Message>();
      topic.held = std::vector<MessageHandle>();
      if (taken.stop || read.is_sample) CloseAll(topic);
      if (taken.stop) read.stop = std::move(taken.stop);
    }
    for (std::size_t i = 0; i < topic.partitions.size(); ++i) {
      if (topic.partitions[i] == PartitionState::kArrived) read.next[i] = read.until[i];
    }
    return {};
  }

  Status BearSilence() {
    const Time now = clock_.Now();
    if (now - std::max(heard_at_, asked_at_) < client_.timeout()) return {};
    LH_TRY(client_.ClusterId());
    asked_at_ = now;
    if (now - heard_at_ < kMostSilentTimeouts * client_.timeout()) return {};
    for (auto& entry : topics_) {
      if (std::ranges::contains(entry.second.partitions, PartitionState::kOpen))
        Abandon(entry.second, RD_KAFKA_RESP_ERR__TIMED_OUT, "its messages do not arrive in time for socket.timeout.ms");
    }
    return {};
  }

  void NoteProgress() { heard_at_ = clock_.Now(); }

  void Abandon(OpenTopic& topic, rd_kafka_resp_err_t code, std::string_view reason) {
    if (!topic.read->stop) topic.read->stop = client_.TopicError(topic.read->topic, code, reason);
    CloseAll(topic);
  }

  void CloseAll(OpenTopic& topic) {
    for (std::size_t i = 0; i < topic.partitions.size(); ++i) Close(topic, i, PartitionState::kClosed);
  }

  void Close(OpenTopic& topic, std::size_t partition, PartitionState state) {
    if (topic.partitions[partition] == PartitionState::kOpen) {
      --open_partitions_;
      rd_kafka_topic_partition_list_add(closed_.get(), topic.read->topic.c_str(), static_cast<std::int32_t>(partition));
    }
    topic.partitions[partition] = state;
  }

  Client& client_;
  const Clock& clock_;
  std::map<std::string_view, OpenTopic> topics_;
  int open_partitions_ = 0;
  PartitionsHandle closed_ = NoPartitions();  // These are closed, but still being fetched.
  std::int64_t held_bytes_ = 0;
  Time heard_at_;
  Time asked_at_;  // This is when a silence last made us ask whether the brokers are there.
};

}  // namespace

Status ReadTopics(Client& client, std::span<TopicRead> reads, const std::function<Status()>& between_batches) {
  return TopicsReader(client, reads).Run(between_batches);
}

}  // namespace lakehand::kafka
