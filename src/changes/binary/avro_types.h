#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "avro/schema.h"
#include "changes/record.h"

namespace lakehand::changes {

// What a value of this type holds, by its logical type or its name in Kafka Connect. A union of null and one type is
// that type. Any other union, and a record that holds itself, is kUnsupported.
Result<FeedType> FeedTypeOf(const avro::Type& type);

// Spark before 3.0, and later on request, counts days in the Julian calendar. It says so in its files' metadata, which
// `value_of` looks up. INT96 times have a switch of their own.
bool IsJulianFile(const std::function<std::optional<std::string>(std::string_view key)>& value_of, bool of_int96);
// Marks every date and timestamp in `type`.
void MarkAsJulian(FeedType& type);

}  // namespace lakehand::changes
