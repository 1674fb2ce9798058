#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "changes/json/parser.h"
#include "changes/text_stream.h"

namespace lakehand::changes {

// Whether a file that starts so is JSON, perhaps below comments.
bool LooksLikeJson(std::string_view head);
// Where its first object begins, if that has a line to itself.
std::optional<std::size_t> StartOfJsonLines(std::string_view head);

// The objects of a JSON file: one a line, pretty-printed, back to back, or in an array. Comments between them are
// skipped, and so is `null`, which is how a tombstone is saved.
class JsonObjects {
 public:
  // `stream` outlives this. JsonParser explains `unopened`.
  JsonObjects(TextStream& stream, std::string_view unopened) : stream_(stream), parser_(unopened) {}

  // Null at the end. The object lasts until the next call.
  Result<Value*> Next();
  // Where the last object, or the fault, begins.
  [[nodiscard]] std::int64_t offset() const { return offset_; }

 private:
  Result<bool> SkipToObject();
  Result<Value*> TakeObject();

  TextStream& stream_;
  JsonParser parser_;
  std::int64_t offset_ = 0;
  bool is_in_array_ = false;
  bool has_line_each_ = true;  // so far; finding a line's end is quicker than counting brackets
};

}  // namespace lakehand::changes
