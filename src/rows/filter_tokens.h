#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace lakehand {

// A FilterToken is one word, value or symbol of a filter's text.
struct FilterToken {
  enum class Kind : std::uint8_t {
    kWord,
    kQuotedName,
    kString,
    kNumber,  // A number is anything unquoted that starts as one does, such as -1.5e3 or 2025-02-12.
    kSymbol,
    kEnd,
  };

  Kind kind = Kind::kEnd;
  std::string text;       // The text is without its quotes.
  std::string_view rest;  // `rest` is the filter's text from this token on.

  // Returns whether this is the given symbol, or the given keyword in any letter case.
  [[nodiscard]] bool Is(std::string_view keyword) const;
  // Returns a kUsage error that says `problem`, and where this token stands.
  [[nodiscard]] Error Wrong(std::string_view problem) const;
};

// Returns the tokens of `text`, of which the last is a kEnd. They point into `text`. Fails with kUsage.
Result<std::vector<FilterToken>> TokenizeFilter(std::string_view text);

}  // namespace lakehand
