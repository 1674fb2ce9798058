#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/kafka/handles.h"
#include "capture/kafka/stream.h"

namespace lakehand::kafka {

// A Client is a consumer that joins no group, and is for one thread at a time. Its errors name the brokers. A refused
// login or right is kDenied. Brokers that stop answering are kTransient. Those that have never answered are kFailed,
// since librdkafka has been connecting anew all along. Each wait obeys a cancellation, but that of TopicNames.
class Client {
 public:
  // Starts to connect, and does not wait. `env` must outlive the client.
  static Result<std::unique_ptr<Client>> Open(const Env& env, const Settings& settings);

  // Calls `send`, which makes one of librdkafka's admin requests, and waits for the reply.
  using Request = std::function<void(rd_kafka_t*, rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)>;
  Result<EventHandle> Ask(rd_kafka_admin_op_t operation, const Request& send);
  // Asks a broker. The id is empty if the cluster has none.
  Result<std::string> ClusterId();
  // Returns the topics that we may describe.
  Result<std::vector<std::string>> TopicNames();

  // Starts to fetch these partitions, from their offsets on, and no others.
  Status Assign(const rd_kafka_topic_partition_list_t& partitions);
  Status Unassign(const rd_kafka_topic_partition_list_t& partitions);
  // Returns the messages and the partitions' events that have arrived. It waits at most `wait` for the first.
  Result<std::vector<MessageHandle>> Poll(Duration wait);

  [[nodiscard]] Error RequestError(rd_kafka_resp_err_t code, std::string_view reason) const;
  // Returns the error for what a broker or librdkafka has said about one topic, and makes the client stale.
  Error TopicError(std::string_view topic, rd_kafka_resp_err_t code, std::string_view reason);
  // A stale client must not begin another capture: librdkafka reports some errors of a topic only once, and may hold on
  // to a topic that is gone.
  [[nodiscard]] bool is_stale() const { return is_stale_; }
  [[nodiscard]] Duration timeout() const { return timeout_; }
  [[nodiscard]] const Env& env() const { return env_; }

 private:
  Client(const Env& env, const Settings& settings);

  static void OnError(rd_kafka_t* handle, int code, const char* reason, void* client);
  static void OnLog(const rd_kafka_t* handle, int level, const char* facility, const char* line);

  // Hears of the connections' errors. Fails after one that connecting again cannot mend, or after a cancellation.
  Status CheckConnections();

  const Env& env_;
  std::string brokers_;
  Duration timeout_;
  std::string trouble_;  // This is why a connection last failed. It explains a timeout.
  std::optional<Error> refusal_;
  bool has_had_answer_ = false;
  bool is_stale_ = false;
  std::vector<rd_kafka_message_t*> polled_;
  // These come last, since the callbacks use the members above until `handle_` is destroyed.
  Handle<rd_kafka_t, rd_kafka_destroy> handle_;
  QueueHandle messages_;
};

}  // namespace lakehand::kafka
