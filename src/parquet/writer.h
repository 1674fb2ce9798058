#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "base/env.h"
#include "parquet/reader.h"
#include "rows/batches.h"
#include "storage/object_store.h"

namespace lakehand::parquet {

enum class Codec : std::uint8_t { kSnappy, kZstd, kGzip, kLz4Raw, kBrotli, kNone };

// A Constants map names the top-level columns that have one value in every row, and gives that value. Such a column
// costs nearly nothing to write.
using Constants = std::map<std::string, std::variant<std::int32_t, std::string>>;

// A ColumnFill returns the values to write in place of `stored`, in the same type and number. `stored` are those of one
// column of another file, from its row `first_row` on. They are null if that file lacks the column.
using ColumnFill = std::function<Result<ArrayPtr>(const ArrayPtr& stored, std::int64_t first_row)>;
// The keys are the names of top-level columns.
using ColumnFills = std::map<std::string, ColumnFill>;

// Returns `stored`, whose first row is `first_row` in its file, with each of its columns filled that has a fill.
Result<BatchPtr> ApplyFills(const BatchPtr& stored, const ColumnFills& fills, std::int64_t first_row);

struct WriterOptions {
  Codec codec = Codec::kSnappy;
  std::optional<int> codec_level;  // Only zstd, gzip and Brotli may be given a level.
  // With `one_codec`, every chunk has the codec: even one on which it saves little, or which CopyRowGroup takes from
  // another file.
  bool one_codec = false;
  // If `delta_encodings` is false, every chunk is plain or has a dictionary, even one that CopyRowGroup takes from
  // another file.
  bool delta_encodings = true;
  // `integer_decimals` stores decimals as integers, which is Iceberg's form. Hudi needs fixed-length bytes.
  bool integer_decimals = false;
  // With `exact_bounds`, CopyRowGroup encodes a chunk anew if the rows that it removes may take a bound with them. That
  // holds for the leaves outside lists and maps that are stored as integers or booleans.
  bool exact_bounds = false;
  // `row_group_bytes` is the size of a row group's decoded rows, which the writer holds in memory.
  std::int64_t row_group_bytes = 32 << 20;
  // The top-level columns named in `without_statistics` get no statistics in the footer.
  std::vector<std::string> without_statistics;
  // If `splice` is false, CopyRowGroup decodes and encodes everything. Tests compare the fast paths with that result.
  bool splice = true;
  // If `cancellation` is set, it is checked before each column of a row group, since thousands take seconds. It must
  // outlive the writer.
  const Cancellation* cancellation = nullptr;
};

// A ColumnSummary describes one leaf column of a written file, over all of its row groups.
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
  std::vector<ColumnSummary> columns;  // `columns` has one entry for each leaf.
};

// ChunkValues describes a primitive column in one row group. It has both bounds, unless every value is null.
struct ChunkValues {
  std::int64_t nulls = 0;
  std::optional<Literal> lower;
  std::optional<Literal> upper;
  bool is_exact = true;  // Both bounds occur. Otherwise they only enclose the values.
};

struct Chunk;

// An EncodedRowGroup holds a row group in its stored form, until it is added to the file.
struct EncodedRowGroup {
  std::int64_t rows = 0;
  std::int64_t size_bytes = 0;
  std::shared_ptr<const std::vector<Chunk>> chunks;
};

// A ColumnLoop calls `encode` once for each index below `columns`, on any threads, and returns the first failure.
using ColumnLoop = std::function<Status(std::size_t columns, const std::function<Status(std::size_t)>& encode)>;

// A Writer writes one Parquet file, choosing an encoding for each column chunk. It writes three-level lists and version
// 1 pages, and takes field ids from "PARQUET:field_id". The file does not appear in the store before Finish. After a
// failure, every method that adds to the file returns that error. Only one thread at a time may use a Writer, but for
// Encode.
class Writer {
 public:
  // `store` must outlive the writer. Fails with kUnsupported if `schema` has no column, or two of the same name.
  static Result<std::unique_ptr<Writer>> Create(ObjectStore& store, const std::string& path, const SchemaPtr& schema,
                                                const WriterOptions& options);
  ~Writer();

  // Adds rows, converted to the file's schema (see Conform in rows/batches.h). A column in `constants` takes that
  // value, whatever the batch holds.
  Status Append(const BatchPtr& batch, const Constants& constants = {});
  // Encodes rows as one row group, converted as in Append, and leaves the file as it is. Any number of threads may call
  // it, while another uses the other methods. If `loop` is unset, an idle core may help (see OnIdleCore), as in Append.
  [[nodiscard]] Result<EncodedRowGroup> Encode(std::span<const BatchPtr> batches, const ColumnLoop& loop = {}) const;
  // Adds a row group that this writer's Encode has made, after all rows added so far.
  Status AppendEncoded(const EncodedRowGroup& group);
  // Copies a row group of another file, without the rows in `dropped`. The schema and `constants` apply as in Append.
  // `dropped` is sorted, and numbers rows from the start of that file; rows of other row groups are ignored. The rows
  // become a row group of their own, or none if no row is left.
  // Chunks whose stored form already fits are copied without decoding, and rows are removed inside their pages. Such a
  // chunk keeps its dictionary and its bounds, in which a removed value can remain. Once such values may take a tenth
  // of the row group, the columns with a dictionary are encoded again. A column in `fills` is always encoded.
  Status CopyRowGroup(Reader& from, int row_group, std::span<const std::uint32_t> dropped,
                      const Constants& constants = {}, const ColumnFills& fills = {});

  // Returns what the statistics of the last row group, which must exist, say of the column at `path`. That is as in
  // Reader::ValuesIn. Returns nullopt unless they give the count of nulls and the bounds, and always for a float or a
  // double, since writers differ on NaN and -0.0.
  [[nodiscard]] std::optional<ChunkValues> ValuesInLastRowGroup(std::span<const int> path) const;
  // Returns the bytes written so far, plus an estimate for the rows still held in memory.
  [[nodiscard]] std::int64_t size_bytes() const;
  [[nodiscard]] std::int64_t rows() const;
  // Writes the remaining rows and the footer, with `key_values` as its key-value metadata, and makes the file visible.
  Result<FileSummary> Finish(const std::map<std::string, std::string>& key_values = {});

 private:
  struct Impl;
  explicit Writer(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace lakehand::parquet
