#include "parquet/splice/page_editor.h"

#include <algorithm>
#include <bit>

#include <arrow/util/compression.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include "parquet/internal/decoding_memory.h"
#include "parquet/splice/bound_watch.h"
#include "parquet/splice/hybrid.h"
#include "parquet/splice/page_bytes.h"
#include "parquet/splice/snappy_page.h"
#include "parquet/splice/value_remover.h"
#include "rows/arrow_result.h"

// A page has a slot for each value, null and empty list. Its levels say which is which, and where rows begin.

namespace lakehand::parquet {
namespace {

using ::parquet::Encoding;
using ::parquet::Type;

// Editing holds a whole page, unpacked. A larger one is left to the decoder, which takes a batch at a time.
constexpr std::int32_t kMostPageSlots = 4 << 20;
constexpr std::int64_t kMostPageBytes = 128 << 20;

bool IsDictionary(Encoding::type encoding) {
  return encoding == Encoding::RLE_DICTIONARY || encoding == Encoding::PLAIN_DICTIONARY;
}

bool CanCut(Encoding::type encoding) {
  return encoding == Encoding::PLAIN || IsDictionary(encoding) || encoding == Encoding::DELTA_BINARY_PACKED ||
         encoding == Encoding::DELTA_BYTE_ARRAY;
}

int BitsFor(std::int16_t max_level) { return std::bit_width(static_cast<std::uint16_t>(max_level)); }

std::unique_ptr<::parquet::PageReader> OpenPages(const StoredChunk& chunk, PlannedReads& reads, ByteRange range,
                                                 ::parquet::Compression::type codec) {
  return ::parquet::PageReader::Open(AsArrowStream(reads, range), chunk.info.values, codec, PageReaderProperties(),
                                     *chunk.leaf);
}

// A page whose Snappy copies are kept compresses a little worse after each removal. So it is compressed afresh whenever
// it has lost another 3 to 6% of its slots, which shows in the top five bits of their number.
bool IsDueForCompression(std::uint32_t slots, std::uint32_t kept) {
  const int low_bits = std::max(0, std::bit_width(slots - 1) - 5);
  return (slots - 1) >> low_bits != (kept - 1) >> low_bits;
}

// A Sections points at an uncompressed version 1 page, and at its three parts.
struct Sections {
  std::string_view whole;
  std::string_view repetitions;
  std::string_view definitions;
  std::string_view values;
};

class PageEditor {
 public:
  PageEditor(const StoredChunk& chunk, std::span<const std::uint32_t> dropped, bool exact_bounds)
      : chunk_(chunk),
        leaf_(*chunk.leaf),
        dropped_(dropped),
        codec_(::parquet::GetCodec(chunk.info.codec)),
        out_(leaf_, chunk.info.codec, chunk.info.stored_bytes) {
    if (exact_bounds && BoundWatch::Takes(leaf_)) watch_.emplace(leaf_, chunk.info.statistics);
  }

  Result<std::optional<Chunk>> Run(PlannedReads& reads, std::int64_t rows) {
    const ByteRange data{chunk_.range.begin + chunk_.info.dictionary_bytes, chunk_.range.end};
    if (data.begin > chunk_.range.begin) LH_TRY(CopyDictionary(reads, {chunk_.range.begin, data.begin}));
    // Told that there is no codec, the reader hands over the pages as they are stored.
    const auto pages = OpenPages(chunk_, reads, data, ::parquet::Compression::UNCOMPRESSED);
    std::int64_t slots = 0;
    while (const auto page = pages->NextPage()) {
      const auto* data_page = dynamic_cast<const ::parquet::DataPageV1*>(page.get());
      if (data_page == nullptr || !CanEdit(*data_page)) return std::nullopt;
      slots += data_page->num_values();
      if (slots > chunk_.info.values) return DamagedPage();
      if (data_page->num_values() > 0) LH_TRY(AddPage(*data_page));
    }
    if (rows_begun_ != rows || slots != chunk_.info.values) return DamagedPage();
    if (watch_ && !watch_->BoundsOccur() && !HasOnlyNullsLeft()) return std::nullopt;
    return LH_TRY(out_.Finish(Statistics()));
  }

 private:
  Status CopyDictionary(PlannedReads& reads, ByteRange range) {
    const auto pages = OpenPages(chunk_, reads, range, chunk_.info.codec);
    const auto page = std::dynamic_pointer_cast<::parquet::DictionaryPage>(pages->NextPage());
    if (!page) return DamagedPage();
    if (watch_) watch_->SetDictionary(std::string_view(*page->buffer()));
    out_.AddDictionary(page->buffer(), page->num_values(), page->encoding());
    return {};
  }

  [[nodiscard]] bool CanEdit(const ::parquet::DataPageV1& page) const {
    return CanCut(page.encoding()) && page.num_values() <= kMostPageSlots &&
           page.uncompressed_size() <= kMostPageBytes &&
           (leaf_.max_repetition_level() == 0 || page.repetition_level_encoding() == Encoding::RLE) &&
           (leaf_.max_definition_level() == 0 || page.definition_level_encoding() == Encoding::RLE);
  }

  Status AddPage(const ::parquet::DataPageV1& page) {
    const std::size_t slots = page.num_values();
    std::optional<Sections> sections;
    if (leaf_.max_repetition_level() == 0) {
      FindFlatSlots(page.num_values());
    } else {
      sections = LH_TRY(Open(page));
      LH_TRY(FindRepeatedSlots(sections->repetitions, slots));
    }
    const auto kept = static_cast<std::int32_t>(slots - cut_slots_.size());
    kept_slots_ += kept;
    if (cut_slots_.empty()) {
      out_.AddData(page.buffer(), page.uncompressed_size(), kept, page.encoding());
      return {};
    }
    if (!sections) sections = LH_TRY(Open(page));
    const Removal values = LH_TRY(FindValues(sections->definitions, slots));
    cut_nulls_ += std::ssize(cut_slots_) - std::ssize(values.positions);
    if (watch_) LH_TRY(watch_->AddPage(sections->values, page.encoding(), values));
    if (kept == 0) return {};
    edited_.clear();
    LH_TRY(CutLevels(sections->repetitions, leaf_.max_repetition_level(), slots));
    LH_TRY(CutLevels(sections->definitions, leaf_.max_definition_level(), slots));
    if (HasWholeByteValues(page)) return AddWithoutPlainValues(page, *sections, values, kept);
    LH_TRY(CutValues(sections->values, page.encoding(), values));
    return AddEdited(kept, page.encoding());
  }

  [[nodiscard]] bool HasWholeByteValues(const ::parquet::DataPageV1& page) const {
    return page.encoding() == Encoding::PLAIN && leaf_.physical_type() != Type::BOOLEAN;
  }

  [[nodiscard]] bool IsSnappyPage(const ::parquet::DataPageV1& page) const {
    return chunk_.info.codec == ::parquet::Compression::SNAPPY && HasWholeByteValues(page) &&
           page.uncompressed_size() <= SnappyPage::kMostBytes && page.size() <= SnappyPage::kMostBytes;
  }

  // `edited_` holds the new levels.
  Status AddWithoutPlainValues(const ::parquet::DataPageV1& page, const Sections& sections, Removal removal,
                               std::int32_t kept) {
    const Type::type type = leaf_.physical_type();
    std::optional<std::size_t> value_bytes;
    if (type != Type::BYTE_ARRAY) {
      value_bytes = type == Type::FIXED_LEN_BYTE_ARRAY ? leaf_.type_length() : ::parquet::GetTypeByteSize(type);
    }
    cuts_ = {{0, static_cast<std::uint32_t>(sections.whole.size() - sections.values.size())}};
    LH_TRY(FindPlainValues(sections.whole, cuts_.front().end, value_bytes, removal, cuts_));
    if (IsSnappyPage(page) && !IsDueForCompression(page.num_values(), kept)) {
      std::int64_t size_bytes = std::ssize(edited_) + std::ssize(sections.whole);
      for (const ByteCut& cut : cuts_) size_bytes -= cut.end - cut.begin;
      const auto stored = std::make_shared<arrow::Buffer>(snappy_.CompressWithout(cuts_, edited_));
      out_.AddData(stored, size_bytes, kept, Encoding::PLAIN);
      return {};
    }
    std::size_t next = 0;
    for (const ByteCut& cut : cuts_) {
      edited_ += sections.whole.substr(next, cut.begin - next);
      next = cut.end;
    }
    edited_ += sections.whole.substr(next);
    return AddEdited(kept, Encoding::PLAIN);
  }

  Status AddEdited(std::int32_t slots, Encoding::type encoding) {
    std::string_view stored = edited_;
    if (codec_) stored = LH_TRY(CompressPage(*codec_, edited_, compressed_));
    out_.AddData(std::make_shared<arrow::Buffer>(stored), std::ssize(edited_), slots, encoding);
    return {};
  }

  Result<Sections> Open(const ::parquet::DataPageV1& page) {
    Sections sections{.whole = std::string_view(*page.buffer())};
    const std::int64_t size = page.uncompressed_size();
    if (codec_ && size > chunk_.info.uncompressed_bytes) return DamagedPage();
    if (IsSnappyPage(page)) {
      sections.whole = LH_TRY(snappy_.Decompress(sections.whole, size));
    } else if (codec_) {
      LH_TRY(decompressed_->Resize(size, /*shrink_to_fit=*/false));
      if (LH_TRY(codec_->Decompress(page.size(), page.data(), size, decompressed_->mutable_data())) != size) {
        return DamagedPage();
      }
      sections.whole = std::string_view(*decompressed_);
    }
    sections.values = sections.whole;
    if (leaf_.max_repetition_level() > 0) sections.repetitions = LH_TRY(TakeWithLength(sections.values));
    if (leaf_.max_definition_level() > 0) sections.definitions = LH_TRY(TakeWithLength(sections.values));
    return sections;
  }

  void FindFlatSlots(std::int64_t slots) {
    cut_slots_.clear();
    for (const std::uint32_t row : RowsWithin(dropped_, rows_begun_, slots)) cut_slots_.push_back(row - rows_begun_);
    rows_begun_ += slots;
  }

  // Finds the slots of the dropped rows in a page of a repeated column. A row may have begun in an earlier page.
  Status FindRepeatedSlots(std::string_view repetitions, std::size_t slots) {
    levels_.resize(slots);
    LH_TRY(DecodeHybrid(repetitions, BitsFor(leaf_.max_repetition_level()), levels_));
    cut_slots_.clear();
    for (std::uint32_t slot = 0; slot < slots; ++slot) {
      if (levels_[slot] == 0) ++rows_begun_;
      const std::int64_t row = rows_begun_ - 1;
      if (!dropped_.empty() && dropped_.front() < row) dropped_ = dropped_.subspan(1);
      if (!dropped_.empty() && dropped_.front() == row) cut_slots_.push_back(slot);
    }
    return {};
  }

  // Returns the removal for the page's values: those that are in the removed slots.
  Result<Removal> FindValues(std::string_view definitions, std::size_t slots) {
    const std::uint32_t present = leaf_.max_definition_level();
    const int bits = BitsFor(leaf_.max_definition_level());
    if (present == 0 || LeadingRun(definitions, slots, bits) == present) return Removal{slots, cut_slots_};
    if (bits == 1) {
      LH_TRY(definition_bits_.AssignHybrid(definitions, bits, {slots, {}}));
      return ValuesInCutSlots(
          slots, [&](std::size_t begin, std::size_t end) { return definition_bits_.CountOnes(begin, end); });
    }
    levels_.resize(slots);
    LH_TRY(DecodeHybrid(definitions, bits, levels_));
    return ValuesInCutSlots(slots, [&](std::size_t begin, std::size_t end) {
      return std::ranges::count(std::span(levels_).subspan(begin, end - begin), present);
    });
  }

  // Turns the removed slots into positions among the values. `count_values` counts the values in a range of slots.
  Removal ValuesInCutSlots(std::size_t slots, const auto& count_values) {
    cut_values_.clear();
    std::size_t values = 0;
    std::size_t counted = 0;
    for (const std::size_t slot : cut_slots_) {
      values += count_values(std::exchange(counted, slot + 1), slot);
      if (count_values(slot, slot + 1) == 1) cut_values_.push_back(values++);
    }
    return {values + count_values(counted, slots), cut_values_};
  }

  Status CutLevels(std::string_view levels, std::int16_t max_level, std::size_t slots) {
    if (max_level == 0) return {};
    std::string left;
    LH_TRY(cutter_.Hybrid(levels, BitsFor(max_level), {slots, cut_slots_}, left));
    AppendWithLength(left, edited_);
    return {};
  }

  Status CutValues(std::string_view bytes, Encoding::type encoding, Removal removal) {
    const Type::type type = leaf_.physical_type();
    if (removal.positions.empty()) {
      edited_ += bytes;
      return {};
    }
    if (IsDictionary(encoding)) return cutter_.DictionaryIndices(bytes, removal, edited_);
    if (encoding == Encoding::DELTA_BYTE_ARRAY) return cutter_.DeltaByteArrays(bytes, removal, edited_);
    if (encoding == Encoding::DELTA_BINARY_PACKED) {
      return type == Type::INT32 ? cutter_.Deltas32(bytes, removal, edited_)
                                 : cutter_.Deltas64(bytes, removal, edited_);
    }
    return cutter_.PlainBooleans(bytes, removal, edited_);
  }

  [[nodiscard]] bool HasOnlyNullsLeft() const {
    return chunk_.info.statistics.has_null_count && chunk_.info.statistics.null_count - cut_nulls_ == kept_slots_;
  }

  [[nodiscard]] ::parquet::EncodedStatistics Statistics() const {
    ::parquet::EncodedStatistics statistics = chunk_.info.statistics;
    statistics.has_distinct_count = false;
    statistics.null_count -= cut_nulls_;
    statistics.has_null_count = statistics.has_null_count && statistics.null_count >= 0;
    if (HasOnlyNullsLeft()) statistics.ClearMinMax();
    // Some engines answer min() and max() from exact bounds, and would name a removed row.
    statistics.is_min_value_exact = statistics.is_max_value_exact = watch_ && watch_->BoundsOccur();
    return statistics;
  }

  const StoredChunk& chunk_;
  const ::parquet::ColumnDescriptor& leaf_;
  std::span<const std::uint32_t> dropped_;
  std::unique_ptr<arrow::util::Codec> codec_;  // The codec is null if the pages are not compressed.
  ChunkBuilder out_;
  std::int64_t rows_begun_ = 0;
  std::int64_t kept_slots_ = 0;
  std::int64_t cut_nulls_ = 0;
  std::optional<BoundWatch> watch_;  // The watch is set if the bounds must stay exact.

  // The remaining members are working memory for the current page.
  std::shared_ptr<arrow::ResizableBuffer> decompressed_ = ::parquet::AllocateBuffer();
  std::vector<std::uint32_t> levels_;
  BitString definition_bits_;
  std::vector<std::uint32_t> cut_slots_;
  std::vector<std::uint32_t> cut_values_;
  std::vector<ByteCut> cuts_;
  ValueRemover cutter_;
  SnappyPage snappy_;
  std::string edited_;
  std::string compressed_;
};

}  // namespace

Result<std::optional<Chunk>> RemoveRows(const StoredChunk& chunk, PlannedReads& reads, std::int64_t rows,
                                        std::span<const std::uint32_t> dropped, bool exact_bounds) {
  const auto can_cut = [](const auto& pages) { return CanCut(pages.first); };
  if (!std::ranges::all_of(chunk.info.data_pages, can_cut)) return std::nullopt;
  return PageEditor(chunk, dropped, exact_bounds).Run(reads, rows);
}

}  // namespace lakehand::parquet
