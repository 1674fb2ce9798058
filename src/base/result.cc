#include "base/result.h"

#include <cstdio>
#include <cstdlib>

#include "base/secrets.h"
#include "base/text.h"

namespace lakehand {

Error Error::In(std::string_view subject) const {
  return {kind, WithoutSecrets(fmt::format("{}: {}", subject, message)), hint, retryable};
}

Error Error::WithHint(std::string advice) const { return {kind, message, std::move(advice), retryable}; }

Error Error::As(ErrorKind other) const { return {other, message, hint, retryable}; }

Error Error::Permanent() const { return {kind, message, hint, false}; }

Error Error::Retryable() const { return {kind, message, hint, true}; }

bool IsRetryable(const Error& error) {
  if (error.retryable) return *error.retryable;
  switch (error.kind) {
    case ErrorKind::kUsage:
    case ErrorKind::kNotFound:
    case ErrorKind::kCorrupt:
    case ErrorKind::kUnsupported:
      return false;
    case ErrorKind::kDenied:
      // A new run gets new credentials. Each service has its own code for expired ones, but all use this word.
      return Lower(error.message).contains("expired");
    default:
      return true;
  }
}

Error FormatError(ErrorKind kind, fmt::string_view format, fmt::format_args args) {
  return {kind, WithoutSecrets(fmt::vformat(format, args)), {}};
}

void Crash(std::string_view what, std::source_location where) {
  fmt::print(stderr, "lakehand: internal error at {}:{}: {}\n", where.file_name(), where.line(), what);
  std::abort();
}

}  // namespace lakehand
