#include "parquet/internal/flat_encoder.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include <arrow/api.h>
#include <arrow/util/compression.h>
#include <boost/unordered/unordered_flat_map.hpp>

#include "parquet/splice/delta.h"
#include "parquet/splice/hybrid.h"
#include "parquet/splice/page_bytes.h"
#include "rows/arrow_result.h"

namespace lakehand::parquet {
namespace {

// A Value is std::uint32_t, std::uint64_t or std::string_view.
template <typename Value>
constexpr bool kIsBytes = std::is_same_v<Value, std::string_view>;

template <typename Value>
void AppendPlain(std::span<const Value> values, std::string& out) {
  if constexpr (kIsBytes<Value>) {
    std::size_t size_bytes = out.size();
    for (const std::string_view value : values) size_bytes += sizeof(std::uint32_t) + value.size();
    out.resize_and_overwrite(size_bytes, [&, used = out.size()](char* begin, std::size_t /*room*/) {
      char* next = begin + used;
      for (const std::string_view value : values) {
        const auto length = static_cast<std::uint32_t>(value.size());
        std::memcpy(next, &length, sizeof length);
        next = std::ranges::copy(value, next + sizeof length).out;
      }
      return size_bytes;
    });
  } else {
    out.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  }
}

std::uint32_t SharedPrefixBytes(std::string_view a, std::string_view b) {
  const std::size_t most = std::min(a.size(), b.size());
  std::uint32_t shared = 0;
  while (shared + kWordBytes <= most && std::memcmp(&a[shared], &b[shared], kWordBytes) == 0) shared += kWordBytes;
  while (shared < most && a[shared] == b[shared]) ++shared;
  return shared;
}

void AppendDeltaByteArrays(std::span<const std::string_view> values, std::string& out) {
  std::vector<std::uint32_t> prefixes(values.size());
  std::vector<std::uint32_t> suffix_lengths(values.size());
  std::size_t suffix_bytes = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    prefixes[i] = i == 0 ? 0 : SharedPrefixBytes(values[i - 1], values[i]);
    suffix_bytes += suffix_lengths[i] = values[i].size() - prefixes[i];
  }
  AppendDeltas<std::uint32_t>(prefixes, out);
  AppendDeltas<std::uint32_t>(suffix_lengths, out);
  out.resize(out.size() + suffix_bytes);
  char* next = out.data() + out.size() - suffix_bytes;
  for (std::size_t i = 0; i < values.size(); ++i) next = std::ranges::copy(values[i].substr(prefixes[i]), next).out;
}

template <typename Value>
class FlatEncoder {
 public:
  FlatEncoder(const ::parquet::ColumnDescriptor& leaf, const LeafFormat& format)
      : leaf_(leaf),
        encoding_(format.encoding),
        format_(format),
        codec_(::parquet::GetCodec(format.codec, OptionsOf(format.codec_level))) {}

  Result<Chunk> Encode(const arrow::ArrayVector& arrays) {
    for (const ArrayPtr& array : arrays) {
      for (std::int64_t row = 0; row < array->length();) {
        row += Hold(*array, row);
        if (rows_ == kPageRows || held_bytes_ >= kPageBytes) LH_TRY(EndPage());
      }
    }
    if (rows_ > 0) LH_TRY(EndPage());
    std::string dictionary;
    AppendPlain<Value>(dictionary_, dictionary);
    std::int64_t size_bytes = std::ssize(dictionary);
    for (const Page& page : pages_) size_bytes += page.stored->size();
    ChunkBuilder chunk(leaf_, format_.codec, size_bytes, format_.codec_level);
    if (!dictionary_.empty()) {
      chunk.AddDictionary(arrow::Buffer::FromString(std::move(dictionary)), dictionary_.size(),
                          ::parquet::Encoding::PLAIN);
    }
    for (Page& page : pages_) chunk.AddData(std::exchange(page.stored, {}), page.size_bytes, page.rows, page.encoding);
    return chunk.Finish(Statistics());
  }

 private:
  using Signed = std::conditional_t<sizeof(Value) == sizeof(std::int32_t), std::int32_t, std::int64_t>;

  struct Page {
    BufferPtr stored;
    std::int64_t size_bytes = 0;
    std::int32_t rows = 0;
    ::parquet::Encoding::type encoding = ::parquet::Encoding::PLAIN;
  };

  // Adds to the page as many rows from `first` on as it has room for, and returns their number.
  std::int64_t Hold(const arrow::Array& array, std::int64_t first) {
    std::int64_t count = std::min(array.length() - first, kPageRows - rows_);
    const std::size_t held = values_.size();
    if constexpr (kIsBytes<Value>) {
      const auto& strings = static_cast<const arrow::BinaryArray&>(array);
      const std::int32_t* offsets = strings.raw_value_offsets() + first;
      count = std::lower_bound(offsets, offsets + count, *offsets + kPageBytes - held_bytes_) - offsets;
      held_bytes_ += offsets[count] - *offsets;
      const auto* bytes = reinterpret_cast<const char*>(strings.raw_data());
      values_.resize(held + count);
      for (std::int64_t i = 0; i < count; ++i) values_[held + i] = {bytes + offsets[i], bytes + offsets[i + 1]};
    } else {
      const Value* numbers = array.data()->GetValues<Value>(1) + first;
      values_.insert(values_.end(), numbers, numbers + count);
    }
    if (array.null_count() > 0) {
      levels_.resize(rows_ + count, 1);
      std::size_t kept = held;
      for (std::int64_t i = 0; i < count; ++i) {
        values_[kept] = values_[held + i];
        const bool is_valid = arrow::bit_util::GetBit(array.null_bitmap_data(), array.offset() + first + i);
        kept += levels_[rows_ + i] = static_cast<std::uint32_t>(is_valid);
      }
      values_.resize(kept);
    }
    rows_ += count;
    return count;
  }

  Status EndPage() {
    page_.clear();
    if (leaf_.max_definition_level() > 0) AppendLevels();
    // Some readers cannot take the other encodings without a value.
    const ::parquet::Encoding::type encoding = values_.empty() ? ::parquet::Encoding::PLAIN : encoding_;
    if (encoding == ::parquet::Encoding::PLAIN) {
      AppendPlain<Value>(values_, page_);
    } else if (encoding == ::parquet::Encoding::RLE_DICTIONARY) {
      AppendIndices();
    } else if constexpr (kIsBytes<Value>) {
      AppendDeltaByteArrays(values_, page_);
    } else {
      AppendDeltas<Value>(values_, page_);
    }
    pages_.push_back({LH_TRY(Compress()), std::ssize(page_), static_cast<std::int32_t>(rows_), encoding});
    CountValues();
    values_.clear();
    levels_.clear();
    rows_ = held_bytes_ = 0;
    return {};
  }

  void AppendLevels() {
    std::string levels;
    if (std::ssize(values_) == rows_) {
      AppendRun(1, rows_, 1, levels);
    } else {
      levels_.resize(rows_, 1);
      AppendHybrid(levels_, 1, levels);
    }
    AppendWithLength(levels, page_);
  }

  void AppendIndices() {
    indices_.resize(values_.size());
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const auto [entry, is_new] = index_of_.try_emplace(values_[i], dictionary_.size());
      indices_[i] = entry->second;
      if (!is_new) continue;
      dictionary_.push_back(values_[i]);
      if constexpr (kIsBytes<Value>) {
        dictionary_bytes_ += sizeof(std::uint32_t) + values_[i].size();
      } else {
        dictionary_bytes_ += sizeof(Value);
      }
    }
    const int bit_width = std::max(1, std::bit_width(dictionary_.size() - 1));
    page_.push_back(static_cast<char>(bit_width));
    AppendHybrid(indices_, bit_width, page_);
    if (dictionary_bytes_ >= ::parquet::DEFAULT_DICTIONARY_PAGE_SIZE_LIMIT) encoding_ = ::parquet::Encoding::PLAIN;
  }

  Result<BufferPtr> Compress() {
    std::string_view stored = page_;
    if (codec_) stored = LH_TRY(CompressPage(*codec_, page_, compressed_));
    return arrow::Buffer::FromString(std::string(stored));
  }

  void CountValues() {
    nulls_ += rows_ - std::ssize(values_);
    if constexpr (!kIsBytes<Value>) {
      Signed min = min_;
      Signed max = max_;
      for (const Value value : values_) {
        min = std::min(min, static_cast<Signed>(value));
        max = std::max(max, static_cast<Signed>(value));
      }
      min_ = min;
      max_ = max;
    }
  }

  [[nodiscard]] ::parquet::EncodedStatistics Statistics() const {
    ::parquet::EncodedStatistics statistics;
    if (kIsBytes<Value>) return statistics;
    statistics.set_null_count(nulls_);
    if (min_ > max_) return statistics;
    statistics.set_min({reinterpret_cast<const char*>(&min_), sizeof min_});
    statistics.set_max({reinterpret_cast<const char*>(&max_), sizeof max_});
    statistics.is_min_value_exact = statistics.is_max_value_exact = true;
    return statistics;
  }

  const ::parquet::ColumnDescriptor& leaf_;
  ::parquet::Encoding::type encoding_;
  LeafFormat format_;
  std::unique_ptr<arrow::util::Codec> codec_;  // The codec is null if the pages are not compressed.
  std::vector<Page> pages_;                    // They wait for the dictionary, which comes before them.
  std::vector<Value> dictionary_;
  boost::unordered_flat_map<Value, std::uint32_t> index_of_;
  std::int64_t dictionary_bytes_ = 0;
  std::int64_t nulls_ = 0;
  Signed min_ = std::numeric_limits<Signed>::max();
  Signed max_ = std::numeric_limits<Signed>::min();

  // The remaining members are those of the current page.
  std::int64_t rows_ = 0;
  std::int64_t held_bytes_ = 0;
  std::vector<Value> values_;          // These are the values that are not null.
  std::vector<std::uint32_t> levels_;  // The rows past its end have a value.
  std::vector<std::uint32_t> indices_;
  std::string page_;
  std::string compressed_;
};

}  // namespace

bool IsFlat(const arrow::DataType& type) {
  if (type.id() == arrow::Type::TIMESTAMP) {
    return static_cast<const arrow::TimestampType&>(type).unit() != arrow::TimeUnit::SECOND;
  }
  return type.id() == arrow::Type::STRING || type.id() == arrow::Type::BINARY || type.id() == arrow::Type::INT32 ||
         type.id() == arrow::Type::INT64 || type.id() == arrow::Type::DATE32;
}

Result<Chunk> EncodeFlat(const ::parquet::ColumnDescriptor& leaf, const arrow::ArrayVector& values,
                         const LeafFormat& format) {
  if (leaf.physical_type() == ::parquet::Type::INT32) return FlatEncoder<std::uint32_t>(leaf, format).Encode(values);
  if (leaf.physical_type() == ::parquet::Type::INT64) return FlatEncoder<std::uint64_t>(leaf, format).Encode(values);
  return FlatEncoder<std::string_view>(leaf, format).Encode(values);
}

}  // namespace lakehand::parquet
