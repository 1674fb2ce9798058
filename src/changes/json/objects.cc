#include "changes/json/objects.h"

#include "base/text.h"
#include "changes/names.h"

namespace lakehand::changes {
namespace {

constexpr std::size_t kNone = std::string_view::npos;
constexpr std::string_view kSpace = " \t\r\n";
constexpr std::string_view kNull = "null";

// Returns the length of the comment that `text` starts with: 0 if there is none, or kNone if it does not end in `text`.
std::size_t CommentBytes(std::string_view text) {
  if (text.starts_with("//") || text.starts_with('#')) return text.find_first_of("\r\n");
  if (!text.starts_with("/*")) return 0;
  const std::size_t close = text.find("*/", 2);
  return close == kNone ? kNone : close + 2;
}

std::string_view AfterComments(std::string_view text) {
  while (true) {
    text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
    const std::size_t comment = CommentBytes(text);
    if (comment == 0 || comment == kNone) return text;
    text.remove_prefix(comment);
  }
}

// Returns the length of the object that `text` starts with, or kNone if it does not end in `text`.
std::size_t ObjectBytes(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1 : 0;
    } else if (text[at] == '{') {
      ++depth;
    } else if (text[at] == '}' && --depth == 0) {
      return at + 1;
    }
  }
  return kNone;
}

}  // namespace

bool LooksLikeJson(std::string_view head) {
  head = AfterComments(head);
  if (!head.starts_with('[')) return head.starts_with('{');
  head = AfterComments(head.substr(1));
  return head.starts_with('{') || head.starts_with(']');
}

std::optional<std::size_t> StartOfJsonLines(std::string_view head) {
  const std::string_view rest = AfterComments(head);
  const std::string_view line = Trim(rest.substr(0, rest.find('\n')));
  if (!line.starts_with('{') || ObjectBytes(line) != line.size()) return std::nullopt;
  return head.size() - rest.size();
}

Result<Value*> JsonObjects::Next() {
  if (LH_TRY(SkipToObject())) return TakeObject();
  if (!is_in_array_) return nullptr;
  return Fail(ErrorKind::kCorrupt, "the file ends within a JSON array").WithHint("Its upload may have failed.");
}

Result<bool> JsonObjects::SkipToObject() {
  for (bool is_all = false;;) {
    const std::string_view text = stream_.text();
    offset_ = stream_.offset();
    if (text.starts_with('{')) return true;
    const std::size_t comment = CommentBytes(text);
    if (!is_all && (text.size() < kNull.size() || comment == kNone)) {
      is_all = !LH_TRY(stream_.Fill());
    } else if (text.empty() || (comment == kNone && !text.starts_with("/*"))) {
      return false;
    } else if (comment != 0 && comment != kNone) {
      stream_.Consume(comment);
    } else if (text.starts_with(kNull)) {
      stream_.Consume(kNull.size());
    } else if (kSpace.contains(text[0]) || text[0] == ',') {
      stream_.Consume(1);
    } else if (text[0] == (is_in_array_ ? ']' : '[')) {
      is_in_array_ = !is_in_array_;
      stream_.Consume(1);
    } else {
      return Fail(ErrorKind::kCorrupt, "{} is not a JSON object", Quoted(text.substr(0, text.find_first_of("\r\n"))));
    }
  }
}

Result<Value*> JsonObjects::TakeObject() {
  if (has_line_each_) {
    std::size_t end = stream_.text().find('\n');
    if (end == kNone && LH_TRY(stream_.Fill())) end = stream_.text().find('\n');
    const std::string_view line = stream_.text().substr(0, end);
    if (auto object = parser_.ParsePadded(line)) {
      stream_.Consume(line.size());
      return object;
    }
    has_line_each_ = false;
  }
  std::size_t bytes = ObjectBytes(stream_.text());
  for (; bytes == kNone; bytes = ObjectBytes(stream_.text())) {
    if (LH_TRY(stream_.Fill())) continue;
    return Fail(ErrorKind::kCorrupt, "not valid JSON: the object that starts here is never closed");
  }
  const std::string_view text = stream_.text().substr(0, bytes);
  stream_.Consume(bytes);
  return parser_.ParsePadded(text);
}

}  // namespace lakehand::changes
