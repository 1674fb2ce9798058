#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "changes/envelope/markers.h"
#include "changes/record.h"

namespace lakehand::changes {

// Reads Debezium's messages: enveloped or flattened, with a schema or without.
class DebeziumMessages {
 public:
  // The member of a message that JsonParser should leave unopened.
  static constexpr std::string_view kSchema = "schema";

  // Both arguments outlive this.
  DebeziumMessages(const Source& source, Caveats& caveats);

  // Each returns false for a message that is nothing to the table, such as a tombstone, a heartbeat or a schema change.
  Result<bool> ReadJson(Value& message, Record& record);
  // `type` is that of all the file's messages.
  Result<bool> ReadTyped(Value& message, const std::shared_ptr<const FeedType>& type, Record& record);

 private:
  struct Facts;

  [[nodiscard]] bool IsEnvelope(const Value& payload) const;
  Result<bool> Read(Value& payload, bool is_envelope, Record& record);
  void TakeAddedFields(Value& row, Facts& facts) const;

  const Source& source_;
  Caveats& caveats_;
  TableFilter tables_;
  bool needs_position_;
  std::string position_;
  std::string schema_text_;
  std::shared_ptr<const FeedType> schema_;
};

}  // namespace lakehand::changes
