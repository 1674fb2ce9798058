#include "jobs/cdc/database_rows.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "changes/captured/file.h"
#include "changes/names.h"
#include "merge/evolution.h"
#include "rows/arrow_result.h"

namespace lakehand::cdc {
namespace {

// Returns the type that holds the values of both, or else bronze's.
TypePtr TypeToCompareIn(const TypePtr& stored, const TypePtr& own) {
  const Result<SchemaPtr> both =
      merge::Evolve(arrow::schema({arrow::field("v", stored)}), arrow::schema({arrow::field("v", own)}));
  return both ? (*both)->field(0)->type() : stored;
}

// Text spells a number or a time in many ways, and a double that was read from a float's text is not that float.
bool ConvertsUnambiguously(const arrow::DataType& from, const arrow::DataType& to) {
  if ((from.id() == arrow::Type::STRING) != (to.id() == arrow::Type::STRING)) return false;
  return from.id() != arrow::Type::FLOAT || to.id() != arrow::Type::DOUBLE;
}

}  // namespace

DatabaseRows::DatabaseRows(capture::TableSnapshot snapshot, changes::Source source, SchemaPtr stored)
    : snapshot_(std::move(snapshot)), source_(std::move(source)), stored_(std::move(stored)) {
  if (stored_ && stored_->num_fields() > 0) known_ = arrow::struct_(stored_->fields());
}

Status DatabaseRows::ChooseColumns(bool compares_opaque) {
  const BatchPtr no_rows = LH_TRY(arrow::RecordBatch::MakeEmpty(snapshot_.schema));
  arrow::FieldVector fields;
  for (int index = 0; index < no_rows->num_columns(); ++index) {
    const BatchPtr ingested = LH_TRY(IngestColumn(no_rows, index));
    if (ingested->num_columns() == 0) continue;
    const std::string& name = ingested->column_name(0);
    TypePtr own = ingested->column(0)->type();
    if (own->id() == arrow::Type::NA) own = no_rows->column(index)->type();
    const std::optional<int> stored = stored_ ? FindColumn(stored_, name) : std::nullopt;
    const TypePtr type = stored ? TypeToCompareIn(stored_->field(*stored)->type(), own) : own;
    const bool is_opaque = std::ranges::contains(snapshot_.opaque_columns, no_rows->column_name(index));
    const bool is_comparable = (compares_opaque || !is_opaque) && ConvertsUnambiguously(*own, *type);
    if (is_comparable || changes::HasName(source_.key, name, source_)) {
      fields.push_back(arrow::field(name, type));
      columns_.push_back({.index = index});
    } else {
      left_out_.push_back(name);
    }
  }
  schema_ = arrow::schema(std::move(fields));
  for (const std::string& name : source_.key) {
    const std::optional<int> column = FindColumn(schema_, name);
    if (!column) {
      return Fail(ErrorKind::kUsage, "the database's table has no column '{}', which is in the key", name)
          .WithHint("If the database has another name for it, map that under source.rename.");
    }
    key_.push_back(*column);
  }
  return {};
}

std::vector<diff::Part> DatabaseRows::Parts() {
  std::vector<diff::Part> parts;
  for (const auto& read : snapshot_.parts) {
    diff::Part& part = parts.emplace_back();
    part.side = diff::Side::kTo;
    part.read = [this, &read](const BatchSink& sink) {
      return read([&](const BatchPtr& rows) -> Status { return sink(LH_TRY(Convert(rows))); });
    };
  }
  return parts;
}

std::vector<std::string> DatabaseRows::ColumnsLeftOut() const {
  std::vector<std::string> names = left_out_;
  for (int column = 0; column < schema_->num_fields(); ++column) {
    if (!IsCompared(column)) names.push_back(schema_->field(column)->name());
  }
  return names;
}

// Each column is taken in alone, so that one which does not convert spoils no other.
Result<BatchPtr> DatabaseRows::IngestColumn(const BatchPtr& rows, int index) const {
  const BatchPtr column = LH_TRY(rows->SelectColumns(std::vector<int>{index}));
  return changes::AsIngested(column, source_, known_);
}

Result<ArrayPtr> DatabaseRows::ValuesOf(const BatchPtr& rows, int column) const {
  const BatchPtr ingested = LH_TRY(IngestColumn(rows, columns_[column].index));
  return Conform(ingested->column(0), schema_->field(column)->type());
}

Result<BatchPtr> DatabaseRows::Convert(const BatchPtr& rows) {
  rows_ += rows->num_rows();
  arrow::ArrayVector arrays;
  for (int column = 0; column < schema_->num_fields(); ++column) {
    const Result<ArrayPtr> values = ValuesOf(rows, column);
    if (values) {
      arrays.push_back(*values);
      continue;
    }
    const bool is_bad_value = values.Is(ErrorKind::kCorrupt) || values.Is(ErrorKind::kUnsupported);
    if (!is_bad_value || std::ranges::contains(key_, column))
      return values.error().In(fmt::format("the database's column '{}'", schema_->field(column)->name()));
    arrays.push_back(LH_TRY(arrow::MakeArrayOfNull(schema_->field(column)->type(), rows->num_rows())));
    const std::scoped_lock lock(mutex_);
    columns_[column].converts = false;
  }
  return arrow::RecordBatch::Make(schema_, rows->num_rows(), std::move(arrays));
}

}  // namespace lakehand::cdc
