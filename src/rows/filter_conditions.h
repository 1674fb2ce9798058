#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rows/column_names.h"
#include "rows/filter.h"
#include "rows/placed_value.h"

// These functions turn SQL's conditions into a Filter, once the parser has found their parts. A value that the column's
// type cannot hold gives the condition that means the same. Failures have the kind kUsage.

namespace lakehand {

// A WrittenValue is a value as a filter's text has it.
struct WrittenValue {
  std::string text;
  // A value in quotes has no kind, and suits any column, unless a word such as DATE stands before it.
  std::optional<ValueKind> kind;
};

// Returns a filter that holds for every row, or for none.
Filter ConstantFilter(bool holds);
// Returns the kAnd or kOr of `operands`, without needless nesting.
Filter CombineFilters(Filter::Op op, std::vector<Filter> operands);

// Returns the operator that holds for the values for which `op` does not. Neither holds for a null, unless it tests for
// one. The opposite of kAnd is kOr.
Filter::Op OppositeOf(Filter::Op op);

// Returns the comparison of `column` with `values`. Only kIn and kNotIn take more than one value.
Result<Filter> ComparisonFilter(const NamedColumn& column, Filter::Op op, std::span<const WrittenValue> values);
// Returns `column LIKE pattern ESCAPE escape`, or NOT LIKE. Fails if the pattern has a wildcard other than % at its
// end.
Result<Filter> LikeFilter(const NamedColumn& column, std::string_view pattern, std::optional<char> escape,
                          bool is_negated);

}  // namespace lakehand
