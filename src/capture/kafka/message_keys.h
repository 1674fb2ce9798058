#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/kafka/payloads.h"

namespace lakehand::kafka {

// MessageKeys makes sure that each row has its key, since no ingest could apply a captured file with one that has not.
class MessageKeys {
 public:
  // `source` and `reader` must outlive this object.
  MessageKeys(const changes::Source& source, PayloadReader& reader);

  // If the record's row lacks a key column, gives the record a row that has it from the message's key. That row is
  // valid until the next call. With `takes_types`, the record's schema gets the key's types too.
  Status Complete(changes::Record& record, const Message& message, bool takes_types);
  // Returns the part of a row's schema that describes the key columns, or null if there is none.
  [[nodiscard]] FeedTypePtr KeyPartOf(const FeedTypePtr& schema) const;

 private:
  struct Part {
    std::string name;
    std::optional<std::string> spelling;  // The feed has last called the column this.
    const changes::Value* in_row = nullptr;
    const changes::Value* in_key = nullptr;  // This is null unless it is to be used.
  };

  [[nodiscard]] bool Means(std::string_view name, const Part& part) const;
  const changes::Value* Find(const changes::Value& object, Part& part) const;
  const changes::Value* FindInKey(const Payload& key, Part& part) const;
  Status CheckParts(const Result<Payload>& key) const;
  void JoinRow(changes::Record& record, const Payload& key);
  void JoinSchema(changes::Record& record, const Payload& key);
  static bool HasValue(const changes::Value* value) { return value != nullptr && value->kind != changes::Kind::kNull; }

  const changes::Source& source_;
  PayloadReader& reader_;
  std::vector<Part> parts_;
  std::vector<changes::Value> row_;
  // `joined_schema_` is made of the other two. It is kept, because a batch ends where the schema is another object.
  FeedTypePtr row_schema_;
  FeedTypePtr key_schema_;
  FeedTypePtr joined_schema_;
};

}  // namespace lakehand::kafka
