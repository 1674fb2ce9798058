#include "rows/filter_tokens.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "rows/column_names.h"

namespace lakehand {
namespace {

// A symbol comes before any other that it starts with.
constexpr std::array<std::string_view, 12> kFilterSymbols{"==", "!=", "<>", "<=", ">=", "=",
                                                          "<",  ">",  "(",  ")",  ",",  "."};

bool StartsWithDigit(std::string_view text) { return !text.empty() && text[0] >= '0' && text[0] <= '9'; }

bool StartsAsNumber(std::string_view text) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.starts_with('.')) text.remove_prefix(1);
  return StartsWithDigit(text);
}

// Text that is pasted from a document or a chat may have no-break spaces and curly quotes.
constexpr std::string_view kNoBreakSpace = "\u00a0";
constexpr std::array<std::string_view, 4> kCurlyQuotes{"\u2018", "\u2019", "\u201c", "\u201d"};

std::string_view WithoutLeadingSpace(std::string_view text) {
  for (text = Trim(text); text.starts_with(kNoBreakSpace);) text = Trim(text.substr(kNoBreakSpace.size()));
  return text;
}

// Takes the characters of a name, and those in `others`, off the front of `rest`.
std::string TakeRun(std::string_view& rest, std::string_view others) {
  std::string run;
  while (!rest.empty() && (IsNameCharacter(rest[0]) || others.contains(rest[0])) && !rest.starts_with(kNoBreakSpace)) {
    run += rest[0];
    rest.remove_prefix(1);
  }
  return run;
}

Error UnexpectedCharacter(const FilterToken& token) {
  const char c = token.rest.front();
  const Error error = token.Wrong(fmt::format("'{}' is not understood", c));
  if (c == '&' || c == '|' || c == '!') return error.WithHint("Write AND, OR and NOT.");
  if (c == ';') return error.WithHint("Leave the semicolon out: this is a condition, and not a statement.");
  if (c == '[') return error.WithHint("A list of values goes in parentheses. Lists and maps cannot be looked into.");
  return error.WithHint(
      "A condition compares a column with a value, and has no arithmetic or casts. A name with such a character goes "
      "in double quotes, and text in single quotes.");
}

Result<FilterToken> TakeToken(std::string_view& rest) {
  using Kind = FilterToken::Kind;
  FilterToken token{.rest = rest};
  const auto begins = [&](std::string_view start) { return rest.starts_with(start); };
  if (std::ranges::any_of(kCurlyQuotes, begins)) {
    return token.Wrong("a quote is curly").WithHint("Type a straight one: '");
  }
  if (begins("'") || begins("\"") || begins("`")) {
    token.kind = begins("'") ? Kind::kString : Kind::kQuotedName;
    auto text = TakeQuoted(rest);
    if (!text) return token.Wrong("a quote is not closed").WithHint("Within quotes, write a quote twice: 'O''Brien'.");
    token.text = *std::move(text);
  } else if (StartsAsNumber(rest)) {
    token.kind = Kind::kNumber;
    token.text = TakeRun(rest, "+-.:");
  } else if (IsNameCharacter(rest.front())) {
    token.kind = Kind::kWord;
    token.text = TakeRun(rest, "");
  } else if (const auto* symbol = std::ranges::find_if(kFilterSymbols, begins); symbol != kFilterSymbols.end()) {
    token.kind = Kind::kSymbol;
    token.text = *symbol;
    rest.remove_prefix(symbol->size());
  } else {
    return UnexpectedCharacter(token);
  }
  return token;
}

}  // namespace

bool FilterToken::Is(std::string_view keyword) const {
  return (kind == Kind::kWord || kind == Kind::kSymbol) && EqualsIgnoringCase(text, keyword);
}

Error FilterToken::Wrong(std::string_view problem) const {
  if (rest.empty()) return Fail(ErrorKind::kUsage, "{}, at the end", problem);
  const std::string shown = fmt::format("{:.40}", rest);
  return Fail(ErrorKind::kUsage, "{}, at: {}{}", problem, shown, shown.size() < rest.size() ? "..." : "");
}

Result<std::vector<FilterToken>> TokenizeFilter(std::string_view text) {
  std::vector<FilterToken> tokens;
  for (text = WithoutLeadingSpace(text); !text.empty(); text = WithoutLeadingSpace(text)) {
    tokens.push_back(LH_TRY(TakeToken(text)));
  }
  tokens.emplace_back();
  return tokens;
}

}  // namespace lakehand
