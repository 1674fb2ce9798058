#pragma once

// The messages of pgoutput's protocol 1, as a server writes them.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "capture/postgres/rows/lsn.h"
#include "capture/postgres/rows/types.h"

namespace lakehand::postgres::pgoutput {

inline constexpr Oid kBool = 16;
inline constexpr Oid kBytea = 17;
inline constexpr Oid kInt8 = 20;
inline constexpr Oid kInt4 = 23;
inline constexpr Oid kText = 25;
inline constexpr Oid kFloat4 = 700;
inline constexpr Oid kFloat8 = 701;
inline constexpr Oid kDate = 1082;
inline constexpr Oid kTime = 1083;
inline constexpr Oid kTimestamp = 1114;
inline constexpr Oid kTimestamptz = 1184;
inline constexpr Oid kInterval = 1186;
inline constexpr Oid kNumeric = 1700;
inline constexpr Oid kUuid = 2950;
// In these messages, an array's oid is that of its element plus this.
inline constexpr Oid kArrayOf = 100'000;

// In a Tuple, these stand for a null and for a large value that did not change.
inline constexpr const char* kNull = "<null>";
inline constexpr const char* kSame = "<same>";
using Tuple = std::vector<std::string>;

inline ValueType Numeric(int precision, int scale) {
  return {.oid = kNumeric, .modifier = (precision * 0x10000) + ((scale + 0x800) % 0x800) + 4};
}

inline Result<ValueType> FindType(Oid oid, std::int32_t modifier) {
  return ValueType{.oid = oid % kArrayOf, .modifier = modifier, .is_array = oid >= kArrayOf};
}

inline std::string BigEndian(std::uint64_t number, unsigned bytes) {
  std::string written;
  while (bytes-- > 0) written += static_cast<char>(number >> (8 * bytes));
  return written;
}

inline std::string Written(const Tuple& tuple) {
  std::string written = BigEndian(tuple.size(), 2);
  for (const std::string& value : tuple) {
    written += value == kNull ? "n" : value == kSame ? "u" : "t" + BigEndian(value.size(), 4) + value;
  }
  return written;
}

// The commit time is `lsn` microseconds after the server's epoch, and the commit record takes 48 bytes.
inline std::string Begin(Lsn lsn) { return "B" + BigEndian(lsn, 8) + BigEndian(lsn, 8) + BigEndian(7, 4); }
inline std::string Commit(Lsn lsn) {
  return "C" + BigEndian(0, 1) + BigEndian(lsn, 8) + BigEndian(lsn + 48, 8) + BigEndian(lsn, 8);
}

inline std::string Relation(Oid oid, const std::vector<Column>& columns) {
  std::string written = "R" + BigEndian(oid, 4) + "public" + '\0' + "t" + '\0' + "d" + BigEndian(columns.size(), 2);
  for (const Column& column : columns) {
    written += BigEndian(column.is_identity ? 1 : 0, 1) + column.name + '\0';
    written += BigEndian(column.type.oid + (column.type.is_array ? kArrayOf : 0), 4);
    written += BigEndian(static_cast<std::uint32_t>(column.type.modifier), 4);
  }
  return written;
}

inline std::string Insert(Oid oid, const Tuple& row) { return "I" + BigEndian(oid, 4) + "N" + Written(row); }
inline std::string Update(Oid oid, const Tuple& row) { return "U" + BigEndian(oid, 4) + "N" + Written(row); }
// `mark` is 'K' for an old key, and 'O' for a whole old row.
inline std::string Update(Oid oid, char mark, const Tuple& old, const Tuple& row) {
  return "U" + BigEndian(oid, 4) + mark + Written(old) + "N" + Written(row);
}
inline std::string Delete(Oid oid, char mark, const Tuple& old) {
  return "D" + BigEndian(oid, 4) + mark + Written(old);
}

inline std::string Truncate(const std::vector<Oid>& oids) {
  std::string written = "T" + BigEndian(oids.size(), 4) + BigEndian(0, 1);
  for (const Oid oid : oids) written += BigEndian(oid, 4);
  return written;
}

}  // namespace lakehand::postgres::pgoutput
