#pragma once

#include <string>

#include "base/result.h"

namespace lakehand {

// InFile adds `path` to an error, unless the error already names that file, as a store's errors do.
inline Error InFile(const Error& error, const std::string& path) {
  return error.message.contains(path) ? error : error.In(path);
}

template <typename T>
Result<T> InFile(Result<T> result, const std::string& path) {
  if (!result) return InFile(result.error(), path);
  return result;
}

}  // namespace lakehand
