#pragma once

// A value that an update did not change is marked twice: in Changes::unchanged and, where its type has room, by a
// placeholder in its column.

#include <cstdint>
#include <string_view>
#include <vector>

#include "rows/batches.h"

namespace lakehand::changes {

// Returns the column names in a value of Changes::unchanged, each with the character before it.
std::vector<std::string_view> MarksInUnchanged(std::string_view list);

// Returns whether the value is kUnchangedValue, or a list of just that.
bool IsPlaceholder(const arrow::Array& column, std::int64_t row);

}  // namespace lakehand::changes
