#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "changes/value.h"
#include "rows/batches.h"

namespace lakehand::changes {

// Of a row, or of a struct within it.
inline constexpr std::size_t kMostColumns = 10'000;

// What a feed's own schema says about a value.
struct FeedType {
  enum class Coding : std::uint8_t {
    kPlain,
    kSinceEpoch,       // a count of `unit_ns`
    kSinceMidnight,    // a count of `unit_ns`
    kDecimal,          // a number, or the bytes of the number times ten to the `scale`, in JSON as Base64
    kVariableDecimal,  // an object of those bytes and their scale
    kIsoDate,          // like 2025-02-12Z
    kIsoTime,          // like 08:30:00Z, though it has no zone
    kUuid,             // 16 bytes
  };

  std::string name;  // within a struct
  TypePtr type;
  Coding coding = Coding::kPlain;
  std::int64_t unit_ns = 0;
  int scale = 0;
  bool is_julian = false;    // its days count in the Julian calendar before October 1582
  bool has_default = false;  // or cannot be null, so that a new column has a value in the source's old rows
  std::optional<std::string> default_text;  // as a value of the feed spells it, where that is known
  std::vector<FeedType> children;           // a struct's members, a list's element or a map's value

  // Each takes its `type` from its children.
  static FeedType Struct(std::vector<FeedType> members);
  static FeedType List(FeedType element);
  static FeedType Map(FeedType value);
  // A decimal keeps at most 38 digits, and one whose scale has no place in those is text.
  static FeedType Decimal(std::int64_t precision, int scale);
  static FeedType Instant(std::int64_t unit_ns);
  static FeedType TimeOfDay(std::int64_t unit_ns);
};

inline constexpr std::int64_t kNanosPerMicro = 1'000;
inline constexpr std::int64_t kNanosPerMilli = 1'000'000;
inline constexpr std::int64_t kNanosPerSecond = 1'000'000'000;

enum class Op : std::uint8_t {
  kUnknown,  // the row's own op column says, if it has one
  kInsert,
  kUpdate,
  kDelete,
  kLoad,      // a row of a DMS full load
  kSnapshot,  // a row of a Debezium snapshot that is not incremental
  kTruncate,
  kDropTable,
};

enum class SnapshotMark : std::uint8_t { kUnknown, kFirst, kMiddle, kLast };

// A Record is one change of a file, or an event. Its views last as long as the call that receives it.
struct Record {
  Value* row = nullptr;           // an object; null for a truncate and a dropped table
  const Value* before = nullptr;  // the row before an update, if the feed has it
  std::shared_ptr<const FeedType> schema;
  Op op = Op::kUnknown;
  SnapshotMark mark = SnapshotMark::kUnknown;
  bool is_json = false;
  // PostgreSQL may log only the key of an old row. Debezium then makes up the columns that cannot be null.
  bool may_have_fillers = false;
  bool is_key_change = false;  // it may be the row of another key, deleted at the same position
  std::optional<std::int64_t> time_us;
  std::string_view position;
  std::int64_t offset = 0;     // rises through the file
  std::string_view unchanged;  // see Changes::unchanged
};

// The sink may edit the record and its row. The reader puts the line or row before any error that it returns.
using RecordSink = std::function<Status(Record&)>;
using RecordReader = std::function<Status(const RecordSink&)>;

}  // namespace lakehand::changes
