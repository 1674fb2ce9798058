#pragma once

#include <compare>
#include <span>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "rows/batches.h"

// An order is bytes that sort as its values do. It is the same for a column before and after widening. Remembered
// deletes store it, so its form is fixed (docs/formats/deletes.md).

namespace lakehand::merge {

// A row of a full load: below every change.
inline constexpr std::string_view kLoadOrder{"\0", 1};
// A change whose first ordering value is null: below every other change.
inline constexpr std::string_view kNoOrder = "\1";

// The order of each row, as a binary array. NaN counts as null. A type that has no order is kUnsupported.
Result<ArrayPtr> EncodeOrders(const std::vector<ArrayPtr>& columns);
// Whether an order of a float or a double starts with NaN, as one that was stored long ago may.
bool StartsWithNan(std::string_view order);

// What it takes to find one column's value in an order.
struct OrderColumn {
  int size_bytes = 0;             // 0 for text and bytes
  bool may_spell_values = false;  // it is text that may be a number or a time

  static OrderColumn Of(const arrow::DataType& type);
};
LH_JSON_STRUCT(OrderColumn, size_bytes, may_spell_values)

// Compares as bytes, except that two texts which both spell numbers, or both times, compare as those: 9 comes
// before 10. `columns` may be empty if none may spell values.
std::weak_ordering CompareOrders(std::string_view a, std::string_view b, std::span<const OrderColumn> columns);

}  // namespace lakehand::merge
