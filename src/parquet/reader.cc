#include "parquet/reader.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include <arrow/api.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>

#include "base/text.h"
#include "parquet/internal/decoding_memory.h"
#include "parquet/internal/footer_check.h"
#include "parquet/internal/guard.h"
#include "parquet/internal/reader_impl.h"
#include "parquet/internal/value_range.h"
#include "parquet/internal/zstd_pages.h"

namespace lakehand::parquet {
namespace {

constexpr std::int64_t kTailBytes = 64 << 10;
constexpr std::int64_t kTrailerBytes = 8;  // The trailer is the footer's length and the magic.
constexpr std::int64_t kMostFooterBytes = 64 << 20;
// The rows to drop are given by 32-bit numbers, which limits the rows of a file.
constexpr std::int64_t kMostRows = std::numeric_limits<std::uint32_t>::max();
constexpr std::int64_t kBatchBytes = 4 << 20;
constexpr std::int64_t kMostBatchRows = 64 << 10;

Result<std::shared_ptr<::parquet::FileMetaData>> ReadFooter(InputFile& file, Fetch fetch) {
  const Error truncated = Fail(ErrorKind::kCorrupt, "not a whole Parquet file: its footer is missing")
                              .WithHint("The file is cut short, still being written, or not Parquet.");
  if (file.size_bytes < kTrailerBytes) return truncated;
  const std::int64_t tail_bytes = fetch == Fetch::kWholeFile ? file.size_bytes : std::min(kTailBytes, file.size_bytes);
  file.tail = LH_TRY(file.Read({file.size_bytes - tail_bytes, file.size_bytes}));
  const std::string_view tail(*file.tail);
  if (tail.ends_with("PARE")) return Fail(ErrorKind::kUnsupported, "encrypted Parquet files are not supported");
  std::uint32_t length = 0;
  std::memcpy(&length, tail.end() - kTrailerBytes, sizeof length);
  const std::int64_t end = file.size_bytes - kTrailerBytes;
  if (!tail.ends_with("PAR1") || length > end) return truncated;
  if (length > kMostFooterBytes) {
    return Fail(ErrorKind::kUnsupported, "the footer is larger than {} MB", kMostFooterBytes >> 20);
  }
  const BufferPtr footer = LH_TRY(file.Read({end - length, end}));
  LH_TRY(CheckFooter(std::string_view(*footer)));
  auto metadata = ::parquet::FileMetaData::Make(footer->data(), &length);
  if (metadata->is_encryption_algorithm_set()) {
    return Fail(ErrorKind::kUnsupported, "encrypted Parquet files are not supported");
  }
  return metadata;
}

// Removes the stored Arrow schema from the footer. libparquet has no setting to ignore it, and would decode to whatever
// types the writer had in memory.
Status ForgetArrowSchema(const ::parquet::FileMetaData& metadata) {
  const auto values = std::const_pointer_cast<arrow::KeyValueMetadata>(metadata.key_value_metadata());
  while (values && values->Contains("ARROW:schema")) LH_TRY(values->Delete("ARROW:schema"));
  return {};
}

Result<std::vector<RowGroupInfo>> ListRowGroups(const ::parquet::FileMetaData& metadata, std::int64_t file_bytes) {
  if (metadata.num_rows() > kMostRows) return Fail(ErrorKind::kUnsupported, "it has more than {} rows", kMostRows);
  const Error inconsistent = Fail(ErrorKind::kCorrupt, "the footer's row groups do not add up to the file");
  std::vector<RowGroupInfo> groups;
  std::int64_t rows = 0;
  for (int index = 0; index < metadata.num_row_groups(); ++index) {
    const auto group = metadata.RowGroup(index);
    if (group->num_rows() < 0 || group->num_rows() > metadata.num_rows() - rows) return inconsistent;
    if (group->num_columns() != metadata.num_columns()) return inconsistent;
    RowGroupInfo info{.first_row = rows, .rows = group->num_rows()};
    for (int leaf = 0; leaf < group->num_columns(); ++leaf) {
      info.stored_bytes += std::clamp<std::int64_t>(group->ColumnChunk(leaf)->total_compressed_size(), 0, file_bytes);
    }
    if (group->num_columns() > 0) {
      info.begin_bytes = std::clamp<std::int64_t>(group->ColumnChunk(0)->data_page_offset(), 0, file_bytes);
    }
    rows += info.rows;
    groups.push_back(info);
  }
  if (rows != metadata.num_rows()) return inconsistent;
  return groups;
}

// The counts only save space, so a value that does not fit the file is ignored.
std::vector<std::int64_t> RemovedRowsIn(const ::parquet::FileMetaData& metadata) {
  std::vector<std::int64_t> counts(metadata.num_row_groups());
  const auto& values = metadata.key_value_metadata();
  const int index = values ? values->FindKey(kRemovedRowsKey) : -1;
  if (index < 0 || std::ranges::count(values->value(index), ',') + 1 != std::ssize(counts)) return counts;
  std::ranges::transform(Split(values->value(index), ','), counts.begin(), [](std::string_view count) {
    return std::clamp<std::int64_t>(ParseInt(count).value_or(0), 0, kMostRows);
  });
  return counts;
}

Status Load(Reader::Impl& impl, Fetch fetch) {
  impl.metadata = LH_TRY(ReadFooter(impl.file, fetch));
  LH_TRY(ForgetArrowSchema(*impl.metadata));
  impl.columns = LH_TRY(ColumnsOf(*impl.metadata->schema()));
  arrow::FieldVector fields;
  for (const Column& column : impl.columns) fields.push_back(column.field);
  impl.schema = arrow::schema(std::move(fields));
  impl.row_groups = LH_TRY(ListRowGroups(*impl.metadata, impl.file.size_bytes));
  impl.removed_rows = RemovedRowsIn(*impl.metadata);
  return {};
}

// A Selection says which top-level columns to decode, and how.
struct Selection {
  std::vector<int> columns;
  SchemaPtr wanted;  // The batches are conformed to this schema, unless it is null.
  Int96Unit int96 = Int96Unit::kMicroseconds;
};

// A Cursor decodes some columns of one row group, a batch at a time. libparquet's failures are thrown, so call it
// within Guard.
class Cursor {
 public:
  Cursor(const Reader::Impl& file, int row_group, const Selection& selection)
      : file_(file),
        row_group_(row_group),
        wanted_(selection.wanted),
        properties_(DecodingProperties()),
        rows_left_(file.row_groups[row_group].rows) {
    if (selection.int96 == Int96Unit::kNanoseconds) properties_.set_coerce_int96_timestamp_unit(arrow::TimeUnit::NANO);
    for (const int column : selection.columns)
      std::ranges::copy(file.columns[column].leaves, std::back_inserter(leaves_));
  }

  [[nodiscard]] bool done() const { return rows_left_ == 0; }

  Result<BatchPtr> Next() {
    if (batch_rows_ == 0) batch_rows_ = FirstBatchRows();
    const std::int64_t rows = std::min(batch_rows_, rows_left_);
    BatchPtr batch = arrow::RecordBatch::Make(arrow::schema({}), rows, arrow::ArrayVector());
    if (!leaves_.empty()) batch = LH_TRY(DecodeWhatFits(rows));
    if (wanted_) batch = LH_TRY(Conform(batch, wanted_));
    rows_left_ -= batch->num_rows();
    // Only decoded rows show their size: a dictionary can make gigabytes out of a small chunk.
    const std::int64_t row_bytes = (SizeInMemory(batch) / batch->num_rows()) + 1;
    batch_rows_ = std::clamp<std::int64_t>(BatchBytes() / row_bytes, 1, std::min(most_batch_rows_, batch_rows_ * 32));
    return batch;
  }

 private:
  // A batch has a fixed cost for each column. If its size were fixed too, a wide file would cost their square.
  [[nodiscard]] std::int64_t BatchBytes() const {
    constexpr std::int64_t kLeafBytes = 4 << 10;
    return std::clamp<std::int64_t>(std::ssize(leaves_) * kLeafBytes, kBatchBytes, 8 * kBatchBytes);
  }

  // Returns how many rows are safe to decode, going by the footer. Any value of a dictionary may be all of it.
  [[nodiscard]] std::int64_t FirstBatchRows() const {
    constexpr std::int64_t kUsualBytes = 16;  // This covers a number, or the offset of a text.
    const auto group = file_.metadata->RowGroup(row_group_);
    std::int64_t row_bytes = 1;
    for (const int leaf : leaves_) {
      const auto chunk = group->ColumnChunk(leaf);
      const auto size_bytes = std::clamp<std::int64_t>(chunk->total_uncompressed_size(), 0, kBufferLimitBytes);
      const auto values = std::clamp<std::int64_t>(chunk->num_values() / rows_left_, 1, kBufferLimitBytes);
      const bool may_repeat = chunk->type() == ::parquet::Type::BYTE_ARRAY &&
                              (chunk->has_dictionary_page() || chunk->encoding_stats().size() != 1 ||
                               chunk->encoding_stats().front().encoding != ::parquet::Encoding::PLAIN);
      const auto width = std::max<std::int64_t>(file_.metadata->schema()->Column(leaf)->type_length(), kUsualBytes);
      row_bytes += std::min(values * width, kBufferLimitBytes) + (may_repeat ? size_bytes : size_bytes / rows_left_);
    }
    return std::clamp<std::int64_t>(4 * kBatchBytes / row_bytes, 1, kMostBatchRows / 16);
  }

  Status Start() {
    const auto group = file_.metadata->RowGroup(row_group_);
    std::vector<ByteRange> ranges;
    for (const int leaf : leaves_) ranges.push_back(RangeOf(*group->ColumnChunk(leaf)));
    reads_.emplace(file_.file, std::move(ranges), PlannedReads::AccessPattern::kInterleaved);
    auto pages = OpenPagesOfFile(AsArrowFile(*reads_), file_.metadata);
    decoder_ = LH_TRY(::parquet::arrow::FileReader::Make(DecodingPool(), std::move(pages), properties_));
    batches_ = LH_TRY(decoder_->GetRecordBatchReader({row_group_}, leaves_));
    return {};
  }

  // Decodes up to `rows` rows. Rows may be far larger than those before them, and exceed the buffer limit. The rest of
  // the row group is then read in smaller batches.
  Result<BatchPtr> DecodeWhatFits(std::int64_t rows) {
    constexpr std::int64_t kShrinkFactor = 256;
    while (true) {
      auto batch = Guard(ErrorKind::kCorrupt, [&]() -> Result<BatchPtr> {
        if (!batches_) LH_TRY(Resume(rows));
        return Decode(rows);
      });
      if (batch || rows == 1 || !IsPastBufferLimit(batch.error())) return batch;
      rows = most_batch_rows_ = std::max<std::int64_t>(rows / kShrinkFactor, 1);
      batches_.reset();
      decoder_.reset();
    }
  }

  // Starts a new decoder, and skips the rows that have already been returned.
  Status Resume(std::int64_t batch_rows) {
    LH_TRY(Start());
    for (std::int64_t behind = file_.row_groups[row_group_].rows - rows_left_; behind > 0;) {
      behind -= LH_TRY(Decode(std::min(batch_rows, behind)))->num_rows();
    }
    return {};
  }

  Result<BatchPtr> Decode(std::int64_t rows) {
    decoder_->set_batch_size(rows);
    BatchPtr batch = LH_TRY(batches_->Next());
    if (!batch || batch->num_rows() == 0 || batch->num_rows() > rows) {
      return Fail(ErrorKind::kCorrupt, "row group {} does not hold the rows that the footer promises", row_group_);
    }
    LH_TRY(batch->Validate());
    return batch;
  }

  const Reader::Impl& file_;
  int row_group_;
  SchemaPtr wanted_;
  ::parquet::ArrowReaderProperties properties_;
  std::vector<int> leaves_;
  std::int64_t rows_left_;
  std::int64_t batch_rows_ = 0;  // It is set by the first call of Next.
  std::int64_t most_batch_rows_ = kMostBatchRows;
  std::optional<PlannedReads> reads_;
  std::unique_ptr<::parquet::arrow::FileReader> decoder_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
};

Status ScanWith(const Reader::Impl& file, int row_group, const Selection& selection, const BatchSink& sink) {
  LH_CHECK(row_group >= 0 && row_group < std::ssize(file.row_groups));
  for (Cursor cursor(file, row_group, selection); !cursor.done();) {
    const auto batch = Guard(ErrorKind::kCorrupt, [&] { return cursor.Next(); });
    if (!batch) return InFile(batch.error(), file.file.path);
    LH_TRY(sink(*batch));
  }
  return {};
}

}  // namespace

Reader::Reader(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Reader::~Reader() = default;

Result<std::unique_ptr<Reader>> Reader::Open(ObjectStore& store, const std::string& path,
                                             std::optional<std::int64_t> size_bytes, Fetch fetch) {
  if (!size_bytes) size_bytes = LH_TRY(store.Stat(path)).size_bytes;
  auto impl = std::make_unique<Impl>();
  impl->file = {.store = &store, .path = path, .size_bytes = *size_bytes};
  const Status loaded = Guard(ErrorKind::kCorrupt, [&] { return Load(*impl, fetch); });
  if (!loaded) return InFile(loaded.error(), path);
  return std::unique_ptr<Reader>(new Reader(std::move(impl)));
}

const SchemaPtr& Reader::schema() const { return impl_->schema; }
std::int64_t Reader::rows() const { return impl_->metadata->num_rows(); }
const std::vector<RowGroupInfo>& Reader::row_groups() const { return impl_->row_groups; }

std::optional<std::string> Reader::FooterValue(std::string_view key) const {
  const auto& values = impl_->metadata->key_value_metadata();
  const int index = values ? values->FindKey(key) : -1;
  if (index < 0) return std::nullopt;
  return values->value(index);
}

std::optional<Bounds> Reader::BoundsOf(int row_group, std::string_view column) const {
  const auto index = FindColumn(impl_->schema, column);
  if (!index || arrow::is_nested(impl_->schema->field(*index)->type()->id())) return std::nullopt;
  const int leaf = impl_->columns[*index].leaves.front();
  const auto bounds = Guard(ErrorKind::kCorrupt, [&]() -> Result<std::optional<Bounds>> {
    const ::parquet::ColumnDescriptor& descriptor = *impl_->metadata->schema()->Column(leaf);
    const ChunkInfo chunk = Describe(*impl_->metadata->RowGroup(row_group)->ColumnChunk(leaf), descriptor);
    return BoundsIn(chunk.statistics, descriptor);
  });
  return bounds ? *bounds : std::nullopt;
}

ValueRange Reader::ValuesIn(int row_group, std::span<const int> path) const {
  const std::optional<int> leaf = LeafAt(impl_->columns, path);
  if (!leaf) return {};
  const auto read = [&]() -> Result<ValueRange> {
    const ::parquet::ColumnDescriptor& descriptor = *impl_->metadata->schema()->Column(*leaf);
    return ValueRangeOf(Describe(*impl_->metadata->RowGroup(row_group)->ColumnChunk(*leaf), descriptor), descriptor);
  };
  return Guard(ErrorKind::kCorrupt, read).value_or(ValueRange());
}

bool Reader::IsUuid(int column) const {
  return impl_->schema->field(column)->type()->id() == arrow::Type::FIXED_SIZE_BINARY &&
         impl_->metadata->schema()->Column(impl_->columns[column].leaves.front())->logical_type()->is_UUID();
}

bool Reader::HasInt96(int column) const {
  return std::ranges::any_of(impl_->columns[column].leaves, [&](int leaf) {
    return impl_->metadata->schema()->Column(leaf)->physical_type() == ::parquet::Type::INT96;
  });
}

Status Reader::Scan(int row_group, const SchemaPtr& wanted, const BatchSink& sink) {
  Selection selection{.wanted = wanted};
  for (const auto& field : wanted->fields()) {
    if (const auto index = FindColumn(impl_->schema, field->name())) selection.columns.push_back(*index);
  }
  return ScanWith(*impl_, row_group, selection, sink);
}

Status Reader::ScanStored(int row_group, std::span<const int> columns, Int96Unit int96, const BatchSink& sink) {
  for (const int column : columns) {
    if (impl_->columns[column].leaves.empty()) {
      return Fail(ErrorKind::kCorrupt, "{}: the column '{}' is an empty group", impl_->file.path,
                  impl_->schema->field(column)->name());
    }
  }
  return ScanWith(*impl_, row_group, {.columns = {columns.begin(), columns.end()}, .int96 = int96}, sink);
}

Status Reader::ScanNanoseconds(int row_group, int column, const BatchSink& sink) {
  const auto field = impl_->schema->field(column)->WithType(arrow::timestamp(arrow::TimeUnit::NANO));
  return ScanWith(*impl_, row_group, {{column}, arrow::schema({field}), Int96Unit::kNanoseconds}, sink);
}

Status Reader::ScanAll(const SchemaPtr& wanted, const BatchSink& sink) {
  for (int group = 0; group < std::ssize(impl_->row_groups); ++group) LH_TRY(Scan(group, wanted, sink));
  return {};
}

}  // namespace lakehand::parquet
