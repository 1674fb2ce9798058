#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace lakehand {

// Lower, Upper and EqualsIgnoringCase know the letter case of ASCII only.
std::string Lower(std::string_view text);
std::string Upper(std::string_view text);
bool EqualsIgnoringCase(std::string_view a, std::string_view b);

// Returns `text` without the spaces, tabs and line breaks at its ends.
std::string_view Trim(std::string_view text);
// Returns the parts of `text` between separators. The parts point into `text`. Empty text has no parts.
std::vector<std::string_view> Split(std::string_view text, char separator);
// Returns two lower-case hex digits for each byte.
std::string Hex(std::string_view bytes);
// Returns the bytes that pairs of hex digits stand for, in either letter case, or nullopt for other text.
std::optional<std::string> FromHex(std::string_view text);

// Reads true, yes or on, and false, no or off, in any letter case. Returns nullopt for any other text.
std::optional<bool> ParseBoolean(std::string_view text);
// Reads a decimal integer. Returns nullopt unless the whole of `text` is one that fits in 64 bits.
std::optional<std::int64_t> ParseInt(std::string_view text);
// Returns the bytes in a size such as 512MB, 2g, 1.5GiB or a plain number. Units are powers of 1024. Fails with kUsage
// if `text` is not a size.
Result<std::int64_t> ParseSize(std::string_view text);

// Returns whether all of `text` matches `pattern`, in which `*` matches any sequence of characters and `?` any one.
bool MatchesGlob(std::string_view pattern, std::string_view text);
// Returns the candidate that `word` is most likely a misspelling of, or nullopt if none is close.
std::optional<std::string> Nearest(std::string_view word, std::span<const std::string> candidates);

// Returns `text` as one word of a POSIX shell, quoted if need be, for a command that the user may paste.
std::string ShellWord(std::string_view text);

}  // namespace lakehand
