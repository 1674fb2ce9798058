// This file finds the rows of a batch for which a filter holds.

#include <algorithm>
#include <span>

#include <arrow/compute/api_vector.h>
#include <arrow/util/bitmap_generate.h>

#include "rows/arrow_result.h"
#include "rows/column_names.h"
#include "rows/filter.h"
#include "rows/values_impl.h"

namespace lakehand {
namespace {

// A RowMask has a byte for each row, which is 1 or 0.
using RowMask = std::vector<std::uint8_t>;

// Returns the column at `path`. It is null wherever a struct above it is.
Result<ArrayPtr> ColumnAt(const arrow::RecordBatch& batch, const ColumnPath& path) {
  ArrayPtr column = path.empty() ? nullptr : batch.GetColumnByName(path.front());
  for (std::size_t depth = 1; column && depth < path.size(); ++depth) {
    const auto parent = std::dynamic_pointer_cast<arrow::StructArray>(column);
    const int member = parent ? parent->struct_type()->GetFieldIndex(path[depth]) : -1;
    column = member < 0 ? nullptr : parent->field(member);
    if (column && column->type_id() != arrow::Type::NA) column = LH_TRY(parent->GetFlattenedField(member));
  }
  if (!column) return Fail(ErrorKind::kFailed, "the rows lack the column {}, which the filter reads", ColumnText(path));
  return column;
}

template <typename ValueAt, typename Test>
void MarkRows(const ValueAt& value_at, const Test& test, std::span<std::uint8_t> mask) {
  for (std::size_t row = 0; row < mask.size(); ++row) mask[row] = test(value_at(row)) ? 1 : 0;
}

// Marks the rows whose values pass the filter's comparison, whether or not they are null.
template <typename ValueAt>
Status MarkCompared(const Filter& filter, const ValueAt& value_at, std::span<std::uint8_t> mask) {
  using Op = Filter::Op;
  using Value = decltype(value_at(0));
  constexpr bool kIsText = std::is_same_v<Value, std::string_view>;
  // A vector of bool cannot be sorted in place.
  using Held = std::conditional_t<std::is_same_v<Value, bool>, int, Value>;
  const Error misfit = Fail(ErrorKind::kFailed, "the filter does not fit the column {}", ColumnText(filter.column));
  std::vector<Held> values;
  for (const Literal& literal : filter.values) {
    const auto* value = std::get_if<std::conditional_t<kIsText, std::string, Value>>(&literal);
    if (value == nullptr) return misfit;
    values.push_back(static_cast<Held>(*value));
  }
  const auto is_less = [](Held a, Held b) { return std::is_lt(CompareValues(a, b)); };
  const auto mark = [&](bool wanted, const auto& test) {
    MarkRows(value_at, [&](Value value) { return test(static_cast<Held>(value)) == wanted; }, mask);
    return Status();
  };
  if (filter.op == Op::kIn || filter.op == Op::kNotIn) {
    std::ranges::sort(values, is_less);
    return mark(filter.op == Op::kIn, [&](Held value) { return std::ranges::binary_search(values, value, is_less); });
  }
  if (values.size() != 1) return misfit;
  const Held other = values.front();
  if (filter.op == Op::kLess || filter.op == Op::kGreaterOrEqual) {
    return mark(filter.op == Op::kLess, [&](Held value) { return is_less(value, other); });
  }
  if (filter.op == Op::kGreater || filter.op == Op::kLessOrEqual) {
    return mark(filter.op == Op::kGreater, [&](Held value) { return is_less(other, value); });
  }
  if constexpr (kIsText) {
    return mark(filter.op == Op::kStartsWith, [&](Held value) { return value.starts_with(other); });
  } else {
    return misfit;
  }
}

Result<RowMask> EvaluateOnColumn(const Filter& filter, const arrow::Array& column) {
  const bool wants_nulls = filter.op == Filter::Op::kIsNull;
  RowMask mask(column.length(), wants_nulls ? 0 : 1);
  if (!wants_nulls && filter.op != Filter::Op::kIsNotNull && column.null_count() < column.length()) {
    LH_TRY(VisitValues(column, [&](const auto& value_at) { return MarkCompared(filter, value_at, mask); }));
  }
  if (column.null_count() == 0) return mask;
  for (std::int64_t row = 0; row < column.length(); ++row) {
    if (column.IsNull(row)) mask[row] = wants_nulls ? 1 : 0;
  }
  return mask;
}

Result<RowMask> Evaluate(const Filter& filter, const arrow::RecordBatch& batch) {
  const bool needs_all = filter.op == Filter::Op::kAnd;
  if (!needs_all && filter.op != Filter::Op::kOr) {
    const ArrayPtr column = LH_TRY(ColumnAt(batch, filter.column));
    return EvaluateOnColumn(filter, *column);
  }
  const std::uint8_t undecided = needs_all ? 1 : 0;
  RowMask mask(batch.num_rows(), undecided);
  for (const Filter& operand : filter.operands) {
    if (!std::ranges::contains(mask, undecided)) break;
    const RowMask more = LH_TRY(Evaluate(operand, batch));
    for (std::size_t row = 0; row < mask.size(); ++row) {
      mask[row] = needs_all ? mask[row] & more[row] : mask[row] | more[row];
    }
  }
  return mask;
}

void AddColumnsOf(const Filter& filter, std::vector<std::string>& names) {
  if (!filter.column.empty() && !std::ranges::contains(names, filter.column.front())) {
    names.push_back(filter.column.front());
  }
  for (const Filter& operand : filter.operands) AddColumnsOf(operand, names);
}

}  // namespace

std::vector<std::string> ColumnsOf(const Filter& filter) {
  std::vector<std::string> names;
  AddColumnsOf(filter, names);
  return names;
}

Result<BatchPtr> ApplyFilter(const Filter& filter, const BatchPtr& batch) {
  if (filter.selects_all()) return batch;
  const RowMask mask = LH_TRY(Evaluate(filter, *batch));
  const std::int64_t kept_rows = std::ranges::count(mask, 1);
  if (kept_rows == batch->num_rows()) return batch;
  if (kept_rows == 0) return batch->Slice(0, 0);
  const auto bits = LH_TRY(arrow::AllocateEmptyBitmap(batch->num_rows()));
  arrow::internal::GenerateBitsUnrolled(bits->mutable_data(), 0, batch->num_rows(),
                                        [next = mask.begin()]() mutable { return *next++ != 0; });
  const auto kept = std::make_shared<arrow::BooleanArray>(batch->num_rows(), bits);
  arrow::ArrayVector columns;
  for (const ArrayPtr& column : batch->columns()) {
    columns.push_back(LH_TRY(arrow::compute::Filter(column, kept)).make_array());
  }
  return arrow::RecordBatch::Make(batch->schema(), kept_rows, std::move(columns));
}

}  // namespace lakehand
