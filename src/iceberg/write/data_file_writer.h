#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/env.h"
#include "iceberg/write/data_file_format.h"
#include "iceberg/write/file_metrics.h"

namespace lakehand::iceberg {

struct DataFileOptions {
  std::int64_t spec_id = 0;
  std::vector<NullableLiteral> partition;
  std::int64_t file_bytes = 0;     // Each file but the last has at least this size, and not much more.
  std::int64_t memory_bytes = 0;   // The decoded rows of one row group take at most about this much.
  std::int64_t sort_order_id = 0;  // The caller adds the rows in this order. 0 stands for no order.
  bool loose_text = false;  // This is as in FileMetrics. It saves decoding the text of a row group that loses rows.
  // Copied rows get these values, which must be those of `int` columns. Appended rows must have them already.
  parquet::Constants constants;
  // Returns how many threads may encode the next row group. If it is unset, an idle core may help.
  std::function<int()> threads;
};

// A DataFileWriter writes the rows of one partition to as many data files as they need. It deletes none, even after a
// failure, when it is of no further use. Only one thread at a time may use it, but any may ask what is worth copying.
class DataFileWriter {
 public:
  // The references must outlive the writer.
  DataFileWriter(const Env& env, ObjectStore& store, const DataFileFormat& format, DataFileOptions options)
      : env_(env), store_(store), format_(format), options_(std::move(options)) {}

  // `batch` must have the columns of the format's schema, in their order.
  Status Append(const BatchPtr& batch);

  // Returns the stored size below which no row group is worth copying.
  [[nodiscard]] std::int64_t least_copied_bytes() const;
  // Returns whether a row group of one of the table's files can be copied as bytes, and is large enough for that once
  // it has lost `dropped_rows`. It must store each column under the format's name, id and type, and any row lineage.
  [[nodiscard]] bool IsWorthCopying(const parquet::Reader& from, int row_group, std::int64_t dropped_rows) const;
  // Copies a row group as parquet::Writer::CopyRowGroup does, which goes by the names of the format's arrow_schema.
  // That is right for one that IsWorthCopying takes. It may come before rows that were appended earlier. `dropped` must
  // repeat no row.
  Status CopyRowGroup(parquet::Reader& from, int row_group, std::span<const std::uint32_t> dropped,
                      const parquet::ColumnFills& fills = {});

  // Returns about how much memory Finish would free.
  [[nodiscard]] std::int64_t MemoryBytes() const;
  // Returns the entries of the files, with their metrics. There are none if no row was added.
  Result<std::vector<ManifestEntry>> Finish();
  // Returns the path of every file that has been begun, and so may exist.
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }

 private:
  [[nodiscard]] std::int64_t HeldArrayBytes() const;
  // Returns the decoded size at which the held rows become a row group.
  [[nodiscard]] std::int64_t FullRowGroupBytes() const;
  Status WriteHeldRows();
  Status MeasureCopied(parquet::Reader& from, int row_group, std::span<const std::uint32_t> dropped,
                       const parquet::ColumnFills& fills);
  Status BeginFile();
  Status EndFile();

  const Env& env_;
  ObjectStore& store_;
  const DataFileFormat& format_;
  DataFileOptions options_;

  std::vector<BatchPtr> held_;
  std::int64_t held_bytes_ = 0;
  double stored_per_held_byte_ = 1;  // This ratio is a guess until a row group has been encoded.
  // These two are unset between files.
  std::unique_ptr<parquet::Writer> file_;
  std::optional<FileMetrics> metrics_;
  std::vector<std::string> paths_;
  std::vector<ManifestEntry> entries_;
};

}  // namespace lakehand::iceberg
