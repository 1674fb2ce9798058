#include "rows/placed_value.h"

#include <algorithm>
#include <charconv>
#include <limits>

#include "base/numbers.h"
#include "base/text.h"
#include "base/written_time.h"
#include "rows/values_impl.h"

namespace lakehand {
namespace {

using Place = PlacedValue::Place;

constexpr int kMostDecimalDigits = 38;
constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
constexpr std::int64_t kNanosPerDay = kMicrosPerDay * 1000;

Error IsNot(std::string_view text, std::string_view expected) {
  return Fail(ErrorKind::kUsage, "'{:.80}' is not {}", text, expected);
}

__int128 PowerOfTen(int exponent) {
  __int128 power = 1;
  for (int i = 0; i < exponent; ++i) power *= 10;
  return power;
}

// Places a number among the whole numbers that `type` stores. `floor` is the number rounded down.
PlacedValue PlaceWhole(__int128 floor, bool is_exact, const arrow::DataType& type) {
  const bool is_decimal = type.id() == arrow::Type::DECIMAL128;
  const __int128 most = is_decimal ? PowerOfTen(static_cast<const arrow::DecimalType&>(type).precision()) - 1
                                   : (__int128{1} << (type.bit_width() - 1)) - 1;
  if (floor < (is_decimal ? -most : -most - 1)) return {Place::kBelowAll};
  if (floor > most || (floor == most && !is_exact)) return {Place::kAboveAll};
  return {is_exact ? Place::kAt : Place::kJustAbove,
          is_decimal ? Literal(floor) : Literal(static_cast<std::int64_t>(floor))};
}

Result<PlacedValue> PlaceExactNumber(std::string_view text, const arrow::DataType& type) {
  const auto number = ParseNumber(text);
  if (!number) return IsNot(text, "a number");
  if (number->digits.empty()) return PlaceWhole(0, true, type);
  const int scale = type.id() == arrow::Type::DECIMAL128 ? static_cast<const arrow::DecimalType&>(type).scale() : 0;
  const std::int64_t length = std::ssize(number->digits);
  const std::int64_t whole_digits = length + number->exponent + scale;
  if (whole_digits > kMostDecimalDigits) return PlacedValue{number->is_negative ? Place::kBelowAll : Place::kAboveAll};
  __int128 whole = 0;
  for (std::int64_t i = 0; i < whole_digits; ++i) whole = (whole * 10) + (i < length ? number->digits[i] - '0' : 0);
  const bool is_exact = whole_digits >= length;
  return PlaceWhole(number->is_negative ? -whole - (is_exact ? 0 : 1) : whole, is_exact, type);
}

template <typename Float>
Result<PlacedValue> PlaceFloat(std::string_view text) {
  using Limits = std::numeric_limits<Float>;
  const std::string_view bare = text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
  Float value = 0;
  const auto parsed = std::from_chars(bare.begin(), bare.end(), value);
  if (parsed.ec == std::errc() && parsed.ptr == bare.end()) return PlacedValue{Place::kAt, double{value}};
  const auto number = ParseNumber(text);
  if (!number) return IsNot(text, "a number");
  // The number is too large or too small for the type.
  if (std::ssize(number->digits) + number->exponent > 0) {
    value = number->is_negative ? -Limits::infinity() : Limits::max();
  } else {
    value = number->is_negative ? -Limits::denorm_min() : 0;
  }
  return PlacedValue{Place::kJustAbove, double{value}};
}

PlacedValue PlaceNanos(const WrittenTime& time, std::int64_t unit_ns, const arrow::DataType& type) {
  const __int128 nanos = (__int128{time.local_us - time.offset_us.value_or(0)} * 1000) + time.extra_ns;
  const __int128 rest = nanos % unit_ns;
  return PlaceWhole((nanos / unit_ns) - (rest < 0 ? 1 : 0), rest == 0, type);
}

Result<PlacedValue> PlaceMoment(std::string_view text, const arrow::DataType& type) {
  const auto* timestamp = dynamic_cast<const arrow::TimestampType*>(&type);
  const auto time = ParseWrittenTime(text, "");
  if (!time) {
    return IsNot(text, timestamp ? "a time such as '2025-02-12 08:30:00'" : "a date such as '2025-02-12'");
  }
  if (time->is_ambiguous) {
    return Fail(ErrorKind::kUsage, "'{:.80}' may have the day or the month first", text)
        .WithHint("Put the year first, as in '2025-02-12'.");
  }
  if (time->offset_us.value_or(0) != 0 && (timestamp == nullptr || timestamp->timezone().empty())) {
    return Fail(ErrorKind::kUsage, "'{:.80}' has an offset, but the column has no time zone", text)
        .WithHint("Leave the offset out.");
  }
  return PlaceNanos(*time, timestamp ? kNanosPerSecond / UnitsPerSecond(timestamp->unit()) : kNanosPerDay, type);
}

Result<PlacedValue> PlaceTimeOfDay(std::string_view text, const arrow::TimeType& type) {
  const auto time = ParseWrittenTime(fmt::format("1970-01-01 {}", text), "");
  if (!time || time->offset_us) return IsNot(text, "a time of day such as '08:30:00'");
  return PlaceNanos(*time, kNanosPerSecond / UnitsPerSecond(type.unit()), type);
}

Result<PlacedValue> PlaceBoolean(std::string_view text) {
  const auto value = text == "0" || text == "1" ? text == "1" : ParseBoolean(text);
  if (!value) return IsNot(text, "true or false");
  return PlacedValue{Place::kAt, *value};
}

Result<PlacedValue> PlaceUuid(std::string_view text) {
  std::string digits(text);
  std::erase(digits, '-');
  Result<std::string> bytes = ParseHexBytes(digits);
  if (!bytes || bytes->size() != kUuidBytes) return IsNot(text, "a UUID");
  return PlacedValue{Place::kAt, *std::move(bytes)};
}

}  // namespace

ValueKind ValueKindOf(const arrow::DataType& type) {
  switch (type.id()) {
    case arrow::Type::BOOL:
      return ValueKind::kBoolean;
    case arrow::Type::INT32:
    case arrow::Type::INT64:
    case arrow::Type::FLOAT:
    case arrow::Type::DOUBLE:
    case arrow::Type::DECIMAL128:
      return ValueKind::kNumber;
    case arrow::Type::DATE32:
    case arrow::Type::TIMESTAMP:
      return ValueKind::kDateOrTimestamp;
    case arrow::Type::TIME32:
    case arrow::Type::TIME64:
      return ValueKind::kTime;
    case arrow::Type::STRING:
      return ValueKind::kText;
    case arrow::Type::BINARY:
    case arrow::Type::FIXED_SIZE_BINARY:
      return ValueKind::kBytes;
    default:
      return IsUuidType(type) ? ValueKind::kUuid : ValueKind::kOther;
  }
}

Result<PlacedValue> PlaceValue(std::string_view text, const arrow::DataType& type) {
  switch (ValueKindOf(type)) {
    case ValueKind::kBoolean:
      return PlaceBoolean(Trim(text));
    case ValueKind::kNumber:
      if (type.id() == arrow::Type::FLOAT) return PlaceFloat<float>(Trim(text));
      if (type.id() == arrow::Type::DOUBLE) return PlaceFloat<double>(Trim(text));
      return PlaceExactNumber(Trim(text), type);
    case ValueKind::kDateOrTimestamp:
      return PlaceMoment(Trim(text), type);
    case ValueKind::kTime:
      return PlaceTimeOfDay(Trim(text), static_cast<const arrow::TimeType&>(type));
    case ValueKind::kText:
    case ValueKind::kBytes:
      return PlacedValue{Place::kAt, std::string(text)};
    case ValueKind::kUuid:
      return PlaceUuid(Trim(text));
    case ValueKind::kOther:
      break;
  }
  return Fail(ErrorKind::kUsage, "a value of the type {} cannot be written as text", type.name());
}

Result<std::string> ParseHexBytes(std::string_view digits) {
  if (auto bytes = FromHex(digits)) return *std::move(bytes);
  return IsNot(digits, "pairs of hexadecimal digits");
}

}  // namespace lakehand
