#include "parquet/internal/assembler.h"

#include <algorithm>

#include <arrow/util/key_value_metadata.h>
#include <fmt/ranges.h>
#include <parquet/file_writer.h>

#include "rows/arrow_result.h"

namespace lakehand::parquet {
namespace {

constexpr std::string_view kMagic = "PAR1";
constexpr std::size_t kLeastWriteBytes = 64 << 10;

// A row group's builder gives every chunk the file's codec. A second builder over the same contents overwrites it.
void SetCodec(::parquet::ColumnChunkMetaDataBuilder& chunk, ::parquet::Compression::type codec) {
  ::parquet::ColumnChunkMetaDataBuilder::Make(WithCodec(codec), chunk.descr(), const_cast<void*>(chunk.contents()));
}

}  // namespace

Assembler::Assembler(std::unique_ptr<ObjectWriter> out, std::shared_ptr<::parquet::SchemaDescriptor> schema,
                     std::vector<bool> has_statistics)
    : out_(std::move(out)),
      unwritten_(kMagic),
      schema_(std::move(schema)),
      has_statistics_(std::move(has_statistics)),
      unbounded_(has_statistics_.size()),
      last_chunks_(has_statistics_.size()),
      footer_(::parquet::FileMetaDataBuilder::Make(schema_.get(), ::parquet::default_writer_properties())),
      summary_{.size_bytes = std::ssize(kMagic)} {
  for (int leaf = 0; leaf < schema_->num_columns(); ++leaf) {
    const int id = schema_->Column(leaf)->schema_node()->field_id();
    summary_.columns.push_back({.field_id = id < 0 ? std::nullopt : std::optional(id), .nulls = 0});
  }
}

void Assembler::StartRowGroup(std::int64_t rows, std::int64_t removed_rows) {
  LH_CHECK(row_group_ == nullptr && rows > 0);
  row_group_ = footer_->AppendRowGroup();
  row_group_->set_num_rows(rows);
  row_group_uncompressed_bytes_ = 0;
  removed_rows_.push_back(removed_rows);
  summary_.rows += rows;
  summary_.row_group_offsets.push_back(summary_.size_bytes);
}

Status Assembler::Add(const Chunk& chunk) {
  Record(chunk.info);
  return Write(std::string_view(*chunk.bytes));
}

Status Assembler::Copy(const ChunkInfo& chunk, PlannedReads& from, ByteRange range) {
  Record(chunk);
  while (range.size() > 0) {
    const BufferPtr bytes = LH_TRY(from.ReadSome(range));
    LH_TRY(Write(std::string_view(*bytes)));
    range.begin += bytes->size();
  }
  return {};
}

void Assembler::Record(ChunkInfo chunk) {
  ::parquet::ColumnChunkMetaDataBuilder& entry = *row_group_->NextColumnChunk();
  const int leaf = row_group_->current_column();
  LH_CHECK(entry.descr()->max_repetition_level() > 0 || chunk.values == row_group_->num_rows());
  SetCodec(entry, chunk.codec);
  if (!has_statistics_[leaf]) chunk.statistics = {};
  chunk.statistics.set_is_signed(entry.descr()->sort_order() == ::parquet::SortOrder::SIGNED);
  if (chunk.statistics.is_set()) entry.SetStatistics(chunk.statistics);
  const std::int64_t offset = summary_.size_bytes;
  const bool has_dictionary = chunk.dictionary_bytes > 0;
  entry.Finish(chunk.values, has_dictionary ? offset : 0, /*index_page_offset=*/-1, offset + chunk.dictionary_bytes,
               chunk.stored_bytes, chunk.uncompressed_bytes, has_dictionary, /*dictionary_fallback=*/false,
               chunk.dictionary_pages, chunk.data_pages);
  Summarise(leaf, chunk);
  row_group_uncompressed_bytes_ += chunk.uncompressed_bytes;
  last_chunks_[leaf] = std::move(chunk);
  if (leaf + 1 == schema_->num_columns()) std::exchange(row_group_, nullptr)->Finish(row_group_uncompressed_bytes_);
}

void Assembler::Summarise(int leaf, const ChunkInfo& chunk) {
  ColumnSummary& column = summary_.columns[leaf];
  const ::parquet::EncodedStatistics& statistics = chunk.statistics;
  column.stored_bytes += chunk.stored_bytes;
  column.values += chunk.values;
  if (!statistics.has_null_count) column.nulls.reset();
  if (column.nulls) *column.nulls += statistics.null_count;
  if (statistics.has_null_count && statistics.null_count == chunk.values) return;
  const auto bounds = BoundsIn(statistics, *schema_->Column(leaf));
  if (!bounds || unbounded_[leaf]) {
    unbounded_[leaf] = true;
    column.bounds.reset();
  } else if (column.bounds) {
    column.bounds = Bounds{std::min(column.bounds->min, bounds->min), std::max(column.bounds->max, bounds->max)};
  } else {
    column.bounds = bounds;
  }
}

Status Assembler::Write(std::string_view bytes) {
  summary_.size_bytes += std::ssize(bytes);
  if (bytes.size() < kLeastWriteBytes) unwritten_ += std::exchange(bytes, {});
  if (!unwritten_.empty() && unwritten_.size() + bytes.size() >= kLeastWriteBytes) {
    LH_TRY(out_->Append(unwritten_));
    unwritten_.clear();
  }
  return bytes.empty() ? Status() : out_->Append(bytes);
}

Result<FileSummary> Assembler::Finish(const std::map<std::string, std::string>& key_values) {
  LH_CHECK(row_group_ == nullptr);
  const auto values = std::make_shared<arrow::KeyValueMetadata>();
  for (const auto& [key, value] : key_values) values->Append(key, value);
  if (std::ranges::any_of(removed_rows_, [](std::int64_t rows) { return rows > 0; })) {
    values->Append(kRemovedRowsKey, fmt::format("{}", fmt::join(removed_rows_, ",")));
  }
  const auto stream = ::parquet::CreateOutputStream();
  ::parquet::WriteFileMetaData(*footer_->Finish(values->size() == 0 ? nullptr : values), stream.get());
  const BufferPtr bytes = LH_TRY(stream->Finish());
  LH_TRY(Write(std::string_view(*bytes)));
  if (!unwritten_.empty()) LH_TRY(out_->Append(unwritten_));
  LH_TRY(out_->Finish());
  return summary_;
}

}  // namespace lakehand::parquet
