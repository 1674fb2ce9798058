#include "iceberg/write/data_file_writer.h"

#include <algorithm>
#include <array>

#include <arrow/api.h>

#include "base/parallel.h"
#include "iceberg/rows/row_file.h"
#include "iceberg/rows/row_lineage.h"
#include "rows/values_impl.h"

namespace lakehand::iceberg {
namespace {

// Returns whether a file's field has the id and the type of `wanted` at every depth, and its members' names.
bool IsStoredAs(const arrow::Field& stored, const arrow::Field& wanted) {
  if (StoredId(stored) != StoredId(wanted) || stored.nullable() != wanted.nullable()) return false;
  const arrow::DataType& type = *wanted.type();
  if (IsUuidType(type)) return stored.type()->Equals(*static_cast<const arrow::ExtensionType&>(type).storage_type());
  if (!arrow::is_nested(type.id())) return stored.type()->Equals(type);
  return stored.type()->id() == type.id() &&
         std::ranges::equal(stored.type()->fields(), type.fields(), [&](const auto& theirs, const auto& ours) {
           return (type.id() != arrow::Type::STRUCT || theirs->name() == ours->name()) && IsStoredAs(*theirs, *ours);
         });
}

}  // namespace

Status DataFileWriter::Append(const BatchPtr& batch) {
  const std::int64_t rows = batch->num_rows();
  if (rows == 0) return {};
  const std::int64_t row_bytes = (SizeInMemory(batch) / rows) + 1;
  for (std::int64_t taken = 0; taken < rows;) {
    const std::int64_t full_bytes = FullRowGroupBytes();
    const auto count = std::clamp<std::int64_t>(((full_bytes - held_bytes_) / row_bytes) + 1, 1, rows - taken);
    held_.push_back(format_.WithStoredNames(count == rows ? batch : batch->Slice(taken, count)));
    taken += count;
    held_bytes_ += count * row_bytes;
    if (held_bytes_ >= full_bytes || held_bytes_ + HeldArrayBytes() >= options_.memory_bytes) LH_TRY(WriteHeldRows());
  }
  return {};
}

std::int64_t DataFileWriter::HeldArrayBytes() const {
  constexpr std::int64_t kArrayBytes = 512;  // An array takes about this much beside its values.
  return std::ssize(held_) * std::ssize(format_.leaves) * kArrayBytes;
}

std::int64_t DataFileWriter::MemoryBytes() const {
  constexpr std::int64_t kUploadBytes = 16 << 20;  // A store holds about this much of a file that it is writing.
  return held_bytes_ + HeldArrayBytes() + (file_ ? std::min(file_->size_bytes(), kUploadBytes) : 0);
}

std::int64_t DataFileWriter::FullRowGroupBytes() const {
  // A file had better be a little too large than end in a tiny row group.
  const std::int64_t room_bytes =
      std::max(options_.file_bytes - (file_ ? file_->size_bytes() : 0), options_.file_bytes / 8);
  const auto stored_bytes = static_cast<double>(std::min(room_bytes, format_.row_group_bytes));
  return static_cast<std::int64_t>(
      std::min(stored_bytes / stored_per_held_byte_, static_cast<double>(options_.memory_bytes)));
}

Status DataFileWriter::WriteHeldRows() {
  if (held_.empty()) return {};
  LH_TRY(BeginFile());
  parquet::ColumnLoop on_threads;
  if (options_.threads) {
    on_threads = [&](std::size_t columns, const std::function<Status(std::size_t)>& encode) {
      return ParallelFor(env_, columns, options_.threads(), encode);
    };
  }
  const parquet::EncodedRowGroup group = LH_TRY(file_->Encode(held_, on_threads));
  LH_TRY(file_->AppendEncoded(group));
  for (int column = 0; column < format_.arrow_schema->num_fields(); ++column) {
    if (metrics_->AddFromStatistics(column, *file_)) continue;
    for (const BatchPtr& batch : held_) LH_TRY(metrics_->Add(column, batch->column(column)));
  }
  stored_per_held_byte_ = static_cast<double>(group.size_bytes) / static_cast<double>(held_bytes_);
  held_.clear();
  held_bytes_ = 0;
  return file_->size_bytes() < options_.file_bytes ? Status() : EndFile();
}

std::int64_t DataFileWriter::least_copied_bytes() const {
  constexpr std::int64_t kQuickToReadBytes = 4 << 20;
  return std::min(kQuickToReadBytes, format_.row_group_bytes / 2);
}

bool DataFileWriter::IsWorthCopying(const parquet::Reader& from, int row_group, std::int64_t dropped_rows) const {
  constexpr std::int64_t kMostTimesMemory = 5;  // A column that cannot be copied as it is must be held, encoded.
  const parquet::RowGroupInfo& group = from.row_groups()[row_group];
  if (2 * dropped_rows >= group.rows || group.stored_bytes < least_copied_bytes()) return false;
  if (group.stored_bytes / 2 > format_.row_group_bytes || group.stored_bytes > options_.file_bytes / 2 ||
      group.stored_bytes / kMostTimesMemory > options_.memory_bytes) {
    return false;
  }
  return std::ranges::all_of(format_.arrow_schema->fields(), [&](const auto& wanted) {
    const int stored = from.schema()->GetFieldIndex(wanted->name());
    if (stored < 0 || !IsStoredAs(*from.schema()->field(stored), *wanted)) return false;
    // In another file, a null would inherit another value.
    return !IsLineageField(StoredId(*wanted).value_or(0)) ||
           !from.ValuesIn(row_group, std::array{stored}).may_have_nulls;
  });
}

Status DataFileWriter::CopyRowGroup(parquet::Reader& from, int row_group, std::span<const std::uint32_t> dropped,
                                    const parquet::ColumnFills& fills) {
  const parquet::RowGroupInfo& group = from.row_groups()[row_group];
  if (std::ssize(RowsWithin(dropped, group.first_row, group.rows)) == group.rows) return {};
  LH_TRY(BeginFile());
  LH_TRY(file_->CopyRowGroup(from, row_group, dropped, options_.constants, fills));
  LH_TRY(MeasureCopied(from, row_group, dropped, fills));
  return file_->size_bytes() < options_.file_bytes ? Status() : EndFile();
}

// A column is decoded for its metrics unless the statistics of the copy give them.
Status DataFileWriter::MeasureCopied(parquet::Reader& from, int row_group, std::span<const std::uint32_t> dropped,
                                     const parquet::ColumnFills& fills) {
  std::vector<int> columns;
  arrow::FieldVector fields;
  for (int column = 0; column < format_.arrow_schema->num_fields(); ++column) {
    if (metrics_->AddFromStatistics(column, *file_)) continue;
    columns.push_back(column);
    fields.push_back(format_.arrow_schema->field(column));
  }
  if (columns.empty()) return {};
  std::int64_t first_row = from.row_groups()[row_group].first_row;
  return from.Scan(row_group, arrow::schema(std::move(fields)), [&](const BatchPtr& batch) -> Status {
    const BatchPtr filled = LH_TRY(parquet::ApplyFills(batch, fills, first_row));
    const BatchPtr kept = LH_TRY(DropRows(filled, dropped, first_row));
    first_row += batch->num_rows();
    for (int i = 0; i < kept->num_columns(); ++i) LH_TRY(metrics_->Add(columns[i], kept->column(i)));
    return env_.cancellation.Check();
  });
}

Result<std::vector<ManifestEntry>> DataFileWriter::Finish() {
  LH_TRY(WriteHeldRows());
  LH_TRY(EndFile());
  return std::move(entries_);
}

Status DataFileWriter::BeginFile() {
  if (file_) return {};
  paths_.push_back(format_.paths.NewPath(env_.ids, options_.spec_id, options_.partition));
  parquet::WriterOptions options = format_.options;
  options.cancellation = &env_.cancellation;
  file_ = LH_TRY(parquet::Writer::Create(store_, paths_.back(), format_.arrow_schema, options));
  metrics_.emplace(format_.leaves, options_.loose_text);
  return {};
}

Status DataFileWriter::EndFile() {
  if (!file_) return {};
  parquet::FileSummary summary = LH_TRY(file_->Finish());
  ManifestEntry& entry = entries_.emplace_back();
  entry.path = paths_.back();
  entry.size_bytes = summary.size_bytes;
  entry.rows = summary.rows;
  entry.spec_id = options_.spec_id;
  entry.partition = options_.partition;
  entry.metrics = metrics_->Finish(summary);
  entry.split_offsets = std::move(summary.row_group_offsets);
  entry.sort_order_id = options_.sort_order_id;
  file_.reset();
  metrics_.reset();
  return {};
}

}  // namespace lakehand::iceberg
