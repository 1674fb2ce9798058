#include "iceberg/write/file_metrics.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <map>
#include <type_traits>

#include <utf8proc.h>

#include "rows/values_impl.h"

namespace lakehand::iceberg {
namespace {

using MetricsTally = FileMetrics::Tally;

// IsBelowInBounds orders values as Iceberg's bounds do, in which -0.0 is less than 0.0.
template <typename Value>
bool IsBelowInBounds(const Value& a, const Value& b) {
  return a < b;
}

bool IsBelowInBounds(double a, double b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }

bool IsBelowInBounds(const Literal& a, const Literal& b) {
  if (std::holds_alternative<double>(a)) return IsBelowInBounds(std::get<double>(a), std::get<double>(b));
  return std::is_lt(CompareLiterals(a, b));
}

void WidenTally(const Literal& lower, const Literal& upper, MetricsTally& tally) {
  if (!tally.lower || IsBelowInBounds(lower, *tally.lower)) tally.lower = lower;
  if (!tally.upper || IsBelowInBounds(*tally.upper, upper)) tally.upper = upper;
}

unsigned SignsOfUuid(std::string_view uuid) {
  const auto sign = [&](std::size_t at) { return static_cast<unsigned>(static_cast<unsigned char>(uuid[at]) >> 7U); };
  return 1U << ((2 * sign(0)) + sign(uuid.size() / 2));
}

// Returns enough of a value to make the leaf's bound from it. That is a character more than the bound may have.
std::string_view EnoughForBound(std::string_view value, const LeafColumn& leaf) {
  constexpr std::int64_t kMostCharacterBytes = 4;
  const bool is_truncated =
      leaf.type.kind == PrimitiveType::Kind::kString || leaf.type.kind == PrimitiveType::Kind::kBinary;
  if (!is_truncated || std::ssize(value) <= leaf.metrics.bound_length) return value;
  return value.substr(0, kMostCharacterBytes * (leaf.metrics.bound_length + 1));
}

template <typename ValueAt>
void TallyValues(const arrow::Array& values, const ValueAt& value_at, [[maybe_unused]] const LeafColumn& leaf,
                 MetricsTally& tally) {
  using Value = std::invoke_result_t<ValueAt, std::int64_t>;
  constexpr bool kIsBytes = std::is_same_v<Value, std::string_view>;
  const bool has_nulls = values.null_count() > 0;
  const std::int64_t rows = values.length();
  bool has_value = false;
  Value lower{};
  Value upper{};
  for (std::int64_t row = 0; row < rows; ++row) {
    if (has_nulls && values.IsNull(row)) continue;
    const Value value = value_at(row);
    if constexpr (std::is_same_v<Value, double>) {
      if (IsNaN(value)) {
        ++tally.nans;
        continue;
      }
    } else if constexpr (kIsBytes) {
      if (leaf.type.kind == PrimitiveType::Kind::kUuid) tally.uuid_signs |= SignsOfUuid(value);
    }
    if (!has_value || IsBelowInBounds(value, lower)) lower = value;
    if (!has_value || IsBelowInBounds(upper, value)) upper = value;
    has_value = true;
  }
  if constexpr (kIsBytes) {
    lower = EnoughForBound(lower, leaf);
    upper = EnoughForBound(upper, leaf);
  }
  constexpr auto kForm = std::in_place_type<std::conditional_t<kIsBytes, std::string, Value>>;
  if (has_value) WidenTally(Literal(kForm, lower), Literal(kForm, upper), tally);
}

// Returns a bound of at most `length` characters. There is none if it would not be UTF-8, or if an upper bound has no
// character that can be raised.
std::optional<std::string> TruncatedText(std::string_view text, std::int64_t length, bool is_upper) {
  std::vector<std::pair<std::size_t, std::int32_t>> characters;  // Each has its offset and its code point.
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  std::size_t end = 0;
  while (end < text.size() && std::ssize(characters) < length) {
    std::int32_t character = 0;
    const auto size = utf8proc_iterate(bytes + end, std::ssize(text.substr(end)), &character);
    if (size <= 0) return std::nullopt;
    characters.emplace_back(end, character);
    end += size;
  }
  if (!is_upper || end == text.size()) return std::string(text.substr(0, end));
  for (; !characters.empty(); characters.pop_back()) {
    const auto [offset, character] = characters.back();
    const std::int32_t next = character == 0xD7FF ? 0xE000 : character + 1;  // Surrogates are no characters.
    if (next > 0x10FFFF) continue;
    std::array<std::uint8_t, 4> encoded{};
    const auto size = utf8proc_encode_char(next, encoded.data());
    return std::string(text.substr(0, offset)).append(reinterpret_cast<const char*>(encoded.data()), size);
  }
  return std::nullopt;
}

std::optional<std::string> TruncatedBytes(std::string_view bytes, std::int64_t length, bool is_upper) {
  std::string bound(bytes.substr(0, length));
  if (!is_upper || bound.size() == bytes.size()) return bound;
  while (bound.ends_with('\xFF')) bound.pop_back();
  if (bound.empty()) return std::nullopt;
  bound.back() = static_cast<char>(bound.back() + 1);
  return bound;
}

std::optional<std::string> StoredBound(const Literal& value, const LeafColumn& leaf, bool is_upper) {
  const std::string bytes = EncodeBound(value, leaf.type);
  const std::int64_t length = leaf.metrics.bound_length;
  if (leaf.type.kind == PrimitiveType::Kind::kString) return TruncatedText(bytes, length, is_upper);
  if (leaf.type.kind == PrimitiveType::Kind::kBinary) return TruncatedBytes(bytes, length, is_upper);
  return std::optional(bytes);
}

// A binary does not count, since Spark answers its min() and max() from the bounds, truncated or not.
bool IsTruncatedString(const LeafColumn& leaf) {
  return leaf.type.kind == PrimitiveType::Kind::kString && leaf.metrics.bound_length != INT64_MAX;
}

ColumnMetrics MetricsOfLeaf(const LeafColumn& leaf, const MetricsTally& tally, std::int64_t rows) {
  ColumnMetrics metrics;
  metrics.field_id = leaf.id;
  if (leaf.path.empty()) return metrics;
  metrics.values = rows;
  metrics.nulls = tally.nulls;
  if (leaf.type.is_floating()) metrics.nans = tally.nans;
  // Java compares a UUID as two signed numbers, and others as bytes. They agree only on UUIDs with the same signs.
  if (leaf.metrics.level != MetricsMode::Level::kBounds || !tally.lower || std::popcount(tally.uuid_signs) > 1) {
    return metrics;
  }
  metrics.lower = StoredBound(*tally.lower, leaf, false);
  metrics.upper = StoredBound(*tally.upper, leaf, true);
  return metrics;
}

}  // namespace

FileMetrics::FileMetrics(std::span<const LeafColumn> leaves, bool loose_text)
    : leaves_(leaves), loose_text_(loose_text), tallies_(leaves.size()) {
  for (std::size_t i = 0; i < leaves.size(); ++i) {
    if (leaves[i].path.empty() || leaves[i].metrics.level == MetricsMode::Level::kNone) continue;
    const auto column = static_cast<std::size_t>(leaves[i].path.front());
    if (column >= measured_.size()) measured_.resize(column + 1);
    measured_[column].push_back(i);
  }
}

std::span<const std::size_t> FileMetrics::MeasuredIn(int column) const {
  if (column >= std::ssize(measured_)) return {};
  return measured_[column];
}

Status FileMetrics::Add(int column, const ArrayPtr& values) {
  for (const std::size_t i : MeasuredIn(column)) {
    const LeafColumn& leaf = leaves_[i];
    const ArrayPtr own = LH_TRY(ValuesAtPath(values, leaf.path));
    tallies_[i].nulls += own->null_count();
    if (leaf.metrics.level != MetricsMode::Level::kBounds && !leaf.type.is_floating()) continue;
    const auto tally = [&](const auto& value_at) {
      TallyValues(*own, value_at, leaf, tallies_[i]);
      return Status();
    };
    LH_TRY(VisitValues(*own, tally));
  }
  return {};
}

bool FileMetrics::AddFromStatistics(int column, const parquet::Writer& file) {
  std::map<std::size_t, parquet::ChunkValues> known;
  for (const std::size_t i : MeasuredIn(column)) {
    const LeafColumn& leaf = leaves_[i];
    std::optional<parquet::ChunkValues> values = file.ValuesInLastRowGroup(leaf.path);
    if (!values || leaf.type.kind == PrimitiveType::Kind::kUuid) return false;
    const bool may_be_loose = loose_text_ && IsTruncatedString(leaf);
    if (!values->is_exact && !may_be_loose) return false;
    known.emplace(i, *std::move(values));
  }
  for (const auto& [i, values] : known) {
    tallies_[i].nulls += values.nulls;
    if (values.lower) WidenTally(*values.lower, *values.upper, tallies_[i]);
  }
  return true;
}

std::vector<ColumnMetrics> FileMetrics::Finish(const parquet::FileSummary& file) const {
  std::map<std::int64_t, std::int64_t> stored_bytes;
  for (const parquet::ColumnSummary& column : file.columns) {
    if (column.field_id) stored_bytes[*column.field_id] = column.stored_bytes;
  }
  std::vector<ColumnMetrics> metrics;
  for (std::size_t i = 0; i < leaves_.size(); ++i) {
    if (leaves_[i].metrics.level == MetricsMode::Level::kNone) continue;
    metrics.push_back(MetricsOfLeaf(leaves_[i], tallies_[i], file.rows));
    metrics.back().stored_bytes = stored_bytes[leaves_[i].id];
  }
  std::ranges::sort(metrics, {}, &ColumnMetrics::field_id);
  return metrics;
}

}  // namespace lakehand::iceberg
