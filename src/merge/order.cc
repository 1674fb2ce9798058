#include "merge/order.h"

#include <bit>
#include <cmath>
#include <limits>

#include <arrow/api.h>

#include "base/numbers.h"
#include "base/written_time.h"
#include "rows/arrow_result.h"

namespace lakehand::merge {
namespace {

using arrow::Type;

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
constexpr char kValue = '\2';
constexpr std::string_view kEndOfBytes{"\0\0", 2};

void AppendUnsigned(std::uint64_t value, std::string& order) {
  const auto bytes = std::bit_cast<std::array<char, 8>>(std::byteswap(value));
  order.append(bytes.data(), bytes.size());
}

void AppendSigned(std::int64_t value, std::string& order) {
  AppendUnsigned(static_cast<std::uint64_t>(value) ^ kSignBit, order);
}

void AppendReal(double value, std::string& order) {
  const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);  // Adding 0 turns -0 into +0.
  AppendUnsigned((bits & kSignBit) != 0 ? ~bits : bits | kSignBit, order);
}

// Appends `bytes` and two zero bytes, and escapes the zeros inside, so that a prefix sorts first whatever follows it.
void AppendBytes(std::string_view bytes, std::string& order) {
  for (std::size_t zero = bytes.find('\0'); zero != std::string_view::npos; zero = bytes.find('\0')) {
    order.append(bytes.substr(0, zero + 1)).push_back('\xFF');
    bytes.remove_prefix(zero + 1);
  }
  order += bytes;
  order += kEndOfBytes;
}

// Appends the whole part and the fraction separately, so that the column's scale does not matter.
void AppendDecimal(const arrow::Decimal128Array& column, std::int64_t row, std::string& order) {
  constexpr int kMaxScale = 38;
  const int scale = static_cast<const arrow::Decimal128Type&>(*column.type()).scale();
  arrow::BasicDecimal128 whole;
  arrow::BasicDecimal128 fraction;
  arrow::Decimal128(column.GetValue(row)).GetWholeAndFraction(scale, &whole, &fraction);
  for (const auto& part : {whole, fraction.IncreaseScaleBy(kMaxScale - scale)}) {
    AppendSigned(part.high_bits(), order);
    AppendUnsigned(part.low_bits(), order);
  }
}

Status AppendValue(const arrow::Array& column, std::int64_t row, std::string& order) {
  const arrow::ArrayData& data = *column.data();
  switch (column.type_id()) {
    case Type::INT64:
    case Type::TIME64:
    case Type::TIMESTAMP:
      AppendSigned(data.GetValues<std::int64_t>(1)[row], order);
      return {};
    case Type::INT32:
    case Type::DATE32:
      AppendSigned(data.GetValues<std::int32_t>(1)[row], order);
      return {};
    case Type::FLOAT:
      AppendReal(data.GetValues<float>(1)[row], order);
      return {};
    case Type::DOUBLE:
      AppendReal(data.GetValues<double>(1)[row], order);
      return {};
    case Type::STRING:
    case Type::BINARY:
      AppendBytes(static_cast<const arrow::BinaryArray&>(column).GetView(row), order);
      return {};
    case Type::FIXED_SIZE_BINARY:
      order += static_cast<const arrow::FixedSizeBinaryArray&>(column).GetView(row);
      return {};
    case Type::DECIMAL128:
      AppendDecimal(static_cast<const arrow::Decimal128Array&>(column), row, order);
      return {};
    case Type::BOOL:
      order += static_cast<const arrow::BooleanArray&>(column).Value(row) ? '\1' : '\0';
      return {};
    default:
      return Fail(ErrorKind::kUnsupported, "values of type {} have no order", column.type()->ToString());
  }
}

bool HasValue(const arrow::Array& column, std::int64_t row) {
  if (column.IsNull(row)) return false;
  if (column.type_id() == Type::DOUBLE) return std::fpclassify(column.data()->GetValues<double>(1)[row]) != FP_NAN;
  if (column.type_id() == Type::FLOAT) return std::fpclassify(column.data()->GetValues<float>(1)[row]) != FP_NAN;
  return true;
}

// Takes a column's mark and value from the front of `order`.
std::string_view TakeColumn(std::string_view& order, const OrderColumn& column) {
  std::size_t size = 1;
  if (order.starts_with(kValue)) {
    size = column.size_bytes > 0 ? 1 + column.size_bytes : std::min(order.find(kEndOfBytes), order.size()) + 2;
  }
  const std::string_view taken = order.substr(0, size);
  order.remove_prefix(taken.size());
  return taken;
}

std::weak_ordering CompareNumbers(const Number& a, const Number& b) {
  const auto sign = [](const Number& n) { return n.digits.empty() ? 0 : n.is_negative ? -1 : 1; };
  const auto size = [](const Number& n) { return std::tuple(std::ssize(n.digits) + n.exponent, n.digits); };
  if (sign(a) != sign(b)) return sign(a) <=> sign(b);
  return a.is_negative ? size(b) <=> size(a) : size(a) <=> size(b);
}

std::weak_ordering CompareTexts(std::string_view a, std::string_view b) {
  // With an exponent, a number could as well be hexadecimal.
  const auto number = [](std::string_view text) {
    return text.find_first_of("eE") == std::string_view::npos ? ParseNumber(text) : std::nullopt;
  };
  if (const auto x = number(a), y = number(b); x && y) return CompareNumbers(*x, *y);
  const auto x = ParseWrittenTime(a, "");
  const auto y = ParseWrittenTime(b, "");
  if (!x || !y || x->is_ambiguous || y->is_ambiguous) return a <=> b;
  const std::weak_ordering by_time = x->local_us - x->offset_us.value_or(0) <=> y->local_us - y->offset_us.value_or(0);
  if (by_time != 0) return by_time;
  if (x->is_cut != y->is_cut) return x->is_cut ? std::weak_ordering::greater : std::weak_ordering::less;
  return x->is_cut ? a <=> b : by_time;
}

}  // namespace

OrderColumn OrderColumn::Of(const arrow::DataType& type) {
  if (arrow::is_binary_like(type.id())) return {};
  if (type.id() == Type::FIXED_SIZE_BINARY) return {type.byte_width()};
  return {type.id() == Type::BOOL ? 1 : type.id() == Type::DECIMAL128 ? 32 : 8};
}

bool StartsWithNan(std::string_view order) {
  std::string infinity(1, kValue);
  AppendReal(std::numeric_limits<double>::infinity(), infinity);
  return order.substr(0, infinity.size()) > infinity;
}

std::weak_ordering CompareOrders(std::string_view a, std::string_view b, std::span<const OrderColumn> columns) {
  if (columns.empty()) return a <=> b;
  for (const OrderColumn& column : columns) {
    const std::string_view x = TakeColumn(a, column);
    const std::string_view y = TakeColumn(b, column);
    const bool are_texts = column.may_spell_values && x.size() >= 3 && y.size() >= 3 && x != y;
    const auto text = [](std::string_view taken) { return taken.substr(1, taken.size() - 3); };
    const std::weak_ordering order = are_texts ? CompareTexts(text(x), text(y)) : x <=> y;
    if (order != 0) return order;
  }
  return a <=> b;
}

Result<ArrayPtr> EncodeOrders(const std::vector<ArrayPtr>& columns) {
  const arrow::Array& first = *columns.front();
  arrow::BinaryBuilder orders;
  LH_TRY(orders.Reserve(first.length()));
  std::string order;
  for (std::int64_t row = 0; row < first.length(); ++row) {
    order.clear();
    for (const ArrayPtr& column : columns) {
      const bool has_value = HasValue(*column, row);
      order += has_value ? kValue : kNoOrder.front();
      if (has_value) LH_TRY(AppendValue(*column, row, order));
      if (!has_value && order.size() == 1) break;
    }
    LH_TRY(orders.Append(order));
  }
  return LH_TRY(orders.Finish());
}

}  // namespace lakehand::merge
