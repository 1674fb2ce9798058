#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace lakehand::changes {

// A sign in a feed that the table may differ from its source. The run counts each, and warns of it.
enum class CaveatKind : std::uint8_t {
  kInfinity,         // a date or time that was stored as the first or last one of the years 1 to 9999
  kZeroDate,         // MySQL's 0000-00-00, stored as null
  kNanDecimal,       // NaN or an infinity in a decimal, stored as null
  kJulianDate,       // a day of the Julian calendar, stored as the day of the same name
  kUnchangedValue,   // a placeholder for which no earlier value was found
  kNullForArray,     // a null that replaced a large array, and may have meant "unchanged"
  kFineTime,         // a time with digits beyond microseconds
  kNanOrder,         // NaN in an order-by column
  kLocalTime,        // a time of DMS without an offset, read in a zone other than UTC
  kGuessedTimeUnit,  // a time of day that may count milliseconds or microseconds
  kGuessedBytes,     // text that may be Base64, hexadecimal or neither
  kNoSchema,         // values of Debezium that look coded, with nothing to decode them by
  kNoDeleteMarks,    // flattened Debezium rows without __deleted
  kUnreadDeletes,    // a column that marks deletes, in a format that stores it as data
  kDoubtfulOldKey,   // an old key that may be Debezium's filler
  kNoPosition,       // Debezium changes with no log position, or only a part of one
};

struct Caveat {
  CaveatKind kind = CaveatKind::kInfinity;
  std::string column;  // empty if it concerns whole rows
  std::int64_t count = 0;
};
LH_JSON_STRUCT(Caveat, kind, column, count)

// Caveats holds one count for each kind and column.
struct Caveats {
  std::vector<Caveat> all;

  void Add(CaveatKind kind, std::string_view column, std::int64_t count = 1);
  void Add(const Caveats& other);
};
LH_JSON_STRUCT(Caveats, all)

}  // namespace lakehand::changes
