#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "changes/typing/column.h"

namespace lakehand::changes {

inline constexpr std::size_t kUuidBytes = 16;

// Gives a value another spelling, or nothing if it keeps its own. Errors quote the value.
using Respell = Result<std::optional<std::string>> (*)(const Value& value, const Typing& typing);

// A decimal that the feed has coded, as digits.
Result<std::optional<std::string>> SpellDecimal(const Value& value, const Typing& typing);
// A value that its schema does not call text, for a column of text.
Result<std::optional<std::string>> SpellAsText(const Value& value, const Typing& typing);
// For a column that is declared as uuid: in lower case, with dashes.
Result<std::optional<std::string>> SpellUuid(const Value& value, const Typing& typing);
// For a column that is declared as time: like 08:30:00, with a fraction if it has one.
Result<std::optional<std::string>> SpellTimeOfDay(const Value& value, const Typing& typing);

// `bytes` has kUuidBytes.
std::string UuidText(std::string_view bytes);

}  // namespace lakehand::changes
