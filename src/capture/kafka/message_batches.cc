#include "capture/kafka/message_batches.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "changes/typing/declared_types.h"
#include "changes/typing/inference.h"
#include "changes/typing/stored_types.h"
#include "merge/evolution.h"
#include "rows/arrow_result.h"

namespace lakehand::kafka {
namespace {

// Returns the event as one row without columns, or no row if `event` is null.
Result<changes::CapturedRows> RowsOfMessageEvent(const changes::Record* event) {
  changes::CapturedRows rows;
  arrow::TimestampBuilder times(changes::StoredTimeType(), arrow::default_memory_pool());
  arrow::StringBuilder positions;
  if (event != nullptr) {
    rows.ops.push_back(event->op);
    LH_TRY(times.Append(event->time_us.value_or(0)));
    LH_TRY(positions.Append(event->position));
  }
  rows.rows = arrow::RecordBatch::Make(arrow::schema(arrow::FieldVector()), std::ssize(rows.ops), arrow::ArrayVector());
  rows.times = LH_TRY(times.Finish());
  rows.positions = LH_TRY(positions.Finish());
  return rows;
}

// No reload resets a topic's types so far, so they must give way to a declared one.
arrow::FieldVector UndeclaredColumnsOf(const DecodedTable& table) {
  arrow::FieldVector fields = table.columns ? table.columns->fields() : arrow::FieldVector();
  std::erase_if(fields, [&](const std::shared_ptr<arrow::Field>& field) {
    return changes::FindDeclared(table.rules->source, field->name()) != nullptr;
  });
  return fields;
}

}  // namespace

Result<changes::CapturedRows> RowsOfCaveats(changes::Caveats caveats) {
  changes::CapturedRows rows = LH_TRY(RowsOfMessageEvent(nullptr));
  rows.caveats = std::move(caveats);
  return rows;
}

MessageBatches::MessageBatches(DecodedTable& table, changes::RecordReader read_all, std::int64_t& held_bytes)
    : table_(table), source_(table.rules->source), read_all_(std::move(read_all)), held_bytes_(held_bytes) {
  typing_.source = &source_;
  typing_.times = &times_;
  typing_.caveats = &caveats_;
  typing_.infer = [this] { return Infer(); };
}

Result<std::unique_ptr<MessageBatches>> MessageBatches::Create(DecodedTable& table, changes::RecordReader read_all,
                                                               std::int64_t& held_bytes) {
  std::unique_ptr<MessageBatches> batches(new MessageBatches(table, std::move(read_all), held_bytes));
  batches->times_ = LH_TRY(changes::TimeReader::For(batches->source_));
  batches->typing_.declared = LH_TRY(changes::DeclaredRowType(batches->source_));
  return batches;
}

Status MessageBatches::Add(const changes::Record& record) {
  if (record.row == nullptr) return AddEvent(record);
  if (batcher_ && batcher_->EndsBefore(record)) LH_TRY(EndBatch());
  if (!batcher_) StartBatch();
  if (Status added = batcher_->Add(record); !added) {
    batcher_.reset();
    return added;
  }
  open_.ops.push_back(record.is_key_change && record.op != changes::Op::kDelete ? changes::Op::kInsert : record.op);
  open_.marks.push_back(record.mark);
  has_json_ = has_json_ || record.is_json;
  return {};
}

Result<std::vector<changes::CapturedRows>> MessageBatches::Finish(const changes::Observations& seen) {
  LH_TRY(EndBatch());
  for (changes::CapturedRows& batch : batches_) {
    if (batch.rows->num_columns() > 0) batch.column_lists = seen.column_lists;
  }
  if (!batches_.empty()) {
    batches_.back().caveats = seen.caveats;
    batches_.back().caveats.Add(caveats_);
  }
  return std::move(batches_);
}

Result<TypePtr> MessageBatches::Infer() {
  if (!inferred_) inferred_.emplace(changes::InferRowType(read_all_, typing_));
  return *inferred_;
}

void MessageBatches::StartBatch() {
  typing_.known = table_.columns ? arrow::struct_(UndeclaredColumnsOf(table_)) : TypePtr();
  batcher_.emplace(typing_, "");
  open_ = changes::CapturedRows();
  has_json_ = false;
}

Status MessageBatches::AddEvent(const changes::Record& record) {
  LH_TRY(EndBatch());
  batches_.push_back(LH_TRY(RowsOfMessageEvent(&record)));
  return {};
}

Status MessageBatches::EndBatch() {
  if (!batcher_) return {};
  const Result<changes::Changes> taken = batcher_->Take();
  batcher_.reset();
  if (!taken) {
    return taken.error().As(ErrorKind::kUsage).WithHint("In source.columns, declare a type that holds the values.");
  }
  const BatchPtr& rows = taken->rows;
  // A type that the feed's schema has changed for good is the ingest's to refuse.
  table_.columns = merge::Evolve(arrow::schema(UndeclaredColumnsOf(table_)), rows->schema()).value_or(rows->schema());
  changes::NoteUnreadDeletes(*rows, source_, caveats_);
  held_bytes_ += SizeInMemory(rows);

  // A column can mark a delete too.
  const auto deletes = std::static_pointer_cast<arrow::BooleanArray>(taken->is_delete);
  for (std::int64_t row = 0; deletes && row < deletes->length(); ++row) {
    if (deletes->Value(row)) open_.ops[row] = changes::Op::kDelete;
  }
  if (!std::ranges::contains(open_.ops, changes::Op::kSnapshot)) open_.marks.clear();
  open_.rows = rows;
  if (has_json_) open_.rows = LH_TRY(WithOrderingColumns(rows));
  open_.times = taken->source_time;
  open_.positions = taken->source_position;
  open_.unchanged = taken->unchanged;
  batches_.push_back(std::exchange(open_, changes::CapturedRows()));
  return {};
}

// JSON may leave out a column that is null, in every message of a small batch, and the ingest demands these.
Result<BatchPtr> MessageBatches::WithOrderingColumns(BatchPtr rows) const {
  std::vector<std::string> names = source_.order_by;
  names.push_back(source_.event_time);
  for (const std::string& name : names) {
    const std::optional<int> known = FindColumn(table_.columns, name);
    if (!known || FindColumn(rows->schema(), name)) continue;
    const std::shared_ptr<arrow::Field> field = table_.columns->field(*known);
    const ArrayPtr nulls = LH_TRY(arrow::MakeArrayOfNull(field->type(), rows->num_rows()));
    rows = LH_TRY(rows->AddColumn(rows->num_columns(), field, nulls));
  }
  return rows;
}

}  // namespace lakehand::kafka
