#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "rows/batches.h"
#include "rows/filter.h"
#include "storage/object_store.h"

namespace lakehand::parquet {

// Bounds limit a column's values: no value lies outside `min` and `max`, though neither need occur. Integers, dates and
// times are int64, in the unit of the file's own column; strings compare as unsigned bytes.
struct Bounds {
  std::variant<std::int64_t, std::string> min;
  std::variant<std::int64_t, std::string> max;
};

struct RowGroupInfo {
  std::int64_t first_row = 0;
  std::int64_t rows = 0;
  std::int64_t stored_bytes = 0;
  std::int64_t begin_bytes = 0;  // The row group's first data page is at this offset in the file.
};

// A Fetch says what the first request brings. With kWholeFile, no other request follows.
enum class Fetch : std::uint8_t { kFooter, kWholeFile };

enum class Int96Unit : std::uint8_t { kMicroseconds, kNanoseconds };

// A Reader reads one Parquet file, fetching only the byte ranges that it needs. Only one thread at a time may use it.
// Errors name the file. A damaged file fails with kCorrupt, and the store's own errors keep their kind.
class Reader {
 public:
  // Opens the file and reads its footer. `store` must outlive the reader. Passing `size_bytes` saves a request.
  static Result<std::unique_ptr<Reader>> Open(ObjectStore& store, const std::string& path,
                                              std::optional<std::int64_t> size_bytes = std::nullopt,
                                              Fetch fetch = Fetch::kFooter);
  ~Reader();

  // Returns the Arrow schema, derived from the Parquet schema alone; a stored Arrow schema is ignored. Field ids are in
  // each field's metadata, under "PARQUET:field_id".
  [[nodiscard]] const SchemaPtr& schema() const;
  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] const std::vector<RowGroupInfo>& row_groups() const;
  // Returns the value of `key` in the footer's key-value metadata, or nullopt if it is absent.
  [[nodiscard]] std::optional<std::string> FooterValue(std::string_view key) const;
  // Returns the bounds of a top-level column in one row group. Returns nullopt if the file does not record them, or if
  // Bounds cannot hold the column's type.
  [[nodiscard]] std::optional<Bounds> BoundsOf(int row_group, std::string_view column) const;
  // Returns what the footer says of a primitive column's values in one row group, in the form of the type that schema()
  // gives it. `path` has the index of a top-level column, and then that of a member for each struct on the way.
  [[nodiscard]] ValueRange ValuesIn(int row_group, std::span<const int> path) const;
  // Returns whether a top-level column has the logical type UUID, which schema() does not show.
  [[nodiscard]] bool IsUuid(int column) const;
  // Returns whether any leaf of a top-level column is stored as INT96, which schema() does not show.
  [[nodiscard]] bool HasInt96(int column) const;

  // Decodes the columns of `wanted` in one row group, converts them to its types (see Conform in rows/batches.h), and
  // passes them to `sink` in batches of a few megabytes, or up to 32 for thousands of columns. Memory use does not grow
  // with the row group. `row_group` must be an index into row_groups(). A failure of `sink` is returned unchanged.
  Status Scan(int row_group, const SchemaPtr& wanted, const BatchSink& sink);
  // Calls Scan for every row group, in order.
  Status ScanAll(const SchemaPtr& wanted, const BatchSink& sink);
  // Works like Scan, but finds the top-level columns by their indices in schema(), and leaves them as they are stored.
  // `columns` must not repeat an index.
  Status ScanStored(int row_group, std::span<const int> columns, Int96Unit int96, const BatchSink& sink);
  // Scans a top-level column of INT96 times in nanoseconds, whereas Scan truncates them to microseconds. Nanoseconds
  // wrap around outside the years 1678 to 2262.
  Status ScanNanoseconds(int row_group, int column, const BatchSink& sink);

  struct Impl;
  [[nodiscard]] Impl& impl() const { return *impl_; }  // Only code in src/parquet may call impl().

 private:
  explicit Reader(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace lakehand::parquet
