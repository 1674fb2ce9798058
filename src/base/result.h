#pragma once

#include <cstdint>
#include <expected>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace lakehand {

// An ErrorKind classifies a failure by what the caller should do next.
enum class ErrorKind : std::uint8_t {
  kFailed,       // No other kind applies.
  kUsage,        // The arguments or the configuration are wrong.
  kNotFound,     // Something is known to be absent. A denied request never has this kind.
  kDenied,       // The service refused the caller's identity.
  kCorrupt,      // The bytes are not what their format demands.
  kUnsupported,  // The input is valid but is refused, and the message names what is not supported.
  kTransient,    // A service failed or throttled, and repeating the request is harmless.
  kConflict,     // The operation lost a race or a lock, and nothing was applied.
  kUnknown,      // A conditional write may or may not have been applied. Read again, and delete nothing.
  kInterrupted,  // A signal cancelled the operation.
};

struct Error {
  ErrorKind kind = ErrorKind::kFailed;
  std::string message;  // The message says what failed, and on which table or file.
  std::string hint;     // The hint says what the user can do about it, and may be empty.
  // Whether a retry can help follows from the kind, unless `retryable` is set.
  std::optional<bool> retryable;

  // Returns a copy of this error with "`subject`: " before its message.
  [[nodiscard]] Error In(std::string_view subject) const;
  // Returns a copy of this error with `advice` as its hint.
  [[nodiscard]] Error WithHint(std::string advice) const;
  // Returns a copy of this error with `other` as its kind.
  [[nodiscard]] Error As(ErrorKind other) const;
  // Returns a copy of this error that no retry can mend, whatever its kind.
  [[nodiscard]] Error Permanent() const;
  // Returns a copy of this error that a retry may mend, whatever its kind.
  [[nodiscard]] Error Retryable() const;
};

// Returns whether running the same command again may get past `error`, with no person doing anything in between.
bool IsRetryable(const Error& error);

// Does the work of Fail, outside the template.
Error FormatError(ErrorKind kind, fmt::string_view format, fmt::format_args args);

// Returns an Error with a formatted message, in which secrets are masked (base/secrets.h).
template <typename... Args>
Error Fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  return FormatError(kind, format.get(), fmt::make_format_args(args...));
}

// A Result holds either a value or an Error. Ignoring one is a build error.
template <typename T>
class [[nodiscard]] Result : public std::expected<T, Error> {
 public:
  using std::expected<T, Error>::expected;
  Result(Error error) : std::expected<T, Error>(std::unexpect, std::move(error)) {}

  // Returns whether this result is an error of the given kind.
  [[nodiscard]] bool Is(ErrorKind kind) const { return !this->has_value() && this->error().kind == kind; }

  // Returns this result, with `subject` (a table, file or step) put before the message if it is an error.
  Result In(std::string_view subject) && {
    if (!this->has_value()) return this->error().In(subject);
    return std::move(*this);
  }
};

using Status = Result<void>;

// Converts the argument of LH_TRY to a Result. rows/arrow_result.h adds overloads for Arrow's own result types.
template <typename T>
Result<T> AsResult(Result<T> result) {
  return result;
}

// Prints `what` and aborts the process. Use it only for broken invariants, never for bad input.
[[noreturn]] void Crash(std::string_view what, std::source_location where = std::source_location::current());

}  // namespace lakehand

// Yields the value of a Result, or returns its error from the enclosing function. An early return skips the
// destructors of a half-built aggregate, so keep it out of braced initialisers.
#define LH_TRY(...)                                                  \
  ({                                                                 \
    auto lh_result = ::lakehand::AsResult(__VA_ARGS__);              \
    if (!lh_result.has_value()) return std::move(lh_result).error(); \
    *std::move(lh_result);                                           \
  })

// Crashes the process unless `condition` holds. Unlike `assert`, it stays in release builds.
#define LH_CHECK(condition) ((condition) ? void() : ::lakehand::Crash(#condition))
