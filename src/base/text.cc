#include "base/text.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <ranges>

namespace lakehand {
namespace {

char LowerLetter(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
char UpperLetter(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c; }

std::size_t NextCharacter(std::string_view utf8, std::size_t at) {
  ++at;
  while (at < utf8.size() && (utf8[at] & 0xC0) == 0x80) ++at;
  return at;
}

std::size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const std::size_t replace = diagonal + (LowerLetter(letter) == LowerLetter(b[j]) ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replace, row[j] + 1, diagonal + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string Lower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), LowerLetter);
  return result;
}

std::string Upper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), UpperLetter);
  return result;
}

bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, LowerLetter, LowerLetter);
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const std::size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : std::views::split(text, separator)) parts.emplace_back(part);
  return parts;
}

std::string Hex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) fmt::format_to(std::back_inserter(text), "{:02x}", static_cast<unsigned char>(byte));
  return text;
}

std::optional<std::string> FromHex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(2)) {
    std::uint8_t byte = 0;
    if (std::from_chars(text.data(), text.data() + 2, byte, 16).ptr != text.data() + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::optional<bool> ParseBoolean(std::string_view text) {
  const std::string word = Lower(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

std::optional<std::int64_t> ParseInt(std::string_view text) {
  std::int64_t value = 0;
  const auto parsed = std::from_chars(text.begin(), text.end(), value);
  if (parsed.ec != std::errc() || parsed.ptr != text.end()) return std::nullopt;
  return value;
}

Result<std::int64_t> ParseSize(std::string_view text) {
  double size = 0;
  const auto parsed = std::from_chars(text.begin(), text.end(), size);
  const std::string unit = Lower(Trim({parsed.ptr, text.end()}));
  bool known_unit = unit.empty() || unit == "b";
  for (const char letter : std::string_view("kmgt")) {
    if (known_unit) break;
    size *= 1024;
    known_unit = unit[0] == letter && (unit.size() == 1 || unit.substr(1) == "b" || unit.substr(1) == "ib");
  }
  if (parsed.ec == std::errc() && known_unit && size >= 0 && size < 1e18) return static_cast<std::int64_t>(size);
  return Fail(ErrorKind::kUsage, "'{}' is not a size such as 256MB or 2GB", text);
}

bool MatchesGlob(std::string_view pattern, std::string_view text) {
  std::size_t p = 0;
  std::size_t t = 0;
  // `last_star` holds the positions in the pattern and the text from which to retry, with the last `*` matching more.
  std::optional<std::pair<std::size_t, std::size_t>> last_star;
  while (t < text.size()) {
    if (p < pattern.size() && pattern[p] == '*') {
      last_star = {++p, t};
    } else if (p < pattern.size() && (pattern[p] == '?' || pattern[p] == text[t])) {
      t = pattern[p++] == '?' ? NextCharacter(text, t) : t + 1;
    } else if (last_star) {
      p = last_star->first;
      t = last_star->second = NextCharacter(text, last_star->second);
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

std::optional<std::string> Nearest(std::string_view word, std::span<const std::string> candidates) {
  std::optional<std::string> best;
  std::size_t best_distance = std::min(std::max<std::size_t>(2, word.size() / 3) + 1, word.size());
  for (const std::string& candidate : candidates) {
    if (const std::size_t distance = EditDistance(word, candidate); distance < best_distance) {
      best = candidate;
      best_distance = distance;
    }
  }
  return best;
}

std::string ShellWord(std::string_view text) {
  constexpr std::string_view kPlain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:@";
  if (!text.empty() && text.find_first_not_of(kPlain) == std::string_view::npos) return std::string(text);
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return word + '\'';
}

}  // namespace lakehand
