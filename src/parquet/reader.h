#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "rows/batches.h"
#include "storage/object_store.h"

namespace lakehand::pq {

// No value lies outside these, though neither need occur. Integers, dates and times are int64, in the unit of the
// file's own column; strings compare as unsigned bytes.
struct Bounds {
  std::variant<std::int64_t, std::string> min;
  std::variant<std::int64_t, std::string> max;
};

struct RowGroupInfo {
  std::int64_t first_row = 0;
  std::int64_t rows = 0;
  std::int64_t stored_bytes = 0;
};

// One Parquet file, of which only the needed byte ranges are read. For one thread at a time. Errors name the file; a
// damaged one is kCorrupt, and the store's own errors keep their kind.
class Reader {
 public:
  // `store` outlives the reader. Knowing the size saves a request.
  static Result<std::unique_ptr<Reader>> Open(ObjectStore& store, const std::string& path,
                                              std::optional<std::int64_t> size_bytes = std::nullopt);
  ~Reader();

  // From the Parquet schema alone; a stored Arrow schema is ignored. Field ids are in "PARQUET:field_id".
  [[nodiscard]] const SchemaPtr& schema() const;
  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] const std::vector<RowGroupInfo>& row_groups() const;
  [[nodiscard]] std::optional<std::string> FooterValue(std::string_view key) const;
  // Of a top-level column; nothing if the file does not say, or the type has no place in Bounds.
  [[nodiscard]] std::optional<Bounds> BoundsOf(int row_group, std::string_view column) const;
  // Each tells of a top-level column what `schema` does not show.
  [[nodiscard]] bool IsUuid(int column) const;
  [[nodiscard]] bool HasInt96(int column) const;

  // Decodes the columns of `wanted`, conformed to it (rows/batches.h), in batches of a few megabytes. Memory does
  // not grow with the row group.
  Status Scan(int row_group, const SchemaPtr& wanted, const BatchSink& sink);
  Status ScanAll(const SchemaPtr& wanted, const BatchSink& sink);
  // Scan cuts INT96 times to microseconds. This gives a top-level column of them in nanoseconds, which wrap around
  // outside the years 1678 to 2262.
  Status ScanNanoseconds(int row_group, int column, const BatchSink& sink);

  struct Impl;
  [[nodiscard]] Impl& impl() const { return *impl_; }  // for src/parquet alone

 private:
  explicit Reader(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace lakehand::pq
