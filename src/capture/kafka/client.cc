#include "capture/kafka/client.h"

#include <array>
#include <span>
#include <tuple>

#include "base/secrets.h"
#include "capture/kafka/properties.h"

namespace lakehand::kafka {
namespace {

constexpr std::size_t kMostPolledMessages = 2048;
constexpr int kReplyPollMs = 50;

int WholeMilliseconds(Duration duration) {
  return static_cast<int>(std::chrono::duration_cast<std::chrono::milliseconds>(duration).count());
}

ErrorKind KindOfBrokerCode(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return ErrorKind::kDenied;
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION:
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
      return ErrorKind::kUnsupported;
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
      return ErrorKind::kCorrupt;
    case RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID:  // The group has members, and takes offsets only from them.
      return ErrorKind::kFailed;
    default:
      return ErrorKind::kTransient;
  }
}

// librdkafka reports a connection that breaks during a login as a failed login.
bool IsBrokenLogin(std::string_view reason) {
  return reason.contains(rd_kafka_err2str(RD_KAFKA_RESP_ERR__TRANSPORT)) ||
         reason.contains(rd_kafka_err2str(RD_KAFKA_RESP_ERR__TIMED_OUT));
}

}  // namespace

Client::Client(const Env& env, const Settings& settings)
    : env_(env), brokers_(settings.brokers), timeout_(TimeoutOf(settings)), polled_(kMostPolledMessages) {}

Result<std::unique_ptr<Client>> Client::Open(const Env& env, const Settings& settings) {
  ConfHandle conf = LH_TRY(MakeConf(settings, env.limits));
  std::unique_ptr<Client> client(new Client(env, settings));
  rd_kafka_conf_set_opaque(conf.get(), client.get());
  rd_kafka_conf_set_error_cb(conf.get(), OnError);
  rd_kafka_conf_set_log_cb(conf.get(), OnLog);
  std::array<char, 512> reason{};
  client->handle_.reset(rd_kafka_new(RD_KAFKA_CONSUMER, conf.get(), reason.data(), reason.size()));
  if (!client->handle_) {
    return Fail(ErrorKind::kUsage, "cannot make a client for Kafka at {}: {}", settings.brokers, reason.data())
        .WithHint("Check source.properties, and the files that they name.");
  }
  std::ignore = conf.release();  // The handle owns it now.
  client->messages_.reset(rd_kafka_queue_get_consumer(client->handle_.get()));
  if (!client->messages_) return Fail(ErrorKind::kUsage, "the property 'group.id' may not be empty");
  return client;
}

// This runs only within CheckConnections and the destructor, so on the client's own thread.
void Client::OnError(rd_kafka_t* /*handle*/, int code, const char* reason, void* client) {
  Client& self = *static_cast<Client*>(client);
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) return;
  self.trouble_ = reason;
  if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION && !IsBrokenLogin(reason)) {
    self.refusal_ = Fail(ErrorKind::kDenied, "Kafka at {} refused the login: {}", self.brokers_, reason)
                        .WithHint("Check security.protocol and the sasl settings in source.properties.");
  } else if (code == RD_KAFKA_RESP_ERR__SSL && self.trouble_.contains("certificate")) {
    self.refusal_ = Fail(ErrorKind::kFailed, "cannot set up TLS with Kafka at {}: {}", self.brokers_, reason)
                        .WithHint("Check ssl.ca.location, and any certificate of the client, in source.properties.")
                        .Permanent();
  }
}

// This runs on librdkafka's threads.
void Client::OnLog(const rd_kafka_t* handle, int /*level*/, const char* facility, const char* line) {
  if (handle == nullptr) return;
  const auto* self = static_cast<const Client*>(rd_kafka_opaque(handle));
  self->env_.events.Trace(WithoutSecrets(fmt::format("librdkafka: {}: {}", facility, line)));
}

Status Client::CheckConnections() {
  LH_TRY(env_.cancellation.Check());
  rd_kafka_poll(handle_.get(), 0);
  if (refusal_) return *refusal_;
  return {};
}

Error Client::RequestError(rd_kafka_resp_err_t code, std::string_view reason) const {
  if (code != RD_KAFKA_RESP_ERR__TIMED_OUT && code != RD_KAFKA_RESP_ERR__TRANSPORT)
    return Fail(KindOfBrokerCode(code), "Kafka at {}: {}", brokers_, reason);
  const std::string_view cause = trouble_.empty() ? reason : std::string_view(trouble_);
  return Fail(has_had_answer_ ? ErrorKind::kTransient : ErrorKind::kFailed, "cannot reach Kafka at {}: {}", brokers_,
              cause)
      .WithHint(
          "Check the address, and security.protocol in source.properties. The addresses that the brokers advertise "
          "must be within reach too.");
}

Error Client::TopicError(std::string_view topic, rd_kafka_resp_err_t code, std::string_view reason) {
  is_stale_ = true;
  const Error error = Fail(KindOfBrokerCode(code), "cannot read the topic {}: {}", topic, reason);
  if (error.kind == ErrorKind::kDenied)
    return error.WithHint("Grant Read on the topic, or name it in source.exclude-tables.");
  return error.WithHint("The next run goes on from the same offsets. --verbose shows librdkafka's log.");
}

Result<EventHandle> Client::Ask(rd_kafka_admin_op_t operation, const Request& send) {
  const Handle<rd_kafka_AdminOptions_t, rd_kafka_AdminOptions_destroy> options(
      rd_kafka_AdminOptions_new(handle_.get(), operation));
  std::array<char, 512> reason{};
  rd_kafka_AdminOptions_set_request_timeout(options.get(), WholeMilliseconds(timeout_), reason.data(), reason.size());
  const QueueHandle replies(rd_kafka_queue_new(handle_.get()));
  send(handle_.get(), options.get(), replies.get());
  // librdkafka answers by itself once the timeout has passed.
  while (true) {
    EventHandle reply(rd_kafka_queue_poll(replies.get(), kReplyPollMs));
    LH_TRY(CheckConnections());
    if (!reply) continue;
    const rd_kafka_resp_err_t code = rd_kafka_event_error(reply.get());
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return RequestError(code, rd_kafka_event_error_string(reply.get()));
    trouble_.clear();
    has_had_answer_ = true;
    return reply;
  }
}

Result<std::string> Client::ClusterId() {
  const EventHandle reply = LH_TRY(Ask(RD_KAFKA_ADMIN_OP_DESCRIBECLUSTER, rd_kafka_DescribeCluster));
  const char* id = rd_kafka_DescribeCluster_result_cluster_id(rd_kafka_event_DescribeCluster_result(reply.get()));
  return std::string(id == nullptr ? "" : id);
}

Result<std::vector<std::string>> Client::TopicNames() {
  const rd_kafka_metadata_t* reply = nullptr;
  const rd_kafka_resp_err_t code =
      rd_kafka_metadata(handle_.get(), /*all_topics=*/1, nullptr, &reply, WholeMilliseconds(timeout_));
  const Handle<const rd_kafka_metadata_t, rd_kafka_metadata_destroy> metadata(reply);
  LH_TRY(CheckConnections());
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return RequestError(code, rd_kafka_err2str(code));
  std::vector<std::string> names;
  for (int i = 0; i < metadata->topic_cnt; ++i) names.emplace_back(metadata->topics[i].topic);
  return names;
}

Status Client::Assign(const rd_kafka_topic_partition_list_t& partitions) {
  const rd_kafka_resp_err_t code = rd_kafka_assign(handle_.get(), &partitions);
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return RequestError(code, rd_kafka_err2str(code));
  return {};
}

Status Client::Unassign(const rd_kafka_topic_partition_list_t& partitions) {
  const FailureHandle failure(rd_kafka_incremental_unassign(handle_.get(), &partitions));
  if (failure) return RequestError(rd_kafka_error_code(failure.get()), rd_kafka_error_string(failure.get()));
  return {};
}

Result<std::vector<MessageHandle>> Client::Poll(Duration wait) {
  LH_TRY(CheckConnections());
  // With a timeout, librdkafka waits until the whole batch is full.
  auto count = rd_kafka_consume_batch_queue(messages_.get(), 0, polled_.data(), polled_.size());
  if (count == 0) count = rd_kafka_consume_batch_queue(messages_.get(), WholeMilliseconds(wait), polled_.data(), 1);
  if (count < 0) return RequestError(RD_KAFKA_RESP_ERR__FAIL, "cannot take messages from librdkafka");
  std::vector<MessageHandle> messages;
  messages.reserve(static_cast<std::size_t>(count));
  for (rd_kafka_message_t* message : std::span(polled_).first(static_cast<std::size_t>(count)))
    messages.emplace_back(message);
  return messages;
}

}  // namespace lakehand::kafka
