#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace lakehand::cli {

inline constexpr std::int64_t kMaxYamlBytes = 1 << 20;

// A YAML value with its aliases and merge keys resolved.
struct YamlValue {
  enum class Kind : std::uint8_t { kNothing, kText, kList, kMap };

  [[nodiscard]] const YamlValue* Member(std::string_view name) const;

  Kind kind = Kind::kNothing;
  int line = 0;     // from 1; for a member of a map, that of its key
  std::string key;  // if it is a member of a map
  std::string text;
  std::vector<YamlValue> children;
};

// Errors are kUsage, and name `file` and the line.
Result<YamlValue> ParseYaml(std::string_view text, std::string_view file);

}  // namespace lakehand::cli
