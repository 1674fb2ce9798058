#include "jobs/cdc/rounds/key_range.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include <arrow/api.h>

#include "base/text.h"

namespace lakehand::cdc {
namespace {

constexpr std::ptrdiff_t kKeptKeyIntervals = 256;

std::string SortableKey(std::int64_t value) {
  return fmt::format("{:016x}", static_cast<std::uint64_t>(value) ^ (1ULL << 63));
}

// Cutting keeps the order of texts, except that some become equal.
std::string SortableKey(std::string_view value) { return Hex(value.substr(0, 128)); }

// Most changes have recent keys, so it is the few low ones that would stretch an interval over the whole table. The
// least values get an interval each, and the others share one.
template <typename Array>
void IncludeKeyValues(const arrow::Array& column, KeyRange& range) {
  constexpr bool kIsText = std::is_same_v<Array, arrow::StringArray>;
  const auto& typed = static_cast<const Array&>(column);
  std::vector<decltype(typed.GetView(0))> values(typed.length());
  for (std::int64_t row = 0; row < typed.length(); ++row) values[row] = typed.GetView(row);
  const auto others = values.begin() + std::min(std::ssize(values), kKeptKeyIntervals);
  std::ranges::partial_sort(values, others);
  for (const auto value : std::span(values.begin(), others))
    range.Include(KeyBounds{kIsText, SortableKey(value), SortableKey(value)});
  if (others == values.end()) return;
  const auto [least, greatest] = std::ranges::minmax_element(others, values.end());
  range.Include(KeyBounds{kIsText, SortableKey(*least), SortableKey(*greatest)});
}

// A gap counts as narrow if its ends share a long prefix.
void CloseNarrowKeyGaps(std::map<std::string, std::string>& intervals) {
  using Gap = std::pair<std::ptrdiff_t, std::map<std::string, std::string>::iterator>;
  std::vector<Gap> gaps;  // Each has the length of that prefix, and the interval after it.
  for (auto after = std::next(intervals.begin()); after != intervals.end(); ++after) {
    const std::string& start = std::prev(after)->second;
    gaps.emplace_back(std::ranges::mismatch(start, after->first).in1 - start.begin(), after);
  }
  std::ranges::stable_sort(gaps, {}, &Gap::first);
  for (const Gap& gap : gaps | std::views::drop(kKeptKeyIntervals - 1)) {
    std::prev(gap.second)->second = std::move(gap.second->second);
    intervals.erase(gap.second);
  }
}

}  // namespace

KeyBounds KeyBounds::Of(const std::optional<parquet::Bounds>& bounds) {
  if (!bounds || bounds->max < bounds->min) return {};
  const auto sortable = [](const auto& value) { return SortableKey(value); };
  return {std::holds_alternative<std::string>(bounds->min), std::visit(sortable, bounds->min),
          std::visit(sortable, bounds->max)};
}

bool KeyRange::Takes(const arrow::DataType& type) {
  return type.id() == arrow::Type::INT32 || type.id() == arrow::Type::INT64 || type.id() == arrow::Type::STRING;
}

void KeyRange::Include(const arrow::Array& column) {
  if (column.length() == 0) return;
  if (column.null_count() > 0 || !Takes(*column.type())) {
    Include(KeyBounds());
  } else if (column.type_id() == arrow::Type::INT32) {
    IncludeKeyValues<arrow::Int32Array>(column, *this);
  } else if (column.type_id() == arrow::Type::INT64) {
    IncludeKeyValues<arrow::Int64Array>(column, *this);
  } else {
    IncludeKeyValues<arrow::StringArray>(column, *this);
  }
}

void KeyRange::Include(const KeyRange& other) {
  for (const auto& [least, greatest] : other.intervals) Include(KeyBounds{other.is_text, least, greatest});
}

void KeyRange::Include(KeyBounds bounds) {
  if (intervals.empty()) is_text = bounds.is_text;
  if (bounds.is_text != is_text) bounds = KeyBounds();
  auto next = intervals.upper_bound(bounds.least);
  if (next != intervals.begin() && std::prev(next)->second >= bounds.least) --next;
  for (; next != intervals.end() && next->first <= bounds.greatest; next = intervals.erase(next)) {
    bounds.least = std::min(bounds.least, next->first);
    bounds.greatest = std::max(bounds.greatest, next->second);
  }
  intervals.emplace_hint(next, std::move(bounds.least), std::move(bounds.greatest));
  if (std::ssize(intervals) > 2 * kKeptKeyIntervals) CloseNarrowKeyGaps(intervals);
}

bool KeyRange::MayOverlap(const KeyBounds& bounds) const {
  if (intervals.empty() || bounds.is_text != is_text) return true;
  const auto after = intervals.upper_bound(bounds.greatest);
  return after != intervals.begin() && std::prev(after)->second >= bounds.least;
}

bool KeyRange::MayOverlap(const std::optional<parquet::Bounds>& bounds) const {
  return MayOverlap(KeyBounds::Of(bounds));
}

}  // namespace lakehand::cdc
