#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "avro/value.h"
#include "capture/kafka/topic_decoder.h"
#include "changes/json/parser.h"
#include "changes/record.h"
#include "changes/value_list.h"

namespace lakehand::kafka {

using FeedTypePtr = std::shared_ptr<const changes::FeedType>;

// A Payload is the key or the value of a message.
struct Payload {
  changes::Value* root = nullptr;  // The root is null if the message has none. That of a value is an object.
  FeedTypePtr type;                // The type is set for Avro, and for a JSON key with a schema.
  bool is_json = false;
};

// Returns whether `error` is the fault of a message or of the settings, and not that of the registry or the process.
bool ConcernsMessage(const Error& error);

// Returns the names of a key's members. A bare key has none.
std::vector<std::string> ColumnsOfKey(const Payload& key);

// A PayloadReader parses JSON and Avro. No error quotes the message, which may hold an excluded or a hashed value.
class PayloadReader {
 public:
  // `find_schema` must outlive the reader.
  PayloadReader(const SchemaFinder& find_schema, changes::Format format);

  // Each result points into the message and the reader, and is valid until the next call of the same method.
  Result<Payload> ReadValue(const Message& message);
  Result<Payload> ReadKey(const Message& message);

 private:
  struct Buffers {
    explicit Buffers(std::string_view unopened) : json(unopened) {}

    changes::JsonParser json;
    avro::Value datum;
    changes::ValueList values;
  };
  struct WriterSchema {
    avro::Schema schema;
    FeedTypePtr type;
  };

  Result<const WriterSchema*> FindWriterSchema(std::int32_t id);
  Result<Payload> ReadAvro(std::string_view bytes, Buffers& into);
  Result<Payload> ReadJsonKey(std::string_view text);
  Result<Payload> ReadBareKey(std::string_view text);

  const SchemaFinder& find_schema_;
  changes::Format format_;
  Buffers value_;
  Buffers key_;
  std::map<std::int32_t, WriterSchema> schemas_;
  std::map<std::int32_t, Error> failed_schemas_;  // The registry is not asked again for each message.
  std::string key_schema_;
  FeedTypePtr key_type_;  // This is what `key_schema_` describes.
};

}  // namespace lakehand::kafka
