#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "parquet/internal/chunk.h"
#include "parquet/writer.h"

namespace lakehand::parquet {

// An Assembler streams finished column chunks into a Parquet file, and builds its footer. Failures of reading and
// writing are returned, but libparquet's are thrown, so call it within Guard (guard.h). After either, it is of no
// further use.
class Assembler {
 public:
  // `has_statistics` says, for each leaf, whether its statistics are written.
  Assembler(std::unique_ptr<ObjectWriter> out, std::shared_ptr<::parquet::SchemaDescriptor> schema,
            std::vector<bool> has_statistics);

  // Starts a row group. `rows` must be positive, and the previous row group must have ended. The caller must then Add
  // or Copy one chunk of that many rows for each leaf, in order. The last chunk ends the row group. The chunks'
  // dictionaries were made for `removed_rows` more rows.
  void StartRowGroup(std::int64_t rows, std::int64_t removed_rows = 0);
  Status Add(const Chunk& chunk);
  // Adds a chunk of another file, whose bytes are at `range` in `from`, without decoding it.
  Status Copy(const ChunkInfo& chunk, PlannedReads& from, ByteRange range);
  // Writes the footer, with `key_values` as its key-value metadata, and makes the file visible. The last row group must
  // have ended. Call it only once.
  Result<FileSummary> Finish(const std::map<std::string, std::string>& key_values);

  [[nodiscard]] const ::parquet::SchemaDescriptor& schema() const { return *schema_; }
  // Returns what the footer will say of a leaf's latest chunk. A row group must have ended.
  [[nodiscard]] const ChunkInfo& last_chunk(int leaf) const { return last_chunks_.at(leaf); }
  [[nodiscard]] std::int64_t size_bytes() const { return summary_.size_bytes; }
  [[nodiscard]] std::int64_t rows() const { return summary_.rows; }

 private:
  // Adds the next leaf's chunk to the footer and the summary. Call it before writing the chunk's bytes, since it takes
  // size_bytes() as their offset.
  void Record(ChunkInfo chunk);
  void Summarise(int leaf, const ChunkInfo& chunk);
  Status Write(std::string_view bytes);

  std::unique_ptr<ObjectWriter> out_;
  std::string unwritten_;
  std::shared_ptr<::parquet::SchemaDescriptor> schema_;
  std::vector<bool> has_statistics_;
  std::vector<bool> unbounded_;  // A leaf is unbounded if one of its chunks has values but no bounds.
  std::vector<ChunkInfo> last_chunks_;
  std::unique_ptr<::parquet::FileMetaDataBuilder> footer_;
  ::parquet::RowGroupMetaDataBuilder* row_group_ = nullptr;
  std::int64_t row_group_uncompressed_bytes_ = 0;
  std::vector<std::int64_t> removed_rows_;
  FileSummary summary_;
};

}  // namespace lakehand::parquet
