#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "parquet/internal/chunk.h"
#include "parquet/writer.h"

namespace lakehand::pq {

// Streams finished chunks into a Parquet file, and keeps its footer. It throws, as libparquet does.
class Assembler {
 public:
  // `has_statistics` has an entry for each leaf.
  Assembler(std::unique_ptr<ObjectWriter> out, std::shared_ptr<parquet::SchemaDescriptor> schema,
            std::vector<bool> has_statistics);

  // A chunk for each leaf follows, in order. The last one ends the row group.
  void StartRowGroup(std::int64_t rows);
  Status Add(const Chunk& chunk);
  Status Copy(const ChunkInfo& chunk, PlannedReads& from, ByteRange range);
  Result<FileSummary> Finish(const std::map<std::string, std::string>& footer);

  [[nodiscard]] const parquet::SchemaDescriptor& schema() const { return *schema_; }
  [[nodiscard]] std::int64_t size_bytes() const { return summary_.size_bytes; }
  [[nodiscard]] std::int64_t rows() const { return summary_.rows; }

 private:
  // Enters the chunk that is about to be written.
  void Record(ChunkInfo chunk);
  void Summarise(int leaf, const ChunkInfo& chunk);
  Status Write(std::string_view bytes);

  std::unique_ptr<ObjectWriter> out_;
  std::string unwritten_;
  std::shared_ptr<parquet::SchemaDescriptor> schema_;
  std::vector<bool> has_statistics_;
  std::vector<bool> unbounded_;  // leaves with a chunk that has values but no bounds
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  parquet::RowGroupMetaDataBuilder* row_group_ = nullptr;
  std::int64_t row_group_uncompressed_bytes_ = 0;
  FileSummary summary_;
};

}  // namespace lakehand::pq
