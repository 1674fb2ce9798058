#pragma once

#include <cstdint>

#include "base/result.h"

namespace lakehand {

// While a DocumentLimit lives, its thread refuses to hold a document of more than `most_bytes`: an HTTP reply, a local
// file that is read whole, or what a stream unpacks to. So many documents can be read side by side without a request
// for their sizes, and the caller comes back for the large ones with fewer threads.
class DocumentLimit {
 public:
  explicit DocumentLimit(std::int64_t most_bytes);
  ~DocumentLimit();
  DocumentLimit(const DocumentLimit&) = delete;
  DocumentLimit& operator=(const DocumentLimit&) = delete;

  [[nodiscard]] bool was_exceeded() const { return was_exceeded_; }

  // Fails with kFailed, which no request is repeated for, if this thread has a limit below `size_bytes`.
  static Status Check(std::int64_t size_bytes);

 private:
  std::int64_t most_bytes_;
  DocumentLimit* outer_;
  bool was_exceeded_ = false;
};

}  // namespace lakehand
