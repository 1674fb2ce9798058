#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

namespace lakehand::changes {

// A caveat is a sign in a feed that the table may differ from the database's, and CaveatKind says which sign it is. The
// run counts each kind, and warns of it. Captured files store the kinds' numbers, so a new one goes last.
enum class CaveatKind : std::uint8_t {
  kInfinity,         // An infinite date or time was stored as the first or last one of the years 1 to 9999.
  kZeroDate,         // MySQL's 0000-00-00 was stored as null.
  kNanDecimal,       // NaN or an infinity in a decimal was stored as null.
  kJulianDate,       // A day of the Julian calendar was stored as the Gregorian day of the same name.
  kUnchangedValue,   // No earlier value was found for a placeholder.
  kNullForArray,     // A null replaced a large array, and may have meant "unchanged".
  kFineTime,         // A time had digits beyond microseconds.
  kNanOrder,         // An order-by column held NaN.
  kLocalTime,        // A DMS time without an offset was read in a zone other than UTC.
  kGuessedTimeUnit,  // A time of day may count milliseconds or microseconds.
  kGuessedBytes,     // A text may be Base64, hexadecimal or neither.
  kNoSchema,         // Debezium values look encoded, and there is no schema to decode them by.
  kNoDeleteMarks,    // Flattened Debezium rows have no __deleted field.
  kUnreadDeletes,    // A column seems to mark deletes, but the pipeline's settings make it data.
  kDoubtfulOldKey,   // An old key may be Debezium's filler (see Record::may_have_fillers).
  kNoPosition,       // Debezium changes have no log position, or only a part of one.
  kEndOfDay,         // The time of day 24:00 was stored as the day's last microsecond.
  kFlatArray,        // An array of several dimensions was stored as one list.
  kBadMessage,       // A broker's message could not be read, and was set aside.
};

// A Caveat counts the values or rows that were read with one kind of loss or doubt. It becomes a warning.
struct Caveat {
  CaveatKind kind = CaveatKind::kInfinity;
  std::string column;  // The column is empty if the caveat concerns whole rows.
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
