#pragma once

// Chunks that cost the same to make however many rows they have. These throw, as libparquet does.

#include <cstdint>

#include "parquet/internal/chunk.h"
#include "parquet/writer.h"

namespace lakehand::pq {

using Constant = Constants::mapped_type;

// Whether a column of this type stores the constant's own bytes, as ConstantChunk needs.
bool IsStoredAsIs(const Constant& value, const arrow::DataType& type);
Result<Chunk> ConstantChunk(const parquet::ColumnDescriptor& leaf, const Constant& value, std::int64_t rows);
// For any leaf of a nullable top-level column that is null in every row.
Result<Chunk> NullChunk(const parquet::ColumnDescriptor& leaf, std::int64_t rows);

}  // namespace lakehand::pq
