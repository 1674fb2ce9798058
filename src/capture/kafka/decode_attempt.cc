#include "capture/kafka/decode_attempt.h"

#include <utility>

#include "capture/kafka/refused_rows.h"
#include "changes/envelope/dms_messages.h"

namespace lakehand::kafka {
namespace {

Status CheckTableIsOfTopic(const capture::Checkpoint& checkpoint, const capture::SourceTable& table) {
  const capture::CapturedTable* other = checkpoint.Find(table.name());
  if (other == nullptr || other->source.topic == table.topic) return {};
  return Fail(ErrorKind::kUsage, "the table {} comes from the topic {} already", table.name(), other->source.topic)
      .WithHint(fmt::format("Name {} in source.exclude-tables, and give it a pipeline of its own.", table.topic));
}

}  // namespace

DecodeAttempt::DecodeAttempt(const TopicSettings& settings, const capture::Checkpoint& checkpoint, DecoderState state,
                             std::span<const Message> messages)
    : settings_(settings),
      checkpoint_(checkpoint),
      state_(std::move(state)),
      messages_(messages),
      reader_(settings.find_schema, settings.format) {}

Status DecodeAttempt::Add(std::size_t index) {
  index_ = index;
  const Message& message = messages_[index];
  // Even a message that cannot be parsed belongs to a topic's one table.
  if (has_many_tables()) {
    last_ = nullptr;
  } else if (last_ == nullptr && !state_.tables.empty()) {
    last_ = LH_TRY(Open(state_.tables.begin()->second));
  }
  const Payload value = LH_TRY(reader_.ReadValue(message));
  if (last_ == nullptr) last_ = LH_TRY(Route(message, value));
  return last_ == nullptr ? Status() : last_->records->Add(message, value);
}

Result<DecodedMessages> DecodeAttempt::Finish() {
  DecodedMessages decoded;
  for (const auto& entry : open_) {
    const OpenTable& open = entry.second;
    const changes::Observations seen = open.records->Finish(*open.table);
    decoded.rows[entry.first] = LH_TRY(open.batches->Finish(seen));
    std::size_t first_row = 0;
    for (const changes::CapturedRows& batch : decoded.rows[entry.first]) {
      for (const auto& [row, error] : FindRefusedRows(batch, open.table->rules->source)) {
        const std::size_t index = open.origins[first_row + row];
        decoded.refused.emplace(index, BadMessage{messages_[index], error, open.table->rules});
      }
      first_row += batch.ops.size();
    }
  }
  decoded.state = state_;
  return decoded;
}

std::string DecodeAttempt::NameInDmsMessage(const Payload& value) const {
  changes::FeedTable named;
  if (value.is_json && changes::IsDmsMessage(*value.root)) {
    const auto [schema, table] = changes::TableOfDmsMessage(*value.root);
    named.schema = schema;
    named.table = table;
  }
  return TableOfMessages(settings_.topic, named).name();
}

Result<DecodeAttempt::OpenTable*> DecodeAttempt::Route(const Message& message, const Payload& value) {
  if (value.root == nullptr) {
    if (!message.key) return nullptr;
    if (state_.tables.size() > 1) return Fail(ErrorKind::kCorrupt, "the tombstone may be that of several tables");
    if (state_.tables.size() == 1) return Open(state_.tables.begin()->second);
    // In the other formats, only a value tells the table's name and its kind of position.
    if (settings_.format != changes::Format::kPlain) return nullptr;
  } else if (has_many_tables()) {
    const std::string name = NameInDmsMessage(value);
    if (!settings_.dms_tables.Has(name)) return nullptr;
    const auto known = state_.tables.find(name);
    if (known != state_.tables.end()) return Open(known->second);
  }
  return AddTable(message, value);
}

Result<DecodeAttempt::OpenTable*> DecodeAttempt::AddTable(const Message& message, const Payload& value) {
  std::optional<MessageGlance> glance = MessageGlance();
  if (value.root != nullptr) glance = LH_TRY(GlanceAtMessage(value, settings_.format));
  if (!glance) return nullptr;
  if (glance->op == changes::Op::kTruncate && !has_many_tables()) {
    HoldTruncate(message, *glance);
    return nullptr;
  }
  const changes::FeedTable& named = glance->named;
  DecodedTable table{.source = TableOfMessages(settings_.topic, named)};
  const std::string name = table.source.name();
  if (unwanted_.contains(name)) return nullptr;
  table.rules = LH_TRY(FindNewRules(table.source, message));
  if (!LH_TRY(changes::TableFilter(table.rules->source).Keeps(named.database, named.schema, named.table))) {
    unwanted_.insert(name);
    return nullptr;
  }
  LH_TRY(CheckTableIsOfTopic(checkpoint_, table.source));
  OpenTable* open = LH_TRY(Open(state_.tables.emplace(name, std::move(table)).first->second));
  const EarlyTruncate truncate = std::exchange(state_.truncate, EarlyTruncate());
  if (truncate.table != name) return open;
  const changes::Record event{.op = changes::Op::kTruncate, .time_us = truncate.time_us, .position = truncate.position};
  LH_TRY(AddRecord(*open, event));
  return open;
}

// A key that cannot be read matters only if none is configured.
Result<capture::RulesPtr> DecodeAttempt::FindNewRules(capture::SourceTable& table, const Message& message) {
  const Result<Payload> key = reader_.ReadKey(message);
  if (key) table.key = ColumnsOfKey(*key);
  Result<capture::RulesPtr> rules = settings_.find_rules(table);
  if (!rules && !key) return key.error();
  return rules;
}

void DecodeAttempt::HoldTruncate(const Message& message, const MessageGlance& glance) {
  changes::Record record{.op = changes::Op::kTruncate, .time_us = glance.time_us, .position = glance.position};
  state_.order.Place(message, record);
  if (record.position < state_.truncate.position) return;
  state_.truncate = {.table = TableOfMessages(settings_.topic, glance.named).name(),
                     .position = std::string(record.position),
                     .time_us = record.time_us.value_or(0)};
}

Result<DecodeAttempt::OpenTable*> DecodeAttempt::Open(DecodedTable& table) {
  const std::string name = table.source.name();
  if (const auto open = open_.find(name); open != open_.end()) return &open->second;
  if (!table.rules) table.rules = LH_TRY(settings_.find_rules(table.source));
  const auto read_all = [this, &table](const changes::RecordSink& sink) { return ReadRowsAgain(table, sink); };
  std::unique_ptr<MessageBatches> batches = LH_TRY(MessageBatches::Create(table, read_all, held_bytes_));
  OpenTable* added = &open_[name];
  added->table = &table;
  added->batches = std::move(batches);
  const auto add = [this, added](const changes::Record& record) { return AddRecord(*added, record); };
  added->records = std::make_unique<MessageRecords>(table, state_.order, reader_, add);
  return added;
}

Status DecodeAttempt::AddRecord(OpenTable& open, const changes::Record& record) const {
  open.origins.push_back(index_);
  return open.batches->Add(record);
}

// This runs while a message is being added, so it has a reader and an order of its own.
Status DecodeAttempt::ReadRowsAgain(const DecodedTable& table, const changes::RecordSink& sink) const {
  PayloadReader reader(settings_.find_schema, settings_.format);
  MessageOrder order = state_.order;
  const auto pass_rows = [&](changes::Record& record) { return record.row == nullptr ? Status() : sink(record); };
  MessageRecords records(table, order, reader, pass_rows);
  const std::string name = table.source.name();
  const auto add = [&](const Message& message) -> Status {
    const Payload value = LH_TRY(reader.ReadValue(message));
    if (has_many_tables() && value.root != nullptr && NameInDmsMessage(value) != name) return {};
    return records.Add(message, value);
  };
  for (const Message& message : messages_) {
    if (Status added = add(message); !added && !ConcernsMessage(added.error())) return added;
  }
  return {};
}

}  // namespace lakehand::kafka
