#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "changes/captured/columns.h"
#include "changes/captured/file.h"
#include "parquet/reader.h"
#include "rows/arrow_result.h"

namespace lakehand::changes {
namespace {

template <typename Array>
std::shared_ptr<Array> MarkerOf(const BatchPtr& batch, MarkerColumn marker) {
  return std::static_pointer_cast<Array>(batch->column(batch->num_columns() - kMarkerCount + marker));
}

Result<CapturedFooter> ReadCapturedFooter(const parquet::Reader& reader) {
  const std::optional<std::string> text = reader.FooterValue(kCapturedFooterKey);
  if (!text) return Fail(ErrorKind::kCorrupt, "not a captured file: its footer lacks {}", kCapturedFooterKey);
  return CapturedFooter::Parse(*text);
}

Result<SchemaPtr> DataColumnsOfCaptured(const SchemaPtr& schema) {
  const arrow::FieldVector& all = schema->fields();
  const auto data_end = all.end() - std::min<std::ptrdiff_t>(kMarkerCount, std::ssize(all));
  SchemaPtr data = arrow::schema(arrow::FieldVector(all.begin(), data_end));
  const arrow::FieldVector markers = MarkerFields(data);
  const auto has_same_type = [](const auto& a, const auto& b) { return a->type()->Equals(*b->type()); };
  if (std::equal(data_end, all.end(), markers.begin(), markers.end(), has_same_type)) return data;
  return Fail(ErrorKind::kCorrupt, "not a captured file: it does not end in the columns that say what a row is");
}

// A CapturedScan turns the batches of a file, which end in the marker columns, into Changes.
class CapturedScan {
 public:
  // `columns` is null if `sink` is empty.
  CapturedScan(const ChangeFile& file, const CapturedColumns* columns, const ChangeSink& sink)
      : file_(file), columns_(columns), sink_(sink), observer_(file.source, file.path) {}

  Status Add(const BatchPtr& batch, std::int64_t first_row) {
    const std::vector<std::uint32_t> admitted = LH_TRY(Admit(batch, first_row).In(file_.info.path));
    const auto codes = MarkerOf<arrow::Int32Array>(batch, kOpMarker);
    const auto is_load = [&](std::uint32_t row) { return kCapturedOps[codes->Value(row)].op == Op::kLoad; };
    for (std::span<const std::uint32_t> rest = admitted; !rest.empty() && columns_ != nullptr;) {
      const auto end = std::ranges::find(rest, !is_load(rest.front()), is_load);
      const std::span<const std::uint32_t> series(rest.begin(), end);
      BatchPtr rows = batch;
      if (std::ssize(series) < batch->num_rows()) rows = LH_TRY(TakeRows(batch, series));
      LH_TRY(Pass(rows));
      rest = rest.subspan(series.size());
    }
    return {};
  }

  // Passes on rows that are all changes to apply, and that all belong to a DMS load if one does.
  Status Pass(const BatchPtr& batch) {
    const Changes changes = LH_TRY(ToChanges(batch).In(file_.info.path));
    return sink_(changes);
  }

  Observations Finish() { return observer_.Finish(); }

 private:
  // Shows the rows to the observer, and returns those to apply.
  Result<std::vector<std::uint32_t>> Admit(const BatchPtr& batch, std::int64_t first_row) {
    const auto codes = MarkerOf<arrow::Int32Array>(batch, kOpMarker);
    const auto positions = MarkerOf<arrow::StringArray>(batch, kPositionMarker);
    const auto times = MarkerOf<arrow::TimestampArray>(batch, kTimeMarker);
    const std::string_view until = file_.source.until;
    std::vector<std::uint32_t> admitted;
    admitted.reserve(batch->num_rows());
    Value any_row;  // The observer asks only whether a record has a row.
    Record record{.time_us = 0};
    bool is_admitted = false;
    for (std::uint32_t row = 0; row < batch->num_rows(); ++row) {
      const std::int32_t code = codes->IsValid(row) ? codes->Value(row) : -1;
      if (code < 0 || code >= std::ssize(kCapturedOps)) {
        return Fail(ErrorKind::kCorrupt, "row {} has an unknown op", first_row + row + 1);
      }
      const CapturedOp op = kCapturedOps[code];
      const std::string_view position = positions->GetView(row);
      const std::int64_t time_us = times->IsValid(row) ? times->Value(row) : 0;
      // The rows of a load differ in nothing that the observer notes, unless it must count them.
      if (!is_admitted || op.op != record.op || op.op == Op::kSnapshot || time_us != *record.time_us ||
          position != record.position) {
        record.row = IsCapturedEvent(op.op) ? nullptr : &any_row;
        record.op = op.op;
        record.mark = op.mark;
        record.time_us = time_us;
        record.position = position;
        record.offset = first_row + row;
        is_admitted = (until.empty() || position < until) && LH_TRY(observer_.Admit(record));
      }
      if (is_admitted) admitted.push_back(row);
    }
    return admitted;
  }

  Result<Changes> ToChanges(const BatchPtr& batch) {
    Changes changes;
    changes.rows = LH_TRY(columns_->Convert(batch, observer_.caveats()));
    changes.source_position = MarkerOf<arrow::Array>(batch, kPositionMarker);
    changes.source_time = MarkerOf<arrow::Array>(batch, kTimeMarker);
    changes.is_json = file_.source.format != Format::kPostgres;
    const ArrayPtr unchanged = MarkerOf<arrow::Array>(batch, kUnchangedMarker);
    if (unchanged->null_count() < unchanged->length()) changes.unchanged = LH_TRY(columns_->UpdateMarks(unchanged));

    const auto codes = MarkerOf<arrow::Int32Array>(batch, kOpMarker);
    const auto bits = LH_TRY(arrow::AllocateEmptyBitmap(batch->num_rows()));
    bool has_deletes = false;
    for (std::uint32_t row = 0; row < batch->num_rows(); ++row) {
      const Op op = kCapturedOps[codes->Value(row)].op;
      changes.is_load = op == Op::kLoad;
      if (op == Op::kDelete) {
        has_deletes = true;
        arrow::bit_util::SetBit(bits->mutable_data(), row);
      } else if (changes.unchanged && (op == Op::kInsert || op == Op::kUnknown) && changes.unchanged->IsValid(row)) {
        changes.key_changes.push_back(row);
      }
    }
    if (has_deletes) changes.is_delete = std::make_shared<arrow::BooleanArray>(batch->num_rows(), bits);
    return changes;
  }

  const ChangeFile& file_;
  const CapturedColumns* columns_;
  const ChangeSink& sink_;
  Observer observer_;
};

// `wanted` has the indexes of the columns to read.
Status ScanCapturedPart(parquet::Reader& reader, Part part, const std::vector<int>& wanted, CapturedScan& scan) {
  const std::int64_t groups = std::ssize(reader.row_groups());
  for (int group = 0; group < groups; ++group) {
    if (std::int64_t{group} * part.count / groups != part.index) continue;
    std::int64_t next_row = reader.row_groups()[group].first_row;
    LH_TRY(reader.ScanStored(group, wanted, parquet::Int96Unit::kMicroseconds, [&](const BatchPtr& batch) {
      return scan.Add(batch, std::exchange(next_row, next_row + batch->num_rows()));
    }));
  }
  return {};
}

}  // namespace

Result<Observations> ReadCapturedChanges(const ChangeFile& file, Part part, const ChangeSink& sink) {
  const std::string& path = file.info.path;
  const auto reader = LH_TRY(parquet::Reader::Open(file.store, path, file.info.size_bytes));
  const CapturedFooter footer = LH_TRY(ReadCapturedFooter(*reader).In(path));
  const SchemaPtr data = LH_TRY(DataColumnsOfCaptured(reader->schema()).In(path));
  std::optional<CapturedColumns> columns;
  std::vector<int> wanted;
  if (sink) {
    columns = LH_TRY(CapturedColumns::Of(data, footer, file.source, file.known).In(path));
    wanted = columns->wanted();
  }
  for (int marker = 0; marker < kMarkerCount; ++marker) wanted.push_back(data->num_fields() + marker);

  CapturedScan scan(file, columns ? &*columns : nullptr, sink);
  LH_TRY(ScanCapturedPart(*reader, part, wanted, scan));
  if (!columns || part.index > 0) return scan.Finish();
  if (reader->rows() == 0 && !columns->wanted().empty()) {
    const BatchPtr empty = LH_TRY(arrow::RecordBatch::MakeEmpty(reader->schema()));
    const BatchPtr no_rows = LH_TRY(empty->SelectColumns(wanted));
    LH_TRY(scan.Pass(no_rows));
  }
  Observations seen = scan.Finish();
  seen.caveats.Add(footer.caveats);
  for (const ColumnList& list : footer.column_lists) seen.Add(columns->UpdateList(list));
  return seen;
}

}  // namespace lakehand::changes
