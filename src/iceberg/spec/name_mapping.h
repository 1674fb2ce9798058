#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/spec/schema.h"

namespace lakehand::iceberg {

inline constexpr const char* kNameMappingProperty = "schema.name-mapping.default";

// A NameMapping gives field ids to the columns of files that have none. It stands for a row, or for one field.
struct NameMapping {
  std::optional<std::int64_t> id;
  std::vector<NameMapping> children;
  std::map<std::string, std::size_t, std::less<>> child_by_name;  // A child may have several names, or none.

  // Returns the child that has exactly this name, or null if there is none.
  [[nodiscard]] const NameMapping* Find(std::string_view name) const;
};

// Parses the value of kNameMappingProperty. Fails with kCorrupt if it is no name mapping.
Result<NameMapping> ParseNameMapping(std::string_view text);
// Returns the mapping in which each of `fields` has only its own name. The children are in the order of the fields.
NameMapping NameMappingOf(std::span<const Field> fields);

}  // namespace lakehand::iceberg
