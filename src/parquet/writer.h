#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "parquet/reader.h"
#include "rows/batches.h"
#include "storage/object_store.h"

namespace lakehand::pq {

enum class Codec : std::uint8_t { kSnappy, kZstd, kGzip };

// Top-level columns, by name, that have one value in every row. Such a column costs nearly nothing to write.
using Constants = std::map<std::string, std::variant<std::int32_t, std::string>>;

struct WriterOptions {
  Codec codec = Codec::kSnappy;
  bool delta_encodings = true;              // false: no chunk has one, not even a carried chunk
  bool integer_decimals = false;            // Iceberg's form; Hudi needs fixed-length bytes
  std::int64_t row_group_bytes = 32 << 20;  // of decoded rows, which the writer holds in memory
  std::vector<std::string> without_statistics;
  bool splice = true;  // false: Carry decodes and encodes everything, which is what the fast paths are tested against
};

struct ColumnSummary {
  std::optional<int> field_id;
  std::int64_t stored_bytes = 0;
  std::int64_t values = 0;
  std::optional<std::int64_t> nulls;
  std::optional<Bounds> bounds;
};

struct FileSummary {
  std::int64_t size_bytes = 0;
  std::int64_t rows = 0;
  std::vector<std::int64_t> row_group_offsets;
  std::vector<ColumnSummary> columns;  // one for each leaf
};

// Writes one Parquet file, choosing an encoding for each column chunk: three-level lists, version 1 pages, field ids
// from "PARQUET:field_id". Nothing shows in the store before Finish. For one thread at a time.
class Writer {
 public:
  static Result<std::unique_ptr<Writer>> Create(ObjectStore& store, const std::string& path, const SchemaPtr& schema,
                                                const WriterOptions& options);
  ~Writer();

  // Adds rows, conformed to the schema. A column in `constants` takes that value, whatever the batch holds.
  Status Append(const BatchPtr& batch, const Constants& constants = {});
  // Adds a row group of another file in the same way, less the rows in `dropped` (sorted, and numbered from the start
  // of that file; those of other row groups are ignored). It becomes a row group of its own, or none if no row is
  // left. Chunks whose stored form already fits are copied without decoding, and rows are removed inside their pages.
  // Such a chunk keeps its dictionary and its bounds, in which a removed value can linger.
  Status Carry(Reader& from, int row_group, std::span<const std::uint32_t> dropped, const Constants& constants = {});

  // Bytes written, and an estimate for the rows still held.
  [[nodiscard]] std::int64_t size_bytes() const;
  [[nodiscard]] std::int64_t rows() const;
  Result<FileSummary> Finish(const std::map<std::string, std::string>& footer = {});

 private:
  struct Impl;
  explicit Writer(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace lakehand::pq
