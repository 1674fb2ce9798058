#pragma once

#include <memory>
#include <string_view>

#include "base/result.h"
#include "changes/value.h"

namespace lakehand::changes {

// Turns one JSON object or array into Values, which last until the next call. Numbers keep their spelling.
class JsonParser {
 public:
  // An object under the outermost object's member `unopened` gets its text but no members, which is much quicker.
  explicit JsonParser(std::string_view unopened = {});
  ~JsonParser();

  // TextStream::kPadding readable bytes follow `text`.
  Result<Value*> ParsePadded(std::string_view text);
  Result<Value*> Parse(std::string_view text);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace lakehand::changes
