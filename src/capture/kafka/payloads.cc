#include "capture/kafka/payloads.h"

#include <utility>

#include "avro/binary.h"
#include "base/numbers.h"
#include "base/text.h"
#include "changes/binary/avro_records.h"
#include "changes/binary/avro_types.h"
#include "changes/envelope/debezium.h"
#include "changes/envelope/debezium_schema.h"

namespace lakehand::kafka {
namespace {

// A zero byte and the schema's id come before an Avro datum.
constexpr std::size_t kAvroFrameBytes = 5;

bool HasAvroFrame(std::string_view bytes) { return bytes.size() >= kAvroFrameBytes && bytes.front() == '\0'; }

std::int32_t IdInAvroFrame(std::string_view bytes) {
  std::uint32_t id = 0;
  for (const char byte : bytes.substr(1, kAvroFrameBytes - 1)) id = (id << 8U) | static_cast<unsigned char>(byte);
  return static_cast<std::int32_t>(id);
}

// Returns the payload if `root` is Kafka Connect's wrapper, whose schema is unopened, and otherwise null.
changes::Value* WrappedPayload(changes::Value& root) {
  changes::Value* payload = changes::MemberOf(&root, "payload");
  const bool is_wrapper = payload != nullptr && root.size == payload->size + 2 &&
                          changes::MemberOf(&root, changes::DebeziumMessages::kSchema) != nullptr;
  return is_wrapper ? payload : nullptr;
}

}  // namespace

bool ConcernsMessage(const Error& error) {
  return error.kind == ErrorKind::kCorrupt || error.kind == ErrorKind::kUnsupported || error.kind == ErrorKind::kUsage;
}

std::vector<std::string> ColumnsOfKey(const Payload& key) {
  std::vector<std::string> names;
  if (!changes::IsObject(key.root)) return names;
  for (const changes::Value& member : changes::Children(*key.root)) names.emplace_back(member.name);
  return names;
}

PayloadReader::PayloadReader(const SchemaFinder& find_schema, changes::Format format)
    : find_schema_(find_schema),
      format_(format),
      value_(format == changes::Format::kDebezium ? changes::DebeziumMessages::kSchema : std::string_view()),
      key_(changes::DebeziumMessages::kSchema) {}

Result<Payload> PayloadReader::ReadValue(const Message& message) {
  if (!message.value) return Payload();
  if (HasAvroFrame(*message.value)) {
    Payload value = LH_TRY(ReadAvro(*message.value, value_));
    if (value.root == nullptr || changes::IsObject(value.root)) return value;
    return Fail(ErrorKind::kUnsupported, "the value is a single Avro value, and no record");
  }
  const std::string_view text = Trim(*message.value);
  if (text == "null") return Payload();
  if (!text.starts_with('{')) {
    return Fail(ErrorKind::kCorrupt, "the value is neither a JSON object, nor Avro with a schema's id");
  }
  changes::Value* root = LH_TRY(value_.json.Parse(text));
  // Some converters write a tombstone as a wrapper with nothing in it.
  const changes::Value* wrapped = format_ == changes::Format::kDebezium ? WrappedPayload(*root) : nullptr;
  if (wrapped != nullptr && wrapped->kind == changes::Kind::kNull) return Payload();
  return Payload{.root = root, .is_json = true};
}

Result<Payload> PayloadReader::ReadKey(const Message& message) {
  if (!message.key) return Payload();
  if (HasAvroFrame(*message.key)) return ReadAvro(*message.key, key_).In("the key");
  const std::string_view text = Trim(*message.key);
  if (text.starts_with('{') && Trim(text.substr(1)).starts_with('"')) return ReadJsonKey(text).In("the key");
  return ReadBareKey(*message.key);
}

Result<const PayloadReader::WriterSchema*> PayloadReader::FindWriterSchema(std::int32_t id) {
  if (const auto known = schemas_.find(id); known != schemas_.end()) return &known->second;
  if (!find_schema_) {
    return Fail(ErrorKind::kUnsupported, "it looks like Avro with the schema {}, but there is no registry to ask", id)
        .WithHint("Set source.schema-registry.");
  }
  if (const auto failed = failed_schemas_.find(id); failed != failed_schemas_.end()) return failed->second;
  Result<avro::Schema> found = find_schema_(id);
  if (!found) failed_schemas_.emplace(id, found.error());
  avro::Schema schema = LH_TRY(std::move(found));
  FeedTypePtr type = std::make_shared<const changes::FeedType>(LH_TRY(changes::FeedTypeOf(schema.root())));
  return &schemas_.emplace(id, WriterSchema{std::move(schema), std::move(type)}).first->second;
}

Result<Payload> PayloadReader::ReadAvro(std::string_view bytes, Buffers& into) {
  const std::int32_t id = IdInAvroFrame(bytes);
  const WriterSchema* writer = LH_TRY(FindWriterSchema(id));
  bytes.remove_prefix(kAvroFrameBytes);
  into.datum = LH_TRY(avro::Decode(writer->schema, bytes));
  if (!bytes.empty()) return Fail(ErrorKind::kCorrupt, "the Avro data goes on beyond what the schema {} describes", id);
  if (into.datum.is_null()) return Payload();
  into.values.Clear();
  changes::AppendAvroValue(into.datum, writer->schema.root(), {}, into.values);
  return Payload{.root = &into.values.front(), .type = writer->type};
}

Result<Payload> PayloadReader::ReadJsonKey(std::string_view text) {
  changes::Value* root = LH_TRY(key_.json.Parse(text));
  changes::Value* payload = WrappedPayload(*root);
  if (payload == nullptr) return Payload{.root = root, .is_json = true};
  if (payload->kind == changes::Kind::kNull) return Payload();
  const changes::Value* schema = changes::MemberOf(root, changes::DebeziumMessages::kSchema);
  if (!changes::IsObject(schema)) return Payload{.root = payload, .is_json = true};
  if (schema->text != key_schema_) {
    key_type_ = std::make_shared<const changes::FeedType>(LH_TRY(changes::ParseKeySchema(schema->text)));
    key_schema_ = schema->text;
  }
  return Payload{.root = payload, .type = key_type_, .is_json = true};
}

Result<Payload> PayloadReader::ReadBareKey(std::string_view text) {
  if (text.starts_with("Struct{")) {
    return Fail(ErrorKind::kUnsupported, "the key is a struct that Kafka Connect has written as text")
        .WithHint("Set the connector's key.converter to org.apache.kafka.connect.json.JsonConverter.");
  }
  if (text.starts_with('"')) {
    // The parser takes no single value.
    const Result<changes::Value*> list = key_.json.Parse(fmt::format("[{}]", text));
    if (list && (*list)->size == 2) return Payload{.root = *list + 1, .is_json = true};
  }
  const bool is_number = IsPlainInteger(text) && !LooksLikeCode(text);
  key_.values.Clear();
  key_.values.Add(is_number ? changes::Kind::kNumber : changes::Kind::kCell, {}, text);
  return Payload{.root = &key_.values.front()};
}

}  // namespace lakehand::kafka
