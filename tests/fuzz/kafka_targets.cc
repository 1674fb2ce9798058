#include <array>

#include "avro/binary.h"
#include "capture/kafka/topic_decoder.h"
#include "memory_store.h"
#include "target.h"

namespace lakehand::fuzz {
namespace {

// An input is a byte of settings, and then a key and a value for each message, with kNextPart behind each. An empty
// one is absent. The settings' two lowest bits are the format.
constexpr char kNextPart = '\x1e';
constexpr unsigned kKeyIsConfigured = 4;
constexpr unsigned kStopsAtBadMessage = 8;
constexpr unsigned kHasSecrets = 16;
constexpr unsigned kHasExactTypes = 32;

// The ids count from 1.
constexpr auto kTopicSchemas =
    std::to_array<std::string_view>({R"({"type": "record", "name": "Key", "fields": [{"name": "id", "type": "long"}]})",
                                     R"({"type": "record", "name": "Envelope", "fields": [
         {"name": "after", "type": ["null", {"type": "record", "name": "Value", "fields": [
             {"name": "v", "type": ["null", "string"]}, {"name": "tags", "type": {"type": "array", "items": "int"}},
             {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}}]}]},
         {"name": "source", "type": {"type": "record", "name": "Source", "fields": [{"name": "lsn", "type": "long"}]}},
         {"name": "op", "type": "string"}]})",
                                     R"("string")"});

Result<avro::Schema> FindTopicSchema(std::int32_t id) {
  if (id < 1 || id > std::ssize(kTopicSchemas)) return Fail(ErrorKind::kCorrupt, "no such schema");
  return avro::Schema::Parse(std::string(kTopicSchemas.at(id - 1)));
}

std::string AvroMessagePart(std::int32_t id, std::string_view json) {
  const avro::Schema schema = Sure(FindTopicSchema(id));
  std::string bytes(4, '\0');
  bytes += static_cast<char>(id);
  Sure(avro::Encode(schema, Sure(avro::ValueFromJson(schema, Sure(ParseJson(json)))), bytes));
  return bytes;
}

kafka::TopicSettings TopicSettingsFor(unsigned choice) {
  constexpr std::array kFormats{changes::Format::kPlain, changes::Format::kDms, changes::Format::kDebezium,
                                changes::Format::kDebezium};
  const changes::Format format = kFormats.at(choice % kFormats.size());
  const auto find_rules = [=](const capture::SourceTable& table) -> Result<capture::RulesPtr> {
    capture::TableRules rules{.name = table.name(), .skips_bad_messages = (choice & kStopsAtBadMessage) == 0};
    changes::Source& source = rules.source;
    source.format = format;
    source.is_captured = true;
    source.exact_types = (choice & kHasExactTypes) != 0;
    source.key = (choice & kKeyIsConfigured) != 0 ? std::vector<std::string>{"id"} : table.key;
    if (source.key.empty()) return Fail(ErrorKind::kUsage, "no key");
    if ((choice & kHasSecrets) != 0) {
      source.excluded = {"tags"};
      source.hashed = {"v"};
      source.hash_key = "key";
    }
    return std::make_shared<const capture::TableRules>(std::move(rules));
  };
  return {.topic = "shop.orders", .format = format, .find_schema = FindTopicSchema, .find_rules = find_rules};
}

std::vector<kafka::Message> MessagesInInput(std::string_view input) {
  const std::vector<std::string_view> parts = Split(input, kNextPart);
  std::vector<kafka::Message> messages;
  for (std::size_t at = 0; at + 1 < parts.size(); at += 2) {
    kafka::Message message{.partition = at % 10 == 8 ? 1 : 0, .offset = std::ssize(messages), .time_us = 1000};
    if (!parts[at].empty()) message.key = parts[at];
    if (!parts[at + 1].empty()) message.value = parts[at + 1];
    messages.push_back(message);
  }
  return messages;
}

// The messages are captured in two halves, so that the second decoder starts from what the first has saved.
Status RunTopicDecoder(std::string_view input) {
  const kafka::TopicSettings settings = TopicSettingsFor(TakeChoice(input));
  const std::vector<kafka::Message> messages = MessagesInInput(input);
  for (const capture::ListedTable& listed : kafka::DescribeTopic(settings, messages)) {
    LH_CHECK(!listed.table.name().empty());
  }
  Events events;
  const Cancellation cancellation;
  const Env env{SystemClock(), SystemIds(), events, cancellation, {.threads = 1, .requests = 1}};
  MemoryStore store;
  capture::Recorder recorder(env, store, "/raw", "kafka");
  Json saved;
  const std::span<const kafka::Message> all(messages);
  for (const auto half : {all.first(all.size() / 2), all.subspan(all.size() / 2)}) {
    LH_TRY(recorder.Begin());
    const auto decoder = Sure(kafka::TopicDecoder::Create(env, settings, saved));
    const kafka::Taken taken = LH_TRY(decoder->Take(half, recorder));
    LH_CHECK(taken.stop.has_value() == (taken.count < half.size()));
    LH_TRY(recorder.Commit());
    saved = Sure(ParseJson(DumpJson(decoder->Save())));
    if (taken.stop) return *taken.stop;
  }
  return {};
}

Seeds TopicSeeds() {
  const auto seed = [](unsigned choice, const std::vector<std::string>& parts) {
    std::string input;
    for (const std::string& part : parts) input.append(part).push_back(kNextPart);
    return WithChoice(choice, input);
  };
  const std::string key = R"({"id":1})";
  const std::string typed_key = R"({"schema":{"type":"struct","fields":[{"field":"id","type":"int32",)"
                                R"("name":"io.debezium.time.Date"}]},"payload":{"id":1}})";
  const std::string row = R"({"id":1,"v":"a","tags":[1,null],"place":{"x":2.5}})";
  const std::string origin = R"("source":{"db":"shop","table":"orders","lsn":7,"ts_ms":9}})";
  const std::string avro_key = AvroMessagePart(1, key);
  const std::string avro_value =
      AvroMessagePart(2, R"({"after":{"v":"a","tags":[1],"price":"ab"},"source":{"lsn":7},"op":"c"})");
  const std::string dms = R"(,"metadata":{"operation":"update","timestamp":"2025-02-12T08:30:00Z","table-name":)";
  Seeds seeds;
  for (const unsigned more : {0U, kHasSecrets | kHasExactTypes}) {
    seeds.push_back(seed(more, {key, row, key, "{", typed_key, R"({"v":"b"})", key, ""}));
    seeds.push_back(seed(more | kKeyIsConfigured | kStopsAtBadMessage,
                         {"k", R"({"v":"a"})", R"("k")", "", AvroMessagePart(3, R"("k")"), "null"}));
    seeds.push_back(seed(more | kKeyIsConfigured | 1U,
                         {"k", R"({"data":)" + row + dms + R"("a"}})", "k", R"({"data":)" + row + dms + R"("b"}})"}));
    seeds.push_back(
        seed(more | 2U, {"", R"({"op":"t",)" + origin, key, R"({"op":"r","after":)" + row + "," + origin, key,
                         R"({"op":"d","before":)" + key + "," + origin, key, "", key, R"({"ts_ms":1})"}));
    seeds.push_back(
        seed(more | 2U, {typed_key, typed_key.substr(0, typed_key.size() - 2) + R"(,"__op":"r"}})", key, ""}));
    seeds.push_back(seed(more | 2U, {avro_key, avro_value, avro_key, "", avro_key, avro_value}));
  }
  return seeds;
}

}  // namespace

std::vector<Target> KafkaTargets() { return {{"kafka-messages", TopicSeeds, RunTopicDecoder}}; }

}  // namespace lakehand::fuzz
