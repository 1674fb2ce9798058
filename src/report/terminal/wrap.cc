#include "report/terminal/wrap.h"

#include <algorithm>
#include <cstdint>

#include <utf8proc.h>

namespace lakehand::report {
namespace {

// Takes one character off the front of `text`, and returns its width. A byte that is not UTF-8 takes one column.
std::size_t TakeCharacterWidth(std::string_view& text) {
  std::int32_t character = 0;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const std::uint8_t*>(text.data()), std::ssize(text), &character);
  text.remove_prefix(std::max<std::ptrdiff_t>(length, 1));
  return length > 1 ? utf8proc_charwidth(character) : 1;
}

}  // namespace

std::size_t DisplayWidth(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) width += TakeCharacterWidth(text);
  return width;
}

std::string_view StartWithin(std::string_view text, std::size_t width) {
  std::size_t used = 0;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t taken_bytes = text.size() - rest.size();
    used += TakeCharacterWidth(rest);
    if (used > width) return text.substr(0, taken_bytes);
  }
  return text;
}

std::vector<std::string_view> WrapLine(std::string_view line, std::size_t width) {
  std::vector<std::string_view> parts;
  std::size_t start = 0;  // The part being filled begins at `start`.
  std::size_t used = 0;
  for (std::size_t end = 0; end < line.size();) {
    const std::size_t word = line.find_first_not_of(' ', end);
    if (word == std::string_view::npos) break;
    const std::size_t word_end = std::min(line.find(' ', word), line.size());
    const std::size_t word_width = DisplayWidth(line.substr(word, word_end - word));
    used += word - end + word_width;
    if (used > width && end > start) {
      parts.push_back(line.substr(start, end - start));
      start = word;
      used = word_width;
    }
    end = word_end;
  }
  parts.push_back(line.substr(start));
  return parts;
}

}  // namespace lakehand::report
