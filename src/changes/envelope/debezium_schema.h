#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "changes/record.h"

namespace lakehand::changes {

// Returns the type of the rows that a Kafka Connect schema describes, whether it is an envelope's or a flattened row's.
Result<FeedType> ParseDebeziumSchema(std::string_view json, bool is_envelope);
// Returns the type that the Kafka Connect schema of a message's key describes. It need not be a struct.
Result<FeedType> ParseKeySchema(std::string_view json);

// Returns the type that a logical name of Kafka Connect or Debezium stands for, or nullopt if the name is not a known
// one. `parameters` may be null.
Result<std::optional<FeedType>> LogicalType(const std::string& name, const Json* parameters);

}  // namespace lakehand::changes
