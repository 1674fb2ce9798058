#pragma once

// Reads one value as the type of its column. Except for bytes, its text is neither blank nor has spaces around it.
// Errors quote the value.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "changes/typing/column.h"

namespace lakehand::changes {

Result<bool> ReadBoolean(const Value& value);
Result<std::int64_t> ReadLong(const Value& value, const Typing& typing);
Result<double> ReadDouble(const Value& value, const Typing& typing);
// Nothing for NaN and the infinities, which no decimal holds.
Result<std::optional<__int128>> ReadDecimal(const Value& value, const Typing& typing, int precision, int scale);
Result<std::string> ReadBytes(const Value& value, const Typing& typing);

// The number that Kafka Connect and Avro code as bytes: big-endian two's complement, times ten to the `scale`.
// `value` is those bytes, or their Base64.
std::optional<std::string> DecodeDecimal(const Value& value, int scale);
std::optional<std::string> FromBase64(std::string_view text);
std::optional<std::string> FromHex(std::string_view text);

Error NotA(const Value& value, std::string_view what);

}  // namespace lakehand::changes
