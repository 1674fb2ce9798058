#include "parquet/internal/chunk.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include <arrow/util/compression.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_page.h>
#include <parquet/file_writer.h>

#include "rows/arrow_result.h"

namespace lakehand::parquet {
namespace {

void CollectLeaves(const ::parquet::arrow::SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const auto& child : field.children) CollectLeaves(child, leaves);
}

ChunkInfo DescribePages(const ::parquet::ColumnChunkMetaData& chunk) {
  ChunkInfo info{.codec = chunk.compression(),
                 .values = chunk.num_values(),
                 .stored_bytes = chunk.total_compressed_size(),
                 .uncompressed_bytes = chunk.total_uncompressed_size(),
                 .dictionary_bytes = chunk.data_page_offset() - RangeOf(chunk).begin};
  for (const ::parquet::PageEncodingStats& pages : chunk.encoding_stats()) {
    auto& counts = pages.page_type == ::parquet::PageType::DICTIONARY_PAGE ? info.dictionary_pages : info.data_pages;
    std::int32_t& count = counts[pages.encoding];
    count += std::clamp(pages.count, 0, std::numeric_limits<std::int32_t>::max() - count);
  }
  return info;
}

template <typename Integer>
std::optional<Bounds> IntegerBounds(const ::parquet::EncodedStatistics& statistics) {
  Integer min = 0;
  Integer max = 0;
  if (statistics.min().size() != sizeof min || statistics.max().size() != sizeof max) return std::nullopt;
  std::memcpy(&min, statistics.min().data(), sizeof min);
  std::memcpy(&max, statistics.max().data(), sizeof max);
  return Bounds{std::int64_t{min}, std::int64_t{max}};
}

std::size_t CountLeaves(const arrow::DataType& type) {
  std::size_t leaves = arrow::is_nested(type.id()) ? 0 : 1;
  for (const auto& field : type.fields()) leaves += CountLeaves(*field->type());
  return leaves;
}

}  // namespace

::parquet::ArrowReaderProperties DecodingProperties() {
  ::parquet::ArrowReaderProperties properties(/*use_threads=*/false);
  properties.set_pre_buffer(false);
  properties.set_arrow_extensions_enabled(false);
  // Nanoseconds, the default, cannot hold the years 1 and 9999 that databases use for "always".
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  return properties;
}

Result<std::vector<Column>> ColumnsOf(const ::parquet::SchemaDescriptor& schema) {
  ::parquet::arrow::SchemaManifest manifest;
  LH_TRY(::parquet::arrow::SchemaManifest::Make(&schema, nullptr, DecodingProperties(), &manifest));
  std::vector<Column> columns;
  for (const auto& field : manifest.schema_fields) {
    columns.push_back({.field = field.field});
    CollectLeaves(field, columns.back().leaves);
  }
  return columns;
}

std::optional<int> LeafAt(std::span<const Column> columns, std::span<const int> path) {
  const Column& column = columns[path.front()];
  const arrow::DataType* type = column.field->type().get();
  std::size_t earlier_leaves = 0;
  for (const int member : path.subspan(1)) {
    if (type->id() != arrow::Type::STRUCT) return std::nullopt;
    for (int before = 0; before < member; ++before) earlier_leaves += CountLeaves(*type->field(before)->type());
    type = type->field(member)->type().get();
  }
  if (arrow::is_nested(type->id()) || earlier_leaves >= column.leaves.size()) return std::nullopt;
  return column.leaves[earlier_leaves];
}

ByteRange RangeOf(const ::parquet::ColumnChunkMetaData& chunk) {
  std::int64_t begin = chunk.data_page_offset();
  if (chunk.has_dictionary_page() && chunk.dictionary_page_offset() > 0) {
    begin = std::min(begin, chunk.dictionary_page_offset());
  }
  std::int64_t end = 0;
  if (__builtin_add_overflow(begin, chunk.total_compressed_size(), &end) || begin < 0 || end < begin) {
    throw ::parquet::ParquetException("the footer gives a column an impossible place");
  }
  return {begin, end};
}

ChunkInfo Describe(const ::parquet::ColumnChunkMetaData& chunk, const ::parquet::ColumnDescriptor& leaf) {
  ChunkInfo info = DescribePages(chunk);
  if (const auto statistics = chunk.encoded_statistics()) info.statistics = *statistics;
  if (info.statistics.null_count < 0 || info.statistics.null_count > info.values) {
    info.statistics.null_count = 0;
    info.statistics.has_null_count = false;
  }
  // Writers disagree on whether an empty list, or a required member of something null, counts as a null.
  if (leaf.max_repetition_level() > 0 || (leaf.schema_node()->is_required() && leaf.max_definition_level() > 0)) {
    info.statistics.has_null_count = false;
  }
  return info;
}

std::optional<Bounds> BoundsIn(const ::parquet::EncodedStatistics& statistics,
                               const ::parquet::ColumnDescriptor& leaf) {
  if (!statistics.has_min || !statistics.has_max || leaf.logical_type()->is_decimal()) return std::nullopt;
  const ::parquet::Type::type type = leaf.physical_type();
  if (leaf.sort_order() == ::parquet::SortOrder::SIGNED) {
    if (type == ::parquet::Type::INT32) return IntegerBounds<std::int32_t>(statistics);
    if (type == ::parquet::Type::INT64) return IntegerBounds<std::int64_t>(statistics);
  } else if (leaf.sort_order() == ::parquet::SortOrder::UNSIGNED &&
             (type == ::parquet::Type::BYTE_ARRAY || type == ::parquet::Type::FIXED_LEN_BYTE_ARRAY)) {
    return Bounds{statistics.min(), statistics.max()};
  }
  return std::nullopt;
}

std::shared_ptr<::parquet::WriterProperties> WithCodec(::parquet::Compression::type codec) {
  return ::parquet::WriterProperties::Builder().compression(codec)->build();
}

arrow::util::CodecOptions OptionsOf(std::optional<int> codec_level) {
  return arrow::util::CodecOptions(codec_level.value_or(arrow::util::kUseDefaultCompressionLevel));
}

Result<std::string_view> CompressPage(arrow::util::Codec& codec, std::string_view page, std::string& memory) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(page.data());
  memory.resize(std::max(std::ssize(memory), codec.MaxCompressedLen(std::ssize(page), bytes)));
  auto* out = reinterpret_cast<std::uint8_t*>(memory.data());
  return std::string_view(memory).substr(0, LH_TRY(codec.Compress(std::ssize(page), bytes, std::ssize(memory), out)));
}

ChunkBuilder::ChunkBuilder(const ::parquet::ColumnDescriptor& leaf, ::parquet::Compression::type codec,
                           std::int64_t expected_bytes, std::optional<int> codec_level)
    : stream_(::parquet::CreateOutputStream()),
      metadata_(::parquet::ColumnChunkMetaDataBuilder::Make(WithCodec(codec), &leaf)),
      pages_(::parquet::PageWriter::Open(
          stream_, codec, metadata_.get(), /*row_group_ordinal=*/-1, /*column_chunk_ordinal=*/-1,
          arrow::default_memory_pool(), /*buffered_row_group=*/false, /*header_encryptor=*/nullptr,
          /*data_encryptor=*/nullptr, /*page_write_checksum_enabled=*/false, /*column_index_builder=*/nullptr,
          /*offset_index_builder=*/nullptr, OptionsOf(codec_level))) {
  PARQUET_THROW_NOT_OK(stream_->Reset(expected_bytes + (expected_bytes / 16) + ::parquet::kDefaultOutputStreamSize));
  // libparquet treats a page at offset 0 as absent, so the stream starts with the magic.
  PARQUET_THROW_NOT_OK(stream_->Write(::parquet::kParquetMagic, sizeof ::parquet::kParquetMagic));
}

void ChunkBuilder::AddData(const BufferPtr& stored, std::int64_t uncompressed_bytes, std::int32_t values,
                           ::parquet::Encoding::type encoding) {
  constexpr auto kLevels = ::parquet::Encoding::RLE;
  pages_->WriteDataPage(::parquet::DataPageV1(stored, values, encoding, kLevels, kLevels, uncompressed_bytes));
}

void ChunkBuilder::AddDictionary(const BufferPtr& uncompressed, std::int32_t values,
                                 ::parquet::Encoding::type encoding) {
  pages_->WriteDictionaryPage(::parquet::DictionaryPage(uncompressed, values, encoding));
  has_dictionary_ = true;
}

Result<Chunk> ChunkBuilder::Finish(const ::parquet::EncodedStatistics& statistics) {
  pages_->Close(has_dictionary_, /*fallback=*/false);
  ChunkInfo info = DescribePages(*::parquet::ColumnChunkMetaData::Make(metadata_->contents(), metadata_->descr()));
  info.statistics = statistics;
  const BufferPtr bytes = LH_TRY(stream_->Finish());
  return Chunk{std::move(info), arrow::SliceBuffer(bytes, sizeof ::parquet::kParquetMagic)};
}

}  // namespace lakehand::parquet
