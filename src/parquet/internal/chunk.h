#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <arrow/io/memory.h>
#include <parquet/column_writer.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include "parquet/internal/ranges.h"
#include "parquet/reader.h"

namespace lakehand::parquet {

// The footer's value for kRemovedRowsKey lists, for each row group, the rows that it has lost since its dictionaries
// were made. See docs/formats/data-files.md.
inline constexpr const char* kRemovedRowsKey = "lakehand.removed-rows";

// A ChunkInfo holds what a footer says of one column chunk. It has no file offsets, so it stays true wherever the
// chunk's bytes are put.
struct ChunkInfo {
  using PageCounts = std::map<::parquet::Encoding::type, std::int32_t>;

  ::parquet::Compression::type codec = ::parquet::Compression::UNCOMPRESSED;
  std::int64_t values = 0;  // The count of values includes nulls.
  std::int64_t stored_bytes = 0;
  std::int64_t uncompressed_bytes = 0;
  // `dictionary_bytes` is the size of the first page, if that is a dictionary page.
  std::int64_t dictionary_bytes = 0;
  PageCounts dictionary_pages;
  PageCounts data_pages;  // `data_pages` is empty if the footer does not count the pages.
  ::parquet::EncodedStatistics statistics;
};

// A Chunk holds a column chunk in memory.
struct Chunk {
  ChunkInfo info;
  BufferPtr bytes;
};

// A Column describes a top-level column, and lists the numbers of its leaves in the file.
struct Column {
  std::shared_ptr<arrow::Field> field;  // The field has the type that reading the file gives.
  std::vector<int> leaves;
};

Result<std::vector<Column>> ColumnsOf(const ::parquet::SchemaDescriptor& schema);
// Returns the number of the primitive column at `path`, which is as in Reader::ValuesIn, or nullopt if there is none.
std::optional<int> LeafAt(std::span<const Column> columns, std::span<const int> path);
// Returns the settings for decoding to Arrow: no threads, pre-buffering or extension types, and INT96 in microseconds.
::parquet::ArrowReaderProperties DecodingProperties();

// Returns where the chunk's pages lie in its file. Throws if the footer gives an impossible range.
ByteRange RangeOf(const ::parquet::ColumnChunkMetaData& chunk);
// Returns what the footer says of `chunk`. Statistics that the chunk's writer is known to get wrong are left out.
ChunkInfo Describe(const ::parquet::ColumnChunkMetaData& chunk, const ::parquet::ColumnDescriptor& leaf);
// Returns the minimum and maximum in `statistics`, or nullopt if one is absent or Bounds cannot hold the leaf's type.
std::optional<Bounds> BoundsIn(const ::parquet::EncodedStatistics& statistics, const ::parquet::ColumnDescriptor& leaf);

// A ChunkBuilder makes a chunk out of pages that are already encoded. libparquet's failures are thrown, so call it
// within Guard. `leaf` must outlive it.
class ChunkBuilder {
 public:
  ChunkBuilder(const ::parquet::ColumnDescriptor& leaf, ::parquet::Compression::type codec,
               std::int64_t expected_bytes = 0, std::optional<int> codec_level = {});

  // Adds a data page. `stored` must already be compressed with the chunk's codec.
  void AddData(const BufferPtr& stored, std::int64_t uncompressed_bytes, std::int32_t values,
               ::parquet::Encoding::type encoding);
  // Compresses a dictionary page with the chunk's codec, and adds it. It must be the chunk's first page.
  void AddDictionary(const BufferPtr& uncompressed, std::int32_t values, ::parquet::Encoding::type encoding);
  Result<Chunk> Finish(const ::parquet::EncodedStatistics& statistics);

 private:
  std::shared_ptr<arrow::io::BufferOutputStream> stream_;
  std::unique_ptr<::parquet::ColumnChunkMetaDataBuilder> metadata_;
  std::unique_ptr<::parquet::PageWriter> pages_;
  bool has_dictionary_ = false;
};

arrow::util::CodecOptions OptionsOf(std::optional<int> codec_level);
// Returns `page` compressed. The result lies in `memory`, which is only ever made larger.
Result<std::string_view> CompressPage(arrow::util::Codec& codec, std::string_view page, std::string& memory);

// Returns properties that set only the codec, which is how libparquet's metadata builders learn it.
std::shared_ptr<::parquet::WriterProperties> WithCodec(::parquet::Compression::type codec);

}  // namespace lakehand::parquet
