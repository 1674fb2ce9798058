#pragma once

#include <string>

#include "changes/envelope/markers.h"
#include "changes/record.h"

namespace lakehand::changes {

// Whether it is in the form that DMS writes to Kafka and Kinesis: {"data": {...}, "metadata": {...}}.
bool IsDmsMessage(const Value& message);

// Reads messages of that form.
class DmsMessages {
 public:
  // `source` outlives this.
  explicit DmsMessages(const Source& source) : source_(source), tables_(source) {}

  // False for a message that is nothing to the table, such as most control records.
  Result<bool> Read(Value& message, Record& record);

 private:
  Status SetTimes(const Value* metadata, Record& record);

  const Source& source_;
  TableFilter tables_;
  std::string position_;
};

}  // namespace lakehand::changes
