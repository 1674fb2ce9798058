#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include <arrow/io/memory.h>
#include <parquet/column_writer.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include "parquet/internal/ranges.h"
#include "parquet/reader.h"

namespace lakehand::pq {

// What a footer says of one column chunk, in a form that holds wherever the chunk's bytes are put.
struct ChunkInfo {
  using PageCounts = std::map<parquet::Encoding::type, std::int32_t>;

  parquet::Compression::type codec = parquet::Compression::UNCOMPRESSED;
  std::int64_t values = 0;  // nulls included
  std::int64_t stored_bytes = 0;
  std::int64_t uncompressed_bytes = 0;
  std::int64_t dictionary_bytes = 0;  // of the first page, if that is a dictionary
  PageCounts dictionary_pages;
  PageCounts data_pages;  // empty if the footer does not count them
  parquet::EncodedStatistics statistics;
};

// A column chunk in memory.
struct Chunk {
  ChunkInfo info;
  BufferPtr bytes;
};

// A top-level column, and its leaves' numbers in the file.
struct Column {
  std::shared_ptr<arrow::Field> field;  // as it reads back
  std::vector<int> leaves;
};

Result<std::vector<Column>> ColumnsOf(const parquet::SchemaDescriptor& schema);
parquet::ArrowReaderProperties DecodingProperties();

ByteRange RangeOf(const parquet::ColumnChunkMetaData& chunk);
// Statistics that the chunk's writer is known to get wrong are left out.
ChunkInfo Describe(const parquet::ColumnChunkMetaData& chunk, const parquet::ColumnDescriptor& leaf);
std::optional<Bounds> BoundsIn(const parquet::EncodedStatistics& statistics, const parquet::ColumnDescriptor& leaf);

// Makes a chunk out of ready pages. It throws, as libparquet does.
class ChunkBuilder {
 public:
  ChunkBuilder(const parquet::ColumnDescriptor& leaf, parquet::Compression::type codec,
               std::int64_t expected_bytes = 0);

  // `stored` is already compressed with the chunk's codec.
  void AddData(const BufferPtr& stored, std::int64_t uncompressed_bytes, std::int32_t values,
               parquet::Encoding::type encoding);
  // This one compresses the page itself.
  void AddDictionary(const BufferPtr& uncompressed, std::int32_t values, parquet::Encoding::type encoding);
  Result<Chunk> Finish(const parquet::EncodedStatistics& statistics);

 private:
  std::shared_ptr<arrow::io::BufferOutputStream> stream_;
  std::unique_ptr<parquet::ColumnChunkMetaDataBuilder> metadata_;
  std::unique_ptr<parquet::PageWriter> pages_;
  bool has_dictionary_ = false;
};

// Properties that say nothing but the codec, which is how libparquet's metadata builders learn it.
std::shared_ptr<parquet::WriterProperties> WithCodec(parquet::Compression::type codec);

}  // namespace lakehand::pq
