#pragma once

#include <cstdint>
#include <string_view>

#include "rows/literal.h"

namespace lakehand {

// A ValueKind groups the types whose values a user writes in the same way.
enum class ValueKind : std::uint8_t { kOther, kBoolean, kNumber, kDateOrTimestamp, kTime, kText, kBytes, kUuid };

ValueKind ValueKindOf(const arrow::DataType& type);

// A PlacedValue says where a value lies among those of a type, which may not hold it: no integer is 2.5, and no date is
// at noon.
struct PlacedValue {
  enum class Place : std::uint8_t {
    kAt,
    kJustAbove,  // The value lies between `literal` and the type's next value.
    kBelowAll,
    kAboveAll,
  };

  Place place = Place::kAt;
  Literal literal;  // The literal is set only for kAt and kJustAbove.
};

// Reads a value as a user types it, for a column of `type`. For a float or a double, a number within its range means
// the nearest value. A time without an offset is in UTC. Fails with kUsage if the text is not of the type's kind.
Result<PlacedValue> PlaceValue(std::string_view text, const arrow::DataType& type);

// Returns the bytes that pairs of hexadecimal digits stand for. Fails with kUsage.
Result<std::string> ParseHexBytes(std::string_view digits);

}  // namespace lakehand
