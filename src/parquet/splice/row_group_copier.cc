#include <algorithm>
#include <ranges>

#include <arrow/api.h>

#include "parquet/internal/encoder.h"
#include "parquet/internal/output.h"
#include "parquet/internal/reader_impl.h"
#include "parquet/splice/page_editor.h"
#include "rows/arrow_result.h"

namespace lakehand::parquet {
namespace {

using ::parquet::Encoding;

// Returns whether both fields give each level the same meaning. What a file calls the layers of a list does not matter:
// a two-level list reads as one whose elements are required, and has the same levels as such a three-level list.
bool SameShape(const arrow::Field& a, const arrow::Field& b) {
  const arrow::DataType& type = *a.type();
  if (a.nullable() != b.nullable() || type.id() != b.type()->id()) return false;
  if (!arrow::is_nested(type.id())) return type.Equals(*b.type());
  return std::ranges::equal(type.fields(), b.type()->fields(), [&](const auto& left, const auto& right) {
    return (type.id() != arrow::Type::STRUCT || left->name() == right->name()) && SameShape(*left, *right);
  });
}

bool SameStorage(const ::parquet::ColumnDescriptor& a, const ::parquet::ColumnDescriptor& b) {
  return a.physical_type() == b.physical_type() && a.sort_order() == b.sort_order() &&
         (a.physical_type() != ::parquet::Type::FIXED_LEN_BYTE_ARRAY || a.type_length() == b.type_length()) &&
         a.max_definition_level() == b.max_definition_level() && a.max_repetition_level() == b.max_repetition_level();
}

bool HasOnlyBasicEncodings(const ChunkInfo& chunk) {
  return std::ranges::all_of(chunk.data_pages | std::views::keys, [](Encoding::type encoding) {
    return encoding == Encoding::PLAIN || encoding == Encoding::PLAIN_DICTIONARY ||
           encoding == Encoding::RLE_DICTIONARY;
  });
}

std::int64_t DictionaryBytesOf(std::span<const StoredChunk> chunks) {
  std::int64_t bytes = 0;
  for (const StoredChunk& chunk : chunks) bytes += chunk.info.dictionary_bytes;
  return bytes;
}

// A RowGroupCopier writes one row group of another file to `to`. It copies or edits the chunks whose stored form fits,
// and re-encodes the other columns.
class RowGroupCopier {
 public:
  RowGroupCopier(Reader& from, int row_group, std::span<const std::uint32_t> dropped, const ColumnFills& fills,
                 const Output& to)
      : from_(from), row_group_(row_group), group_(from.row_groups().at(row_group)), fills_(fills), to_(to) {
    std::ranges::unique_copy(RowsWithin(dropped, group_.first_row, group_.rows), std::back_inserter(dropped_));
    for (std::uint32_t& row : dropped_) row -= group_.first_row;
    rows_ = group_.rows - std::ssize(dropped_);
  }

  Status Run(const Constants& constants) {
    if (rows_ == 0) return {};
    std::vector<std::vector<StoredChunk>> fitting(to_.columns.size());
    for (int column = 0; column < std::ssize(fitting); ++column) {
      const bool keeps_values = !constants.contains(NameOf(column)) && !fills_.contains(NameOf(column));
      if (to_.options.splice && keeps_values) fitting[column] = CopyableChunks(column);
    }
    const std::int64_t removed_rows = from_.impl().removed_rows[row_group_] + std::ssize(dropped_);
    const bool is_worn = IsWorn(fitting, removed_rows);
    std::vector<ByteRange> ranges;
    for (std::vector<StoredChunk>& chunks : fitting) {
      if (is_worn && DictionaryBytesOf(chunks) > 0) chunks.clear();
      for (const StoredChunk& chunk : chunks) ranges.push_back(chunk.range);
    }
    PlannedReads reads(from_.impl().file, std::move(ranges), PlannedReads::AccessPattern::kSequential);
    to_.file->StartRowGroup(rows_, is_worn ? 0 : removed_rows);
    for (int column = 0; column < std::ssize(fitting); ++column) {
      LH_TRY(to_.CheckCancellation());
      if (const auto constant = constants.find(NameOf(column)); constant != constants.end()) {
        const std::vector<Chunk> chunks = LH_TRY(to_.EncodeConstant(column, constant->second, rows_));
        LH_TRY(to_.AddChunks(chunks));
      } else if (fitting[column].empty() || !LH_TRY(Splice(fitting[column], reads))) {
        LH_TRY(Encode(column));
      }
    }
    return {};
  }

 private:
  [[nodiscard]] const std::string& NameOf(int column) const { return to_.schema->field(column)->name(); }

  // Returns whether values that no row has any more may take a tenth of the copy. The dictionaries are taken to have
  // lost the same share of their values as of their rows.
  [[nodiscard]] bool IsWorn(std::span<const std::vector<StoredChunk>> columns, std::int64_t removed_rows) const {
    constexpr double kLeastSavedBytes = 4096;
    double dictionary_bytes = 0;
    for (const auto& chunks : columns) dictionary_bytes += static_cast<double>(DictionaryBytesOf(chunks));
    const auto rows = static_cast<double>(rows_);
    const double unused_bytes = dictionary_bytes * (1 - (rows / static_cast<double>(rows_ + removed_rows)));
    const double page_bytes =
        (static_cast<double>(group_.stored_bytes) - dictionary_bytes) * rows / static_cast<double>(group_.rows);
    return unused_bytes > std::max(kLeastSavedBytes, (dictionary_bytes + page_bytes) / 10);
  }

  // Returns the other file's chunk for each leaf of the column, or no chunks if any of them cannot be copied.
  [[nodiscard]] std::vector<StoredChunk> CopyableChunks(int column) const {
    const Reader::Impl& source = from_.impl();
    const auto index = FindColumn(source.schema, NameOf(column));
    if (!index || !SameShape(*source.columns[*index].field, *to_.columns[column].field)) return {};
    const auto group = source.metadata->RowGroup(row_group_);
    std::vector<StoredChunk> chunks;
    for (const auto [theirs, ours] : std::views::zip(source.columns[*index].leaves, to_.columns[column].leaves)) {
      const auto chunk = group->ColumnChunk(theirs);
      const ::parquet::ColumnDescriptor& stored = *source.metadata->schema()->Column(theirs);
      chunks.push_back({to_.file->schema().Column(ours), Describe(*chunk, stored), RangeOf(*chunk)});
      if (!SameStorage(stored, *chunks.back().leaf) || !CanCopyChunk(chunks.back())) return {};
    }
    return chunks;
  }

  // Returns whether the chunk can go into the new file without being re-encoded. Readers skip row groups by what a
  // footer says of the pages, so only a full and consistent description is passed on.
  [[nodiscard]] bool CanCopyChunk(const StoredChunk& chunk) const {
    // Counts are limited so that the new footer's sums cannot overflow.
    constexpr std::uint64_t kMostCount = std::uint64_t{1} << 40U;
    const ChunkInfo& info = chunk.info;
    if (static_cast<std::uint64_t>(info.values | info.uncompressed_bytes) >= kMostCount) return false;
    if (chunk.range.end > from_.impl().file.size_bytes || info.dictionary_bytes > info.stored_bytes) return false;
    if (info.data_pages.empty() || info.dictionary_pages.empty() != (info.dictionary_bytes == 0)) return false;
    if (chunk.leaf->max_repetition_level() == 0 && info.values != group_.rows) return false;
    if (to_.options.one_codec && info.codec != CodecOf(to_.options)) return false;
    return to_.options.delta_encodings || HasOnlyBasicEncodings(info);
  }

  // Copies a column's chunks without the dropped rows. Returns false, with nothing written, if the column has to be
  // decoded after all.
  Result<bool> Splice(std::span<const StoredChunk> chunks, PlannedReads& reads) {
    if (dropped_.empty()) {
      for (const StoredChunk& chunk : chunks) LH_TRY(to_.file->Copy(chunk.info, reads, chunk.range));
      return true;
    }
    std::vector<Chunk> edited;
    for (const StoredChunk& chunk : chunks) {
      auto left = LH_TRY(RemoveRows(chunk, reads, group_.rows, dropped_, to_.options.exact_bounds));
      if (!left) return false;
      edited.push_back(*std::move(left));
    }
    LH_TRY(to_.AddChunks(edited));
    return true;
  }

  Status Encode(int column) {
    const auto& field = to_.schema->field(column);
    if (to_.options.splice && field->nullable() && !FindColumn(from_.schema(), field->name()) &&
        !fills_.contains(field->name())) {
      return to_.AddNulls(column, rows_);
    }
    ColumnEncoder encoder = to_.EncoderOf(column);
    std::int64_t first_row = 0;
    LH_TRY(from_.Scan(row_group_, arrow::schema({field}), [&](const BatchPtr& batch) -> Status {
      const BatchPtr filled = LH_TRY(ApplyFills(batch, fills_, group_.first_row + first_row));
      const BatchPtr kept = LH_TRY(DropRows(filled, dropped_, first_row));
      first_row += batch->num_rows();
      return encoder.Add(kept->column(0));
    }));
    return to_.AddChunks(LH_TRY(encoder.Finish()));
  }

  Reader& from_;
  int row_group_;
  RowGroupInfo group_;
  const ColumnFills& fills_;
  const Output& to_;
  std::vector<std::uint32_t> dropped_;  // Each dropped row is listed once, numbered from the row group's start.
  std::int64_t rows_ = 0;               // `rows_` counts the rows that are left.
};

}  // namespace

Status SpliceRowGroup(Reader& from, int row_group, std::span<const std::uint32_t> dropped, const Constants& constants,
                      const ColumnFills& fills, const Output& to) {
  return RowGroupCopier(from, row_group, dropped, fills, to).Run(constants);
}

}  // namespace lakehand::parquet
