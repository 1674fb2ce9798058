#pragma once

// The Read functions in this file read one value as the type of its column. Except for bytes, the value's text must not
// be blank or have spaces around it. Errors quote the value.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "changes/typing/column.h"

namespace lakehand::changes {

Result<bool> ReadBoolean(const Value& value);
Result<std::int64_t> ReadLong(const Value& value, const Typing& typing);
Result<double> ReadDouble(const Value& value, const Typing& typing);
// Returns the unscaled decimal, or nullopt for NaN and the infinities, which no decimal holds.
Result<std::optional<__int128>> ReadDecimal(const Value& value, const Typing& typing, int precision, int scale);
Result<std::string> ReadBytes(const Value& value, const Typing& typing);

// Returns the digits of a decimal that Kafka Connect or Avro has encoded as bytes, or nullopt if it cannot be decoded.
// The bytes are the number times ten to the `scale`, in big-endian two's complement. `value` holds those bytes, or
// their Base64.
std::optional<std::string> DecodeDecimal(const Value& value, int scale);
std::optional<std::string> FromBase64(std::string_view text);

// Returns a kCorrupt error that quotes the value and says that it is not `what`.
Error NotAError(const Value& value, std::string_view what);

}  // namespace lakehand::changes
