#include "capture/postgres/rows/copy_decoder.h"

#include <algorithm>
#include <utility>

namespace lakehand::postgres {
namespace {

char UnescapedInCopy(char letter) {
  constexpr std::string_view kLetters = "nrtbfv";
  constexpr std::string_view kCharacters = "\n\r\t\b\f\v";
  const std::size_t found = kLetters.find(letter);
  return found == std::string_view::npos ? letter : kCharacters[found];
}

// Writes the field without its escapes at `room`, and returns that text.
std::string_view UnescapeCopyField(std::string_view field, char* room) {
  std::size_t size = 0;
  while (!field.empty()) {
    const std::size_t plain = field.copy(room + size, field.find('\\'));
    size += plain;
    if (plain + 1 >= field.size()) break;
    room[size++] = UnescapedInCopy(field[plain + 1]);
    field.remove_prefix(plain + 2);
  }
  return {room, size};
}

Error MalformedCopyLine() { return Fail(ErrorKind::kCorrupt, "a row of COPY does not have the table's columns"); }

}  // namespace

CopyDecoder::CopyDecoder(const RowLayout& layout, std::int64_t time_us, std::string position)
    : layout_(layout),
      time_us_(time_us),
      position_(std::move(position)),
      rows_(layout),
      cells_(layout.columns.empty() ? 0 : layout.columns.back().place + 1) {}

Status CopyDecoder::Add(std::string_view line) {
  if (!line.ends_with('\n')) return MalformedCopyLine();
  line.remove_suffix(1);
  std::size_t backslash = line.find('\\');
  if (backslash != std::string_view::npos && unescaped_.size() < line.size()) unescaped_.resize(line.size());
  std::size_t start = 0;
  for (const CapturedColumn& column : layout_.columns) {
    if (start > line.size()) return MalformedCopyLine();
    const std::size_t end = std::min(line.find('\t', start), line.size());
    const std::string_view field = line.substr(start, end - start);
    Cell& cell = cells_[column.place];
    if (backslash > end) {
      cell = {Cell::Kind::kText, field};
    } else {
      cell = field == "\\N" ? Cell() : Cell{Cell::Kind::kText, UnescapeCopyField(field, unescaped_.data() + start)};
      backslash = line.find('\\', end);
    }
    start = end + 1;
  }
  if (start < line.size() + (layout_.columns.empty() ? 0 : 1)) return MalformedCopyLine();
  return rows_.Add(cells_, changes::Op::kInsert, time_us_, position_);
}

}  // namespace lakehand::postgres
