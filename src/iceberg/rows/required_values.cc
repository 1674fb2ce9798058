#include "iceberg/rows/required_values.h"

#include <arrow/api.h>

namespace lakehand::iceberg {
namespace {

using ArrayDataPtr = std::shared_ptr<arrow::ArrayData>;

// An EnclosingStruct links a member to the structs round it, as far as the nearest list or map.
struct EnclosingStruct {
  const arrow::ArrayData& data;
  const EnclosingStruct* outer = nullptr;
};

// Returns whether a member's row belongs to no struct, or to one that is null.
bool IsUnusedRow(std::int64_t row, const EnclosingStruct* enclosing) {
  for (; enclosing != nullptr; enclosing = enclosing->outer) {
    row -= enclosing->data.offset;
    if (row < 0 || row >= enclosing->data.length || enclosing->data.IsNull(row)) return true;
  }
  return false;
}

Result<ArrayDataPtr> Require(const arrow::Field& field, const ArrayDataPtr& data, const EnclosingStruct* enclosing) {
  ArrayDataPtr result = data->Copy();
  if (!field.nullable() && data->type->id() != arrow::Type::NA && data->GetNullCount() > 0) {
    for (std::int64_t row = 0; row < data->length; ++row) {
      if (data->IsNull(row) && !IsUnusedRow(row, enclosing))
        return Fail(ErrorKind::kCorrupt, "'{}' is required, but a row has no value for it", field.name());
    }
    result->buffers[0] = nullptr;
    result->null_count = 0;
  }
  const EnclosingStruct inner{*data, enclosing};
  const bool is_struct = data->type->id() == arrow::Type::STRUCT;
  for (int i = 0; i < data->type->num_fields(); ++i) {
    result->child_data[i] = LH_TRY(Require(*data->type->field(i), data->child_data[i], is_struct ? &inner : nullptr));
  }
  return result;
}

}  // namespace

Result<ArrayPtr> WithRequiredValues(const arrow::Field& field, const ArrayPtr& column) {
  return arrow::MakeArray(LH_TRY(Require(field, column->data(), nullptr)));
}

}  // namespace lakehand::iceberg
