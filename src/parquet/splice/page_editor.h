#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "parquet/internal/chunk.h"

namespace lakehand::pq {

// A chunk of another file, whose stored form fits `leaf`.
struct SourceChunk {
  const parquet::ColumnDescriptor* leaf = nullptr;
  ChunkInfo info;
  ByteRange range;
};

// Removes rows inside the pages that hold them, and copies the other pages. `dropped` ascends, and numbers the
// chunk's `rows` rows from 0. The chunk keeps its dictionary, and its bounds, marked inexact.
// Gives nothing if a page has a form that cannot be edited. It throws, as libparquet does.
Result<std::optional<Chunk>> RemoveRows(const SourceChunk& chunk, PlannedReads& reads, std::int64_t rows,
                                        std::span<const std::uint32_t> dropped);

}  // namespace lakehand::pq
