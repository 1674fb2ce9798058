#include "base/document_limit.h"

#include <utility>

namespace lakehand {
namespace {

thread_local DocumentLimit* current_document_limit = nullptr;

}  // namespace

DocumentLimit::DocumentLimit(std::int64_t most_bytes)
    : most_bytes_(most_bytes), outer_(std::exchange(current_document_limit, this)) {}

DocumentLimit::~DocumentLimit() { current_document_limit = outer_; }

Status DocumentLimit::Check(std::int64_t size_bytes) {
  DocumentLimit* limit = current_document_limit;
  if (limit == nullptr || size_bytes <= limit->most_bytes_) return {};
  limit->was_exceeded_ = true;
  return Fail(ErrorKind::kFailed, "it has more than {} bytes, and is left for later", limit->most_bytes_);
}

}  // namespace lakehand
