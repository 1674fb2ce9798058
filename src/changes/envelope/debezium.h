#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "changes/envelope/markers.h"
#include "changes/record.h"

namespace lakehand::changes {

// DebeziumMessages turns Debezium's messages into records. A message is enveloped or flattened, and may have a schema.
// A record points into its message and into this object, and is valid until the next call.
class DebeziumMessages {
 public:
  // kSchema names the member of a message that JsonParser should leave unopened.
  static constexpr std::string_view kSchema = "schema";

  // `source` and `caveats` must outlive this object.
  DebeziumMessages(const Source& source, Caveats& caveats);

  // Fills `record` from a JSON message. Returns false if the message does not concern the table, such as a tombstone, a
  // heartbeat or a schema change.
  Result<bool> ReadJson(Value& message, Record& record);
  // Fills `record` from a message of a Parquet, Avro or ORC file, and returns false in the same cases as ReadJson.
  // `type` is the type of all the file's messages.
  Result<bool> ReadTyped(Value& message, const std::shared_ptr<const FeedType>& type, Record& record);
  TableFilter& tables() { return tables_; }

 private:
  struct MessageMetadata;

  [[nodiscard]] bool IsEnvelope(const Value& payload) const;
  Result<bool> Read(Value& payload, bool is_envelope, Record& record);
  void TakeAddedFields(Value& row, MessageMetadata& facts) const;

  const Source& source_;
  Caveats& caveats_;
  TableFilter tables_;
  bool needs_position_;
  std::string position_;
  std::string schema_text_;
  std::shared_ptr<const FeedType> schema_;
};

}  // namespace lakehand::changes
