#pragma once

// This header names what lies under a captured pipeline's location (docs/formats/checkpoint.md).

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/ids.h"

namespace lakehand::capture {

// A FileName is that of a captured file. Among the files that count, names sort in the order of writing.
struct FileName {
  std::int64_t number = 0;  // This is the number of the commit that is to make the file count.
  std::string writer;
  std::int64_t place = 0;  // The place tells apart the files of one commit.

  // Returns nullopt unless `name` is exactly what Format gives.
  static std::optional<FileName> Parse(std::string_view name);
  [[nodiscard]] std::string Format() const;
};

std::string NewWriterId(IdGenerator& ids);
std::string CheckpointPathOf(const std::string& location);

}  // namespace lakehand::capture
