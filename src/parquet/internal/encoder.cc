#include "parquet/internal/encoder.h"

#include <algorithm>
#include <limits>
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

// Small pages let a later rewrite copy most of them untouched.
constexpr std::int64_t kPageRows = 8192;
constexpr std::int64_t kPageBytes = 512 << 10;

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

std::optional<Encoding::type> DeltaEncodingOf(const ::parquet::ColumnDescriptor& leaf) {
  const ::parquet::Type::type type = leaf.physical_type();
  if (type == ::parquet::Type::INT32 || type == ::parquet::Type::INT64) return Encoding::DELTA_BINARY_PACKED;
  if (type == ::parquet::Type::BYTE_ARRAY) return Encoding::DELTA_BYTE_ARRAY;
  return std::nullopt;
}

// libparquet takes settings by dotted path, which a dot in a member's name can make ambiguous.
bool HasDistinctPaths(const ::parquet::SchemaDescriptor& schema) {
  std::set<std::string> paths;
  for (int leaf = 0; leaf < schema.num_columns(); ++leaf) paths.insert(schema.Column(leaf)->path()->ToDotString());
  return std::ssize(paths) == schema.num_columns();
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

Result<std::vector<Chunk>> EncodeSample(const SchemaPtr& schema, const arrow::ArrayVector& sample,
                                        Properties& properties) {
  const auto file = LH_TRY(OneColumnFile::Open(schema, properties));
  return file->EncodeAll(sample);
}

Result<bool> IsWorthCompressing(Compression::type type, const arrow::Buffer& bytes) {
  const auto codec = LH_TRY(arrow::util::Codec::Create(type));
  std::vector<std::uint8_t> out(codec->MaxCompressedLen(bytes.size(), bytes.data()));
  const std::int64_t size = LH_TRY(codec->Compress(bytes.size(), bytes.data(), std::ssize(out), out.data()));
  // Whoever asks for a slower codec than Snappy cares more for size.
  return bytes.size() - size >= bytes.size() / (type == Compression::SNAPPY ? 4 : 10);
}

// Changes `chosen`, which gives every leaf a dictionary and the codec, where the sample shows something better.
Status ChooseEncodings(const SchemaPtr& schema, const arrow::ArrayVector& sample, const WriterOptions& options,
                       Properties& chosen) {
  const auto leaves = LH_TRY(StoredSchema(*schema, options));
  if (!HasDistinctPaths(*leaves)) return {};
  Properties trial = CommonProperties(options);
  const auto dictionary = LH_TRY(EncodeSample(schema, sample, *trial.disable_statistics()));
  const auto plain = LH_TRY(EncodeSample(schema, sample, *trial.disable_dictionary()));
  std::vector<int> varied;
  for (int leaf = 0; leaf < leaves->num_columns(); ++leaf) {
    if (dictionary[leaf].info.dictionary_bytes * 2 <= plain[leaf].info.stored_bytes) continue;
    varied.push_back(leaf);
    if (const auto delta = DeltaEncodingOf(*leaves->Column(leaf))) trial.encoding(leaves->Column(leaf)->path(), *delta);
  }
  if (varied.empty()) return {};
  const auto delta = options.delta_encodings ? LH_TRY(EncodeSample(schema, sample, trial)) : plain;
  for (const int leaf : varied) {
    const auto path = leaves->Column(leaf)->path();
    const auto encoding = DeltaEncodingOf(*leaves->Column(leaf));
    // Delta-encoded strings are slow to decode, so they have to save more.
    const std::int64_t most_percent = encoding == Encoding::DELTA_BYTE_ARRAY ? 50 : 75;
    const bool use_delta = delta[leaf].info.stored_bytes * 100 < plain[leaf].info.stored_bytes * most_percent;
    chosen.disable_dictionary(path);
    if (encoding && use_delta) chosen.encoding(path, *encoding);
    if (options.one_codec || options.codec == Codec::kNone) continue;
    if (!LH_TRY(IsWorthCompressing(CodecOf(options), *(use_delta ? delta : plain)[leaf].bytes))) {
      chosen.compression(path, Compression::UNCOMPRESSED);
      chosen.compression_level(path, arrow::util::kUseDefaultCompressionLevel);
    }
  }
  return {};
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

ColumnEncoder::ColumnEncoder(const std::shared_ptr<arrow::Field>& field, const WriterOptions& options)
    : schema_(arrow::schema({field})),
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
}

Status ColumnEncoder::Add(const ArrayPtr& values) {
  Hold(values);
  if (waiting_rows_ < kEnoughRowsToChoose && waiting_bytes_ < kEnoughBytesToChoose) return {};
  if (!file_) file_ = LH_TRY(OpenFile());
  for (const ArrayPtr& waiting : std::exchange(waiting_, {})) LH_TRY(file_->Add(waiting));
  return {};
}

Result<std::unique_ptr<OneColumnFile>> ColumnEncoder::OpenFile() const {
  Properties properties = CommonProperties(options_);
  properties.compression(CodecOf(options_));
  if (options_.codec_level) properties.compression_level(*options_.codec_level);
  if (!has_statistics_ || strings_) properties.disable_statistics();
  if (arrow::is_binary_like(schema_->field(0)->type()->id())) {
    // libparquet ends a page, or gives up a dictionary, only between two batches.
    const std::int64_t page_values = kPageBytes * waiting_rows_ / waiting_bytes_;
    properties.write_batch_size(std::clamp<std::int64_t>(page_values, 1, ::parquet::DEFAULT_WRITE_BATCH_SIZE));
    // Values that are larger than a page would be held again by a sample, a dictionary and a stream that grows.
    if (page_values == 0) {
      return OneColumnFile::Open(schema_, *properties.disable_dictionary(), waiting_bytes_ + (waiting_bytes_ / 64));
    }
  }
  if (waiting_rows_ >= kLeastRowsToSample) {
    LH_TRY(ChooseEncodings(schema_, Sample(arrow::ChunkedArray(waiting_), waiting_bytes_), options_, properties));
  }
  return OneColumnFile::Open(schema_, properties);
}

Result<std::vector<Chunk>> ColumnEncoder::Finish() {
  const bool has_begun = file_ != nullptr;
  if (!has_begun) file_ = LH_TRY(OpenFile());
  std::vector<Chunk> chunks = LH_TRY(has_begun ? file_->Finish() : file_->EncodeAll(waiting_));
  if (strings_) chunks.front().info.statistics = strings_->Encode();
  return chunks;
}

}  // namespace lakehand::parquet
