#include "capture/kafka/message_tables.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "changes/envelope/messages.h"

namespace lakehand::kafka {
namespace {

changes::Format FormatOfMessage(const Payload& value) {
  if (value.is_json && changes::IsDmsMessage(*value.root)) return changes::Format::kDms;
  const auto glance = GlanceAtMessage(value, changes::Format::kDebezium);
  const bool is_plain = glance && *glance && (*glance)->op == changes::Op::kUnknown &&
                        !(value.is_json && (*glance)->has_schema) &&
                        changes::MemberOf(value.root, "__deleted") == nullptr;
  return is_plain ? changes::Format::kPlain : changes::Format::kDebezium;
}

// A TopicSample gathers the tables that a topic's first messages show.
class TopicSample {
 public:
  explicit TopicSample(const TopicSettings& settings)
      : topic_(settings.topic), reader_(settings.find_schema, changes::Format::kDebezium) {}

  Status Add(const Message& message) {
    const Payload value = LH_TRY(reader_.ReadValue(message));
    if (value.root == nullptr) return {};
    const changes::Format format = FormatOfMessage(value);
    const std::optional<MessageGlance> glance = LH_TRY(GlanceAtMessage(value, format));
    has_read_ = true;
    if (!glance) return {};
    const capture::SourceTable table = TableOfMessages(topic_, glance->named);
    auto listed = std::ranges::find_if(tables_, [&](const capture::ListedTable& other) {
      return format != changes::Format::kDms || other.table.name() == table.name();
    });
    if (listed == tables_.end())
      listed = tables_.insert(listed, capture::ListedTable{.table = table, .format = format});
    // A key that cannot be read does no harm to a table whose key is configured.
    if (listed->table.key.empty()) listed->table.key = ColumnsOfKey(reader_.ReadKey(message).value_or(Payload()));
    return {};
  }

  // A topic of heartbeats has no table.
  std::vector<capture::ListedTable> Finish(std::optional<Error> error) {
    if (!has_read_) tables_.push_back({.table = TableOfMessages(topic_, {}), .refusal = std::move(error)});
    return std::move(tables_);
  }

 private:
  std::string topic_;
  PayloadReader reader_;
  std::vector<capture::ListedTable> tables_;
  bool has_read_ = false;
};

}  // namespace

Result<std::optional<MessageGlance>> GlanceAtMessage(const Payload& value, changes::Format format) {
  std::vector<changes::Value> copy(value.root, value.root + value.root->size);
  const changes::Source source{.format = format};
  changes::Caveats unused;
  std::optional<MessageGlance> glance;
  const changes::RecordSink note = [&](const changes::Record& record) {
    glance = MessageGlance{.op = record.op,
                           .position = std::string(record.position),
                           .time_us = record.time_us,
                           .has_schema = record.schema != nullptr};
    return Status();
  };
  changes::Messages messages(source, unused, note);
  LH_TRY(value.is_json ? messages.AddJson(copy.front(), 0) : messages.AddDatum(copy.front(), value.type, 0));
  if (glance) glance->named = messages.tables().kept().value_or(changes::FeedTable());
  return glance;
}

capture::SourceTable TableOfMessages(const std::string& topic, const changes::FeedTable& named) {
  if (!named.table.empty()) {
    return {.schema = named.schema.empty() ? named.database : named.schema, .table = named.table, .topic = topic};
  }
  const std::string last = topic.substr(topic.rfind('.') + 1);
  return {.table = last.empty() ? topic : last, .topic = topic};
}

std::vector<capture::ListedTable> DescribeTopic(const TopicSettings& settings, std::span<const Message> messages) {
  constexpr std::size_t kMostErrors = 100;
  TopicSample sample(settings);
  std::optional<Error> first_error;
  std::size_t errors = 0;
  for (const Message& message : messages) {
    const Status added = sample.Add(message);
    if (added) continue;
    if (!first_error) first_error = added.error().In(fmt::format("topic {}", settings.topic));
    if (!ConcernsMessage(added.error()) || ++errors == kMostErrors) break;
  }
  return sample.Finish(std::move(first_error));
}

}  // namespace lakehand::kafka
