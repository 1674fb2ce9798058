#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace lakehand {

// Letter case here is ASCII's.
std::string Lower(std::string_view text);
std::string Upper(std::string_view text);
bool EqualsIgnoringCase(std::string_view a, std::string_view b);

std::string_view Trim(std::string_view text);
// The parts point into `text`. Empty text has no parts.
std::vector<std::string_view> Split(std::string_view text, char separator);
std::string Hex(std::string_view bytes);

// Reads true, yes or on, and false, no or off, in any letter case.
std::optional<bool> ParseBoolean(std::string_view text);
std::optional<std::int64_t> ParseInt(std::string_view text);
// 512MB, 2g, 1.5GiB or plain bytes. Units are powers of 1024. Failure is kUsage.
Result<std::int64_t> ParseSize(std::string_view text);

// `*` matches any run of characters and `?` any one.
bool MatchesGlob(std::string_view pattern, std::string_view text);
// The candidate that `word` is most likely a misspelling of, if any is close.
std::optional<std::string> Nearest(std::string_view word, std::span<const std::string> candidates);

}  // namespace lakehand
