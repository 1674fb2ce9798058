#include "rows/filter_conditions.h"

#include <algorithm>
#include <array>
#include <utility>

#include <arrow/api.h>

namespace lakehand {
namespace {

Filter HasValue(const NamedColumn& column) { return {.op = Filter::Op::kIsNotNull, .column = column.path}; }

std::string_view PluralName(ValueKind kind) {
  static constexpr std::array<std::string_view, 8> kNames{"nested values", "true or false", "numbers", "dates or times",
                                                          "times of day",  "text",          "bytes",   "UUIDs"};
  return kNames.at(std::to_underlying(kind));
}

Result<PlacedValue> PlaceWritten(const NamedColumn& column, const WrittenValue& value) {
  const ValueKind kind = ValueKindOf(*column.type);
  // A date, a time or a UUID that has lost its quotes in the shell looks like a number, as 0 and 1 do.
  const bool may_be_meant = value.kind == ValueKind::kNumber && kind != ValueKind::kText && kind != ValueKind::kBytes;
  if (!value.kind || value.kind == kind || may_be_meant) {
    return PlaceValue(value.text, *column.type).In(ColumnText(column.path));
  }
  const Error error = Fail(ErrorKind::kUsage, "{} holds {}, which cannot be compared with {}", ColumnText(column.path),
                           PluralName(kind), PluralName(*value.kind));
  if (kind == ValueKind::kBytes) return error.WithHint("Write bytes in hexadecimal, as in X'00ff'.");
  if (kind != ValueKind::kText || value.kind == ValueKind::kBytes) return error;
  return error.WithHint(fmt::format("To compare it as text, write just '{:.80}', in single quotes.", value.text));
}

Result<Filter> MembershipFilter(const NamedColumn& column, Filter::Op op, std::span<const WrittenValue> values) {
  Filter filter{.op = op, .column = column.path};
  for (const WrittenValue& written : values) {
    PlacedValue value = LH_TRY(PlaceWritten(column, written));
    if (value.place == PlacedValue::Place::kAt) filter.values.push_back(std::move(value.literal));
  }
  if (filter.values.empty()) return op == Filter::Op::kIn ? ConstantFilter(false) : HasValue(column);
  return filter;
}

Filter OrderFilter(const NamedColumn& column, Filter::Op op, PlacedValue value) {
  const bool wants_less = op == Filter::Op::kLess || op == Filter::Op::kLessOrEqual;
  if (value.place == PlacedValue::Place::kBelowAll || value.place == PlacedValue::Place::kAboveAll) {
    return wants_less == (value.place == PlacedValue::Place::kAboveAll) ? HasValue(column) : ConstantFilter(false);
  }
  if (value.place == PlacedValue::Place::kJustAbove) op = wants_less ? Filter::Op::kLessOrEqual : Filter::Op::kGreater;
  return {.op = op, .column = column.path, .values = {std::move(value.literal)}};
}

Error UnsupportedPattern(std::string_view pattern, char wildcard) {
  const Error error = Fail(ErrorKind::kUsage, "LIKE takes only a pattern with % at its end, but '{:.80}' has {}",
                           pattern, wildcard == '_' ? "the wildcard _" : "% elsewhere");
  if (wildcard == '%') return error.WithHint("To find text anywhere in a value, pipe the rows to grep.");
  return error.WithHint("For a plain underscore, write it as in LIKE 'order!_%' ESCAPE '!'.");
}

}  // namespace

Filter ConstantFilter(bool holds) { return {.op = holds ? Filter::Op::kAnd : Filter::Op::kOr}; }

Filter CombineFilters(Filter::Op op, std::vector<Filter> operands) {
  if (operands.size() == 1) return std::move(operands.front());
  Filter combined{.op = op};
  for (Filter& operand : operands) {
    if (operand.op == op) {
      std::ranges::move(operand.operands, std::back_inserter(combined.operands));
    } else {
      combined.operands.push_back(std::move(operand));
    }
  }
  return combined;
}

Filter::Op OppositeOf(Filter::Op op) {
  using Op = Filter::Op;
  static constexpr std::array<std::pair<Op, Op>, 6> kPairs{{{Op::kAnd, Op::kOr},
                                                            {Op::kIsNull, Op::kIsNotNull},
                                                            {Op::kIn, Op::kNotIn},
                                                            {Op::kLess, Op::kGreaterOrEqual},
                                                            {Op::kGreater, Op::kLessOrEqual},
                                                            {Op::kStartsWith, Op::kNotStartsWith}}};
  for (const auto& [one, other] : kPairs) {
    if (op == one) return other;
    if (op == other) return one;
  }
  Crash("an operator has no opposite");
}

Result<Filter> ComparisonFilter(const NamedColumn& column, Filter::Op op, std::span<const WrittenValue> values) {
  // This holds for no row, like any comparison with a null, and still tells the caller that the column was named.
  if (column.type->id() == arrow::Type::NA) return HasValue(column);
  if (ValueKindOf(*column.type) == ValueKind::kOther) {
    const bool is_struct = column.type->id() == arrow::Type::STRUCT && column.type->num_fields() > 0;
    ColumnPath member = column.path;
    if (is_struct) member.push_back(column.type->field(0)->name());
    return Fail(ErrorKind::kUsage, "{} is a {}, which cannot be compared", ColumnText(column.path), column.type->name())
        .WithHint(is_struct ? fmt::format("Name one of its members, such as {}.", ColumnText(member))
                            : "It takes only IS NULL and IS NOT NULL.");
  }
  if (op == Filter::Op::kIn || op == Filter::Op::kNotIn) return MembershipFilter(column, op, values);
  return OrderFilter(column, op, LH_TRY(PlaceWritten(column, values.front())));
}

Result<Filter> LikeFilter(const NamedColumn& column, std::string_view pattern, std::optional<char> escape,
                          bool is_negated) {
  if (column.type->id() == arrow::Type::NA) return HasValue(column);
  if (const ValueKind kind = ValueKindOf(*column.type); kind != ValueKind::kText) {
    return Fail(ErrorKind::kUsage, "LIKE needs text, but {} holds {}", ColumnText(column.path), PluralName(kind))
        .WithHint("For a range of values, use BETWEEN.");
  }
  std::string start;
  bool is_prefix = false;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool is_escaped = pattern[at] == escape;
    if (is_escaped && ++at == pattern.size()) {
      return Fail(ErrorKind::kUsage, "the pattern '{:.80}' ends with its escape character", pattern);
    }
    if (!is_escaped && pattern[at] == '%') {
      is_prefix = true;
    } else if (is_prefix || (!is_escaped && pattern[at] == '_')) {
      return UnsupportedPattern(pattern, is_prefix ? '%' : '_');
    } else {
      start += pattern[at];
    }
  }
  if (is_prefix && start.empty()) return is_negated ? ConstantFilter(false) : HasValue(column);
  const Filter::Op op = is_prefix ? Filter::Op::kStartsWith : Filter::Op::kIn;
  return Filter{.op = is_negated ? OppositeOf(op) : op, .column = column.path, .values = {std::move(start)}};
}

}  // namespace lakehand
