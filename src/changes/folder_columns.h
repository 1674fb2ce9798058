#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "changes/change_file.h"

namespace lakehand::changes {

// A column's value in a folder's name, as in country=DE.
struct FolderValue {
  std::string name;                 // as it is stored
  std::optional<std::string> text;  // nothing for null
};

// Those of `path` that the pipeline declares, or needs as key, order or event time. Other folders only sort files.
std::vector<FolderValue> FolderValuesOf(std::string_view path, const Source& source);
bool Holds(std::span<const FolderValue> values, std::string_view column);

// Adds each of `values` that `rows` has no column for.
Result<BatchPtr> WithFolderColumns(BatchPtr rows, std::span<const FolderValue> values, const ChangeFile& file,
                                   Caveats& caveats);

}  // namespace lakehand::changes
