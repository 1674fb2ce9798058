#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "changes/envelope/markers.h"
#include "changes/record.h"

namespace lakehand::changes {

// Returns whether `message` has the form that DMS writes to Kafka and Kinesis: {"data": {...}, "metadata": {...}}.
bool IsDmsMessage(const Value& message);
// Returns the schema and the table that a message of DMS names. Either may be empty.
std::pair<std::string_view, std::string_view> TableOfDmsMessage(const Value& message);

// DmsMessages turns the messages that DMS writes to Kafka and Kinesis into records.
class DmsMessages {
 public:
  // `source` must outlive this object.
  explicit DmsMessages(const Source& source) : source_(source), tables_(source) {}

  // Fills `record` from `message`. Returns false if the message does not concern the table, like most control records.
  // The record points into `message` and into this object, and is valid until the next call.
  Result<bool> Read(Value& message, Record& record);
  TableFilter& tables() { return tables_; }

 private:
  Status SetTimes(const Value* metadata, Record& record);

  const Source& source_;
  TableFilter tables_;
  std::string position_;
};

}  // namespace lakehand::changes
