#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "parquet/internal/chunk.h"
#include "parquet/writer.h"

namespace lakehand::pq {

// The Parquet schema that the writer gives these columns.
Result<std::shared_ptr<parquet::SchemaDescriptor>> StoredSchema(const arrow::Schema& schema,
                                                                const WriterOptions& options);

class OneColumnFile;

// Encodes one top-level column of one row group. Each leaf gets the encoding that suits a sample of the first values,
// and the codec only where that pays. It throws, as libparquet does.
class ColumnEncoder {
 public:
  ColumnEncoder(const std::shared_ptr<arrow::Field>& field, const WriterOptions& options);
  ~ColumnEncoder();

  Status Add(const ArrayPtr& values);
  // One chunk for each leaf. There must be a row.
  Result<std::vector<Chunk>> Finish();

 private:
  Status Start();

  SchemaPtr schema_;
  const WriterOptions& options_;
  std::vector<ArrayPtr> waiting_;  // until there are enough to choose by
  std::int64_t waiting_rows_ = 0;
  std::int64_t waiting_bytes_ = 0;
  std::unique_ptr<OneColumnFile> file_;
};

}  // namespace lakehand::pq
