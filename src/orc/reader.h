#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "rows/batches.h"
#include "storage/object_store.h"

namespace lakehand::orc {

class File;

// A Reader reads one ORC file as Arrow batches, fetching only the columns that it needs. Only one thread at a time may
// use it. Errors name the file. A damaged file fails with kCorrupt, and the store's own errors keep their kind.
class Reader {
 public:
  // Opens the file and reads its footer. `store` must outlive the reader.
  static Result<std::unique_ptr<Reader>> Open(ObjectStore& store, const std::string& path, std::int64_t size_bytes);
  ~Reader();

  // Returns the Arrow schema. Each field's metadata has its ORC attributes, such as "iceberg.id". Timestamps are in
  // microseconds, unless Iceberg's attribute says nanoseconds. A union has no members, and cannot be scanned.
  [[nodiscard]] const SchemaPtr& schema() const { return schema_; }
  [[nodiscard]] std::int64_t rows() const { return rows_; }

  // Passes the top-level `columns`, which must be sorted, to `sink` in batches of a few megabytes. In those that are
  // also in `nanosecond_columns`, timestamps that Iceberg did not write are in nanoseconds. A failure of `sink` is
  // returned unchanged.
  Status Scan(std::span<const int> columns, std::span<const int> nanosecond_columns, const BatchSink& sink);
  // Scans every column.
  Status ScanAll(const BatchSink& sink);

 private:
  Reader(std::unique_ptr<File> file, std::string path, SchemaPtr schema, std::int64_t rows);

  std::unique_ptr<File> file_;
  std::string path_;
  SchemaPtr schema_;
  std::int64_t rows_;
};

}  // namespace lakehand::orc
