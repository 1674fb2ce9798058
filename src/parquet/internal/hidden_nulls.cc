#include "parquet/internal/hidden_nulls.h"

#include <functional>

#include <arrow/api.h>

namespace lakehand::parquet {
namespace {

using ArrayDataPtr = std::shared_ptr<arrow::ArrayData>;
// An IsVisible says whether a row of an array lies under no null struct.
using IsVisible = std::function<bool(std::int64_t)>;

bool HasVisibleNull(const arrow::ArrayData& data, const IsVisible& is_visible) {
  for (std::int64_t row = 0; row < data.length; ++row) {
    if (data.IsNull(row) && is_visible(row)) return true;
  }
  return false;
}

ArrayDataPtr DropHiddenNulls(const ArrayDataPtr& data, bool is_required, const IsVisible& is_visible) {
  ArrayDataPtr copy = data->Copy();
  const IsVisible is_child_visible = [&](std::int64_t child_row) {
    if (data->type->id() != arrow::Type::STRUCT) return true;
    const std::int64_t row = child_row - data->offset;
    return row >= 0 && row < data->length && data->IsValid(row) && is_visible(row);
  };
  for (int child = 0; child < data->type->num_fields(); ++child) {
    copy->child_data[child] =
        DropHiddenNulls(data->child_data[child], !data->type->field(child)->nullable(), is_child_visible);
  }
  if (is_required && data->buffers[0] && data->GetNullCount() > 0 && !HasVisibleNull(*data, is_visible)) {
    copy->buffers[0] = nullptr;
    copy->null_count = 0;
  }
  return copy;
}

}  // namespace

ArrayPtr WithoutHiddenNulls(const ArrayPtr& values) {
  if (values->num_fields() == 0) return values;
  return arrow::MakeArray(DropHiddenNulls(values->data(), false, [](std::int64_t) { return true; }));
}

}  // namespace lakehand::parquet
