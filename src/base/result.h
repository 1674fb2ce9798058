#pragma once

#include <cstdint>
#include <expected>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace lakehand {

// Kinds are chosen by what the caller does next.
enum class ErrorKind : std::uint8_t {
  kFailed,       // none of the others
  kUsage,        // wrong arguments or configuration
  kNotFound,     // known to be absent; a denied request is never this
  kDenied,       // the service refused the caller's identity
  kCorrupt,      // the bytes are not what their format demands
  kUnsupported,  // sound input that is refused by name
  kTransient,    // a service failed or throttled, and repeating the request is harmless
  kConflict,     // lost a race or a lock; nothing was applied
  kUnknown,      // a conditional write may or may not have been applied: read again, delete nothing
  kInterrupted,  // cancelled by a signal
};

struct Error {
  ErrorKind kind = ErrorKind::kFailed;
  std::string message;  // what failed, and on which table or file
  std::string hint;     // what the user can do about it; may be empty

  // Puts "`subject`: " before the message.
  [[nodiscard]] Error In(std::string_view subject) const;
  [[nodiscard]] Error WithHint(std::string advice) const;
  [[nodiscard]] Error As(ErrorKind other) const;
};

Error FormatError(ErrorKind kind, fmt::string_view format, fmt::format_args args);

template <typename... Args>
Error Fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  return FormatError(kind, format.get(), fmt::make_format_args(args...));
}

// A value or an Error. Dropping one is a build error.
template <typename T>
class [[nodiscard]] Result : public std::expected<T, Error> {
 public:
  using std::expected<T, Error>::expected;
  Result(Error error) : std::expected<T, Error>(std::unexpect, std::move(error)) {}

  [[nodiscard]] bool Is(ErrorKind kind) const { return !this->has_value() && this->error().kind == kind; }

  // Names the table, file or step in the error, if there is one.
  Result In(std::string_view subject) && {
    if (!this->has_value()) return this->error().In(subject);
    return std::move(*this);
  }
};

using Status = Result<void>;

// What LH_TRY accepts. rows/arrow_result.h adds Arrow's own result types.
template <typename T>
Result<T> AsResult(Result<T> result) {
  return result;
}

// Ends the process. For broken invariants only, never for bad input.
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

// An assertion that stays in release builds.
#define LH_CHECK(condition) ((condition) ? void() : ::lakehand::Crash(#condition))
