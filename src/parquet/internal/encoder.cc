#include "parquet/internal/encoder.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <set>
#include <utility>

#include <arrow/api.h>
#include <arrow/util/compression.h>
#include <parquet/arrow/schema.h>
#include <parquet/arrow/writer.h>

#include "parquet/internal/hidden_nulls.h"
#include "rows/arrow_result.h"

namespace lakehand::parquet {

using ::parquet::Compression;
using ::parquet::Encoding;
using Properties = ::parquet::WriterProperties::Builder;

// libparquet shreds nested values only when it writes a whole file, and fixes the encodings for all of that file. So
// each column of each row group is a file of its own in memory, and its chunks are then taken out.
class OneColumnFile {
 public:
  static Result<std::unique_ptr<OneColumnFile>> Open(const SchemaPtr& schema, Properties& properties,
                                                     std::int64_t expected_bytes = 0) {
    auto file = std::make_unique<OneColumnFile>();
    file->schema_ = schema;
    file->stream_ = LH_TRY(arrow::io::BufferOutputStream::Create(expected_bytes + ::parquet::kDefaultOutputStreamSize));
    file->writer_ = LH_TRY(
        ::parquet::arrow::FileWriter::Open(*schema, arrow::default_memory_pool(), file->stream_, properties.build()));
    return file;
  }

  // libparquet keeps the pages of these values in a buffer of its own until Finish.
  Status Add(const ArrayPtr& values) {
    return AsResult(writer_->WriteRecordBatch(*arrow::RecordBatch::Make(schema_, values->length(), {values})));
  }

  // Takes the place of Add and Finish. The pages go straight to the stream.
  Result<std::vector<Chunk>> EncodeAll(const arrow::ArrayVector& values) {
    LH_TRY(writer_->NewRowGroup());
    LH_TRY(writer_->WriteColumnChunk(std::make_shared<arrow::ChunkedArray>(values)));
    return Finish();
  }

  Result<std::vector<Chunk>> Finish() {
    LH_TRY(writer_->Close());
    const BufferPtr bytes = LH_TRY(stream_->Finish());
    const auto metadata = writer_->metadata();
    LH_CHECK(metadata->num_row_groups() == 1);
    const auto group = metadata->RowGroup(0);
    std::vector<Chunk> chunks;
    for (int leaf = 0; leaf < group->num_columns(); ++leaf) {
      const auto chunk = group->ColumnChunk(leaf);
      const ByteRange range = RangeOf(*chunk);
      chunks.push_back(
          {Describe(*chunk, *metadata->schema()->Column(leaf)), arrow::SliceBuffer(bytes, range.begin, range.size())});
    }
    return chunks;
  }

 private:
  SchemaPtr schema_;
  std::shared_ptr<arrow::io::BufferOutputStream> stream_;
  std::unique_ptr<::parquet::arrow::FileWriter> writer_;
};

namespace {

constexpr std::int64_t kLeastRowsToSample = 256;
constexpr std::int64_t kEnoughRowsToChoose = 64 << 10;
constexpr std::int64_t kEnoughBytesToChoose = 4 << 20;
constexpr std::int64_t kSampleRows = 2048;
constexpr std::int64_t kSampleBytes = 256 << 10;
constexpr std::int64_t kSampleRuns = 4;

Properties CommonProperties(const WriterOptions& options) {
  Properties properties;
  properties.max_row_group_length(std::numeric_limits<std::int64_t>::max())
      ->max_rows_per_page(kPageRows)
      ->data_pagesize(kPageBytes)
      ->disable_write_page_index()
      ->set_size_statistics_level(::parquet::SizeStatisticsLevel::None);
  if (options.integer_decimals) properties.enable_store_decimal_as_integer();
  return properties;
}

// Returns PLAIN for a type that has no delta encoding.
Encoding::type DeltaEncodingOf(const ::parquet::ColumnDescriptor& leaf) {
  const ::parquet::Type::type type = leaf.physical_type();
  if (type == ::parquet::Type::INT32 || type == ::parquet::Type::INT64) return Encoding::DELTA_BINARY_PACKED;
  return type == ::parquet::Type::BYTE_ARRAY ? Encoding::DELTA_BYTE_ARRAY : Encoding::PLAIN;
}

// libparquet takes settings by dotted path, which a dot in a member's name can make ambiguous.
bool HasDistinctPaths(std::span<const ::parquet::ColumnDescriptor* const> leaves) {
  std::set<std::string> paths;
  for (const auto* leaf : leaves) paths.insert(leaf->path()->ToDotString());
  return paths.size() == leaves.size();
}

// Returns a sample of `values`: slices spread evenly over them. Each slice is of neighbouring rows, since delta
// encodings depend on those.
arrow::ArrayVector Sample(const arrow::ChunkedArray& values, std::int64_t bytes) {
  const std::int64_t affordable = values.length() * kSampleBytes / (bytes + 1);
  const std::int64_t run_rows = (std::min({kSampleRows, affordable, values.length() / 2}) / kSampleRuns) + 1;
  arrow::ArrayVector sample;
  for (std::int64_t run = 0; run < kSampleRuns; ++run) {
    const auto slice = values.Slice(run * values.length() / kSampleRuns, run_rows);
    std::ranges::copy(slice->chunks(), std::back_inserter(sample));
  }
  return sample;
}

Result<bool> IsWorthCompressing(Compression::type type, const arrow::Buffer& bytes) {
  const auto codec = LH_TRY(arrow::util::Codec::Create(type));
  std::string memory;
  const std::int64_t size = std::ssize(LH_TRY(CompressPage(*codec, std::string_view(bytes), memory)));
  // Whoever asks for a slower codec than Snappy cares more for size.
  return bytes.size() - size >= bytes.size() / (type == Compression::SNAPPY ? 4 : 10);
}

}  // namespace

Compression::type CodecOf(const WriterOptions& options) {
  switch (options.codec) {
    case Codec::kSnappy:
      return Compression::SNAPPY;
    case Codec::kZstd:
      return Compression::ZSTD;
    case Codec::kGzip:
      return Compression::GZIP;
    case Codec::kLz4Raw:
      return Compression::LZ4;
    case Codec::kBrotli:
      return Compression::BROTLI;
    case Codec::kNone:
      return Compression::UNCOMPRESSED;
  }
  std::unreachable();
}

Result<std::shared_ptr<::parquet::SchemaDescriptor>> StoredSchema(const arrow::Schema& schema,
                                                                  const WriterOptions& options) {
  std::shared_ptr<::parquet::SchemaDescriptor> stored;
  LH_TRY(::parquet::arrow::ToParquetSchema(&schema, *CommonProperties(options).build(), &stored));
  return stored;
}

ColumnEncoder::ColumnEncoder(const std::shared_ptr<arrow::Field>& field,
                             std::vector<const ::parquet::ColumnDescriptor*> leaves, const WriterOptions& options)
    : field_(field),
      leaves_(std::move(leaves)),
      options_(options),
      has_statistics_(!std::ranges::contains(options.without_statistics, field->name())) {
  if (has_statistics_ && StringStatistics::Takes(*field->type())) strings_.emplace();
}

ColumnEncoder::~ColumnEncoder() = default;

void ColumnEncoder::Hold(const ArrayPtr& values) {
  if (values->length() == 0) return;
  if (strings_) strings_->Add(*values);
  waiting_.push_back(WithoutHiddenNulls(values));
  waiting_rows_ += values->length();
  waiting_bytes_ += SizeInMemory(values);
  has_nulls_ = has_nulls_ || values->null_count() > 0;
}

Status ColumnEncoder::Add(const ArrayPtr& values) {
  Hold(values);
  if (waiting_rows_ < kEnoughRowsToChoose && waiting_bytes_ < kEnoughBytesToChoose) return {};
  if (!file_) file_ = LH_TRY(OpenFile(LH_TRY(ChooseFormats())));
  for (const ArrayPtr& waiting : std::exchange(waiting_, {})) LH_TRY(file_->Add(waiting));
  return {};
}

// Values that are larger than a page would be held again by a sample, a dictionary and a stream that grows.
bool ColumnEncoder::HasLargeValues() const {
  return arrow::is_binary_like(field_->type()->id()) && waiting_bytes_ > kPageBytes * waiting_rows_;
}

Result<std::vector<LeafFormat>> ColumnEncoder::ChooseFormats() const {
  std::vector<LeafFormat> chosen(leaves_.size(), {.codec = CodecOf(options_), .codec_level = options_.codec_level});
  if (HasLargeValues()) chosen.front().encoding = Encoding::PLAIN;
  if (HasLargeValues() || waiting_rows_ < kLeastRowsToSample || !HasDistinctPaths(leaves_)) return chosen;
  const arrow::ArrayVector sample = Sample(arrow::ChunkedArray(waiting_), waiting_bytes_);
  std::vector<LeafFormat> trial(leaves_.size());
  const auto dictionary = LH_TRY(Encode(sample, trial));
  std::ranges::fill(trial, LeafFormat{.encoding = Encoding::PLAIN});
  const auto plain = LH_TRY(Encode(sample, trial));
  std::vector<std::size_t> varied;
  for (std::size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
    if (dictionary[leaf].info.dictionary_bytes * 2 <= plain[leaf].info.stored_bytes) continue;
    varied.push_back(leaf);
    trial[leaf].encoding = DeltaEncodingOf(*leaves_[leaf]);
  }
  if (varied.empty()) return chosen;
  const auto delta = options_.delta_encodings ? LH_TRY(Encode(sample, trial)) : plain;
  for (const std::size_t leaf : varied) {
    // Delta-encoded strings are slow to decode, so they have to save more.
    const std::int64_t most_percent = trial[leaf].encoding == Encoding::DELTA_BYTE_ARRAY ? 50 : 75;
    const bool use_delta = delta[leaf].info.stored_bytes * 100 < plain[leaf].info.stored_bytes * most_percent;
    chosen[leaf].encoding = use_delta ? trial[leaf].encoding : Encoding::PLAIN;
    if (options_.one_codec || options_.codec == Codec::kNone) continue;
    if (!LH_TRY(IsWorthCompressing(CodecOf(options_), *(use_delta ? delta : plain)[leaf].bytes))) {
      chosen[leaf] = {.encoding = chosen[leaf].encoding};
    }
  }
  return chosen;
}

Result<std::unique_ptr<OneColumnFile>> ColumnEncoder::OpenFile(std::span<const LeafFormat> formats) const {
  Properties properties = CommonProperties(options_);
  if (!has_statistics_ || strings_) properties.disable_statistics();
  for (const auto [leaf, format] : std::views::zip(leaves_, formats)) {
    const std::string path = leaf->path()->ToDotString();
    properties.compression(path, format.codec);
    if (format.codec_level) properties.compression_level(path, *format.codec_level);
    if (format.encoding != Encoding::RLE_DICTIONARY)
      properties.disable_dictionary(path)->encoding(path, format.encoding);
  }
  if (arrow::is_binary_like(field_->type()->id())) {
    // libparquet ends a page, or gives up a dictionary, only between two batches.
    const std::int64_t page_values = kPageBytes * waiting_rows_ / waiting_bytes_;
    properties.write_batch_size(std::clamp<std::int64_t>(page_values, 1, ::parquet::DEFAULT_WRITE_BATCH_SIZE));
  }
  const std::int64_t expected_bytes = HasLargeValues() ? waiting_bytes_ + (waiting_bytes_ / 64) : 0;
  return OneColumnFile::Open(arrow::schema({field_}), properties, expected_bytes);
}

Result<std::vector<Chunk>> ColumnEncoder::Encode(const arrow::ArrayVector& values,
                                                 std::span<const LeafFormat> formats) const {
  // libparquet gives the error for a null in a required column.
  if (IsFlat(*field_->type()) && !HasLargeValues() && (field_->nullable() || !has_nulls_)) {
    return std::vector{LH_TRY(EncodeFlat(*leaves_.front(), values, formats.front()))};
  }
  return LH_TRY(OpenFile(formats))->EncodeAll(values);
}

Result<std::vector<Chunk>> ColumnEncoder::Finish() {
  const std::vector<LeafFormat> formats = file_ ? std::vector<LeafFormat>() : LH_TRY(ChooseFormats());
  std::vector<Chunk> chunks = LH_TRY(file_ ? file_->Finish() : Encode(waiting_, formats));
  if (strings_) chunks.front().info.statistics = strings_->Encode();
  return chunks;
}

}  // namespace lakehand::parquet
