#pragma once

#include <cstdint>
#include <optional>

#include "parquet/internal/chunk.h"

namespace lakehand::parquet {

// Small pages let a later rewrite copy most of them untouched.
inline constexpr std::int64_t kPageRows = 8192;
inline constexpr std::int64_t kPageBytes = 512 << 10;

// A LeafFormat says how one leaf's values are stored. Once a dictionary is full, the rest of its values are plain.
struct LeafFormat {
  ::parquet::Encoding::type encoding = ::parquet::Encoding::RLE_DICTIONARY;
  ::parquet::Compression::type codec = ::parquet::Compression::UNCOMPRESSED;
  std::optional<int> codec_level;
};

// Returns whether EncodeFlat takes values of `type`: bytes, and integers that Parquet stores as Arrow holds them.
bool IsFlat(const arrow::DataType& type);

// Encodes a top-level column in about a third of the time that libparquet takes. `values` may have nulls only if `leaf`
// is optional. Only integers get statistics. libparquet's failures are thrown, so call it within Guard.
Result<Chunk> EncodeFlat(const ::parquet::ColumnDescriptor& leaf, const arrow::ArrayVector& values,
                         const LeafFormat& format);

}  // namespace lakehand::parquet
