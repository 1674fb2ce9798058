#include "capture/kafka/stream.h"

#include <algorithm>
#include <optional>
#include <type_traits>

#include "capture/kafka/capture_pass.h"
#include "capture/kafka/progress.h"
#include "capture/kafka/properties.h"
#include "capture/kafka/topic_reader.h"
#include "capture/kafka/topic_tables.h"

namespace lakehand::kafka {
namespace {

// Returns the tables of each topic, as its oldest messages show them. A topic that cannot be read gets an error.
Result<std::vector<capture::ListedTable>> SampleTopics(Subscription& subscription, Client& client,
                                                       const std::vector<Topic>& topics) {
  std::map<std::string, std::vector<capture::ListedTable>> sampled;
  std::vector<TopicRead> reads;
  for (const Topic& topic : topics) {
    TopicRead& read = reads.emplace_back();
    read.topic = topic.name;
    read.stop = topic.error;
    if (topic.error) continue;
    read.next = topic.first;
    read.until = topic.end;
    read.is_sample = true;
    read.take = [&subscription, &sampled, name = topic.name](std::span<const Message> messages) -> Result<Taken> {
      sampled[name] = DescribeTopic(subscription.SettingsOf(name), messages);
      return Taken{.count = messages.size()};
    };
  }
  LH_TRY(ReadTopics(client, reads, [] { return Status(); }));
  std::vector<capture::ListedTable> tables;
  for (const TopicRead& read : reads) {
    if (!sampled.contains(read.topic)) sampled[read.topic] = DescribeTopic(subscription.SettingsOf(read.topic), {});
    for (capture::ListedTable& table : sampled[read.topic]) {
      if (read.stop) table.refusal = read.stop;
      tables.push_back(std::move(table));
    }
  }
  return tables;
}

class KafkaStream final : public capture::Stream {
 public:
  KafkaStream(const Env& env, Subscription subscription) : env_(env), subscription_(std::move(subscription)) {}

  [[nodiscard]] std::string_view kind() const override { return "kafka"; }

  Result<std::vector<std::string>> Capture(capture::Recorder& recorder,
                                           const capture::CaptureOptions& options) override {
    // Another process may have moved on to a topic that was made again, and the client may still hold the old one.
    if (last_checkpoint_ && *last_checkpoint_ != recorder.committed()->number) client_.reset();
    std::vector<std::string> loaded =
        LH_TRY(WithClient([&](Client& client) { return CaptureTopics(subscription_, client, recorder, options); }));
    last_checkpoint_ = recorder.committed()->number;
    return loaded;
  }

  // A capture makes nothing on the brokers but the group's offsets, which expire by themselves.
  Result<std::vector<std::string>> Release(capture::Recorder& /*recorder*/, bool /*dry_run*/) override {
    return std::vector<std::string>();
  }

  Result<capture::Backlog> Measure(const capture::Checkpoint& checkpoint) override {
    ProgressByTopic progress = LH_TRY(ReadProgress(checkpoint));
    const std::vector<Topic> topics = LH_TRY(Survey());
    capture::Backlog backlog{.messages = 0};
    for (const Topic& topic : topics) {
      if (!backlog.blocked) backlog.blocked = topic.error ? topic.error : GapOf(checkpoint, progress, topic);
      if (topic.error) continue;
      const Offsets next = Following(progress[topic.name], topic).next;
      for (std::size_t i = 0; i < topic.end.size(); ++i) *backlog.messages += topic.end[i] - next[i];
    }
    return backlog;
  }

  Result<std::vector<capture::ListedTable>> ListTables() override {
    const std::vector<Topic> topics = LH_TRY(Survey());
    return Sample(topics);
  }

  std::vector<capture::Diagnosis> Diagnose(const capture::Checkpoint& checkpoint) override {
    std::vector<capture::Diagnosis> checks;
    if (const Status checked = DiagnoseTopics(checkpoint, checks); !checked)
      checks.push_back({.subject = "brokers", .outcome = checked.error()});
    if (subscription_.find_schema) checks.push_back({.subject = "schema registry", .outcome = DiagnoseRegistry()});
    return checks;
  }

 private:
  template <typename Work>
  std::invoke_result_t<const Work&, Client&> WithClient(const Work& work) {
    if (!client_) client_ = LH_TRY(Client::Open(env_, subscription_.settings));
    auto result = work(*client_);
    if (!result || client_->is_stale()) client_.reset();
    return result;
  }

  Result<std::vector<Topic>> Survey() {
    return WithClient([&](Client& client) { return SurveyTopics(client, subscription_.settings.topics); });
  }

  Result<std::vector<capture::ListedTable>> Sample(const std::vector<Topic>& topics) {
    return WithClient([&](Client& client) { return SampleTopics(subscription_, client, topics); });
  }

  [[nodiscard]] std::optional<Error> GapOf(const capture::Checkpoint& checkpoint, const ProgressByTopic& progress,
                                           const Topic& topic) const {
    const auto found = progress.find(topic.name);
    if (found == progress.end()) return std::nullopt;
    const std::string table = subscription_.settings.pipeline + "/" + TableNamesOf(checkpoint, topic.name).front();
    return FindGap(found->second, topic, table);
  }

  Status DiagnoseTopics(const capture::Checkpoint& checkpoint, std::vector<capture::Diagnosis>& checks) {
    const ProgressByTopic progress = LH_TRY(ReadProgress(checkpoint));
    const std::vector<Topic> topics = LH_TRY(Survey());
    const std::vector<capture::ListedTable> tables = LH_TRY(Sample(topics));
    checks.push_back({.subject = "brokers", .outcome = "reached " + subscription_.settings.brokers});
    std::map<std::string, Error> ailing;
    for (const capture::ListedTable& table : tables) {
      if (table.refusal) ailing.emplace(table.table.topic, *table.refusal);
    }
    for (const Topic& topic : topics) {
      const std::optional<Error> gap = topic.error ? std::nullopt : GapOf(checkpoint, progress, topic);
      if (gap) ailing.emplace(topic.name, *gap);
    }
    Result<std::string> count = fmt::format("{} of {} can be read", topics.size() - ailing.size(), topics.size());
    if (topics.empty()) {
      count = Fail(ErrorKind::kNotFound, "no topic matches source.topics")
                  .WithHint("Check the patterns, and grant Describe and Read on the topics.");
    }
    checks.push_back({.subject = "topics", .outcome = count, .is_warning = topics.empty()});
    for (const auto& [topic, error] : ailing)
      checks.push_back({.subject = "topic " + topic, .outcome = error, .is_warning = true});
    return {};
  }

  // A registry that has no such schema, or one of another kind, has answered all the same.
  [[nodiscard]] Result<std::string> DiagnoseRegistry() const {
    const Result<avro::Schema> schema = subscription_.find_schema(1);
    if (schema || schema.Is(ErrorKind::kCorrupt) || schema.Is(ErrorKind::kUnsupported)) return std::string("answers");
    return schema.error();
  }

  const Env& env_;
  Subscription subscription_;
  std::optional<std::int64_t> last_checkpoint_;  // This is its number after our last capture.
  std::unique_ptr<Client> client_;
};

}  // namespace

Result<std::unique_ptr<capture::Stream>> OpenStream(const Env& env, Settings settings) {
  LH_TRY(MakeConf(settings, env.limits));
  Subscription subscription;
  if (!settings.registry.empty()) subscription.find_schema = LH_TRY(OpenRegistry(env, settings.registry));
  subscription.settings = std::move(settings);
  return std::make_unique<KafkaStream>(env, std::move(subscription));
}

}  // namespace lakehand::kafka
