// This file decides, from bounds and counts alone, whether a filter can hold for any of some rows.

#include <algorithm>

#include "rows/filter.h"

namespace lakehand {
namespace {

// Returns whether a comparison may hold for a value from `lower` to `upper`. A null bound is an unknown one.
bool MayHoldBetween(const Filter& filter, const Literal* lower, const Literal* upper) {
  using Op = Filter::Op;
  const auto is_within = [&](const Literal& value) {
    return (lower == nullptr || std::is_lteq(CompareLiterals(*lower, value))) &&
           (upper == nullptr || std::is_gteq(CompareLiterals(*upper, value)));
  };
  const Literal& value = filter.values.front();
  const auto has_prefix = [&](const Literal* bound) {
    return bound != nullptr && std::get<std::string>(*bound).starts_with(std::get<std::string>(value));
  };
  switch (filter.op) {
    case Op::kIn:
      return std::ranges::any_of(filter.values, is_within);
    case Op::kNotIn:
      return lower == nullptr || upper == nullptr || std::is_neq(CompareLiterals(*lower, *upper)) ||
             std::ranges::none_of(filter.values, is_within);
    case Op::kLess:
      return lower == nullptr || std::is_lt(CompareLiterals(*lower, value));
    case Op::kLessOrEqual:
      return lower == nullptr || std::is_lteq(CompareLiterals(*lower, value));
    case Op::kGreater:
      return upper == nullptr || std::is_gt(CompareLiterals(*upper, value));
    case Op::kGreaterOrEqual:
      return upper == nullptr || std::is_gteq(CompareLiterals(*upper, value));
    case Op::kStartsWith:
      return is_within(value) || has_prefix(lower);
    case Op::kNotStartsWith:
      return !has_prefix(lower) || !has_prefix(upper);
    default:
      return true;
  }
}

bool MayHoldIn(const Filter& filter, const ValueRange& range) {
  if (filter.op == Filter::Op::kIsNull) return range.may_have_nulls;
  if (filter.op == Filter::Op::kIsNotNull) return range.may_have_values || range.may_have_nans;
  if (filter.values.empty()) return filter.op != Filter::Op::kIn;
  const Literal& value = filter.values.front();
  if (range.may_have_nans && std::holds_alternative<double>(value)) {
    const Literal nan = std::nan("");
    if (MayHoldBetween(filter, &nan, &nan)) return true;
  }
  // Some writers let a NaN into their bounds, and then neither bound can be trusted.
  const bool has_nan = IsNaN(range.lower) || IsNaN(range.upper);
  const auto usable = [&](const std::optional<Literal>& bound) {
    return bound && !has_nan && bound->index() == value.index() ? &*bound : nullptr;
  };
  return range.may_have_values && MayHoldBetween(filter, usable(range.lower), usable(range.upper));
}

}  // namespace

bool MayMatch(const Filter& filter, const std::function<ValueRange(const ColumnPath&)>& range_of) {
  const auto may_match = [&](const Filter& operand) { return MayMatch(operand, range_of); };
  if (filter.op == Filter::Op::kAnd) return std::ranges::all_of(filter.operands, may_match);
  if (filter.op == Filter::Op::kOr) return std::ranges::any_of(filter.operands, may_match);
  return MayHoldIn(filter, range_of(filter.column));
}

}  // namespace lakehand
