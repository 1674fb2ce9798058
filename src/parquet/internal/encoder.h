#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "parquet/internal/chunk.h"
#include "parquet/internal/flat_encoder.h"
#include "parquet/internal/string_statistics.h"
#include "parquet/writer.h"

namespace lakehand::parquet {

::parquet::Compression::type CodecOf(const WriterOptions& options);

// Returns the Parquet schema that the writer gives the columns of `schema`.
Result<std::shared_ptr<::parquet::SchemaDescriptor>> StoredSchema(const arrow::Schema& schema,
                                                                  const WriterOptions& options);

class OneColumnFile;

// A ColumnEncoder encodes one top-level column of one row group. Each leaf gets the encoding that suits a sample of the
// values, and is compressed only where that saves enough. libparquet's failures are thrown, so call it within Guard.
class ColumnEncoder {
 public:
  // `leaves` are those that StoredSchema gives `field`. They and `options` must outlive the encoder.
  ColumnEncoder(const std::shared_ptr<arrow::Field>& field, std::vector<const ::parquet::ColumnDescriptor*> leaves,
                const WriterOptions& options);
  ~ColumnEncoder();

  // Adds values, and encodes them once there are enough for a sample.
  Status Add(const ArrayPtr& values);
  // Adds values that wait for Finish, which saves a copy of the chunks. It must not follow Add.
  void Hold(const ArrayPtr& values);
  // Returns one chunk for each leaf. At least one row must have been added.
  Result<std::vector<Chunk>> Finish();

 private:
  [[nodiscard]] bool HasLargeValues() const;
  [[nodiscard]] Result<std::vector<LeafFormat>> ChooseFormats() const;
  [[nodiscard]] Result<std::unique_ptr<OneColumnFile>> OpenFile(std::span<const LeafFormat> formats) const;
  [[nodiscard]] Result<std::vector<Chunk>> Encode(const arrow::ArrayVector& values,
                                                  std::span<const LeafFormat> formats) const;

  std::shared_ptr<arrow::Field> field_;
  std::vector<const ::parquet::ColumnDescriptor*> leaves_;
  const WriterOptions& options_;
  bool has_statistics_;
  std::optional<StringStatistics> strings_;  // If it is set, it stands in for libparquet's statistics.
  std::vector<ArrayPtr> waiting_;
  std::int64_t waiting_rows_ = 0;
  std::int64_t waiting_bytes_ = 0;
  bool has_nulls_ = false;
  std::unique_ptr<OneColumnFile> file_;
};

}  // namespace lakehand::parquet
