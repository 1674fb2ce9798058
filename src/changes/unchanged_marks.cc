#include "changes/unchanged_marks.h"

#include <arrow/api.h>

#include "changes/source.h"

namespace lakehand::changes {

std::vector<std::string_view> MarksInUnchanged(std::string_view list) {
  std::vector<std::string_view> marks;
  while (!list.empty()) {
    marks.push_back(list.substr(0, list.find_first_of(",?", 1)));
    list.remove_prefix(marks.back().size());
  }
  return marks;
}

bool IsPlaceholder(const arrow::Array& column, std::int64_t row) {
  if (column.IsNull(row)) return false;
  if (arrow::is_binary_like(column.type_id())) {
    return static_cast<const arrow::BinaryArray&>(column).GetView(row) == kUnchangedValue;
  }
  if (column.type_id() != arrow::Type::LIST) return false;
  const auto& list = static_cast<const arrow::ListArray&>(column);
  return list.value_length(row) == 1 && IsPlaceholder(*list.values(), list.value_offset(row));
}

}  // namespace lakehand::changes
