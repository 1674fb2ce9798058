#include "capture/kafka/refused_rows.h"

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include <arrow/api.h>
#include <fmt/ranges.h>

#include "base/time.h"
#include "changes/names.h"
#include "rows/key_text.h"

namespace lakehand::kafka {
namespace {

Status CheckKeysOfRows(const BatchPtr& rows, const changes::Source& source) {
  // Iceberg takes any text, and a hash is never empty or ambiguous.
  KeyOptions options{.escapes = source.exact_types, .needs_every_column = source.exact_types};
  std::vector<ArrayPtr> columns;
  for (const std::string& name : source.key) {
    const std::optional<int> index = FindColumn(rows->schema(), name);
    if (!index) return {};
    columns.push_back(rows->column(*index));
    if (changes::HasName(source.hashed, name)) options.escapes = true;
  }
  const auto may_be_refused = [&](const ArrayPtr& column) {
    return column->null_count() > 0 || (!options.escapes && arrow::is_binary_like(column->type_id()));
  };
  const KeyFormat format{.fields = source.key};
  if (std::ranges::none_of(columns, may_be_refused) || !CheckKeyTypes(format, columns)) return {};
  const ArrayPtr keys = LH_TRY(RecordKeys(format, columns, options));
  if (keys->null_count() == 0) return {};
  return Fail(ErrorKind::kCorrupt, "the key ({}) is empty, which the table cannot hold", fmt::join(source.key, ", "));
}

Status CheckEventTimesOfRows(const BatchPtr& rows, std::span<const changes::Op> ops, const changes::Source& source) {
  const std::optional<int> index = FindColumn(rows->schema(), source.event_time);
  if (!index || changes::HasName(source.hashed, source.event_time)) return {};
  const ArrayPtr column = rows->column(*index);
  if (column->null_count() == column->length()) return {};
  const Result<ArrayPtr> read = changes::AsTimes(column, source, source.event_time);
  if (read.Is(ErrorKind::kCorrupt)) return read.error().In(fmt::format("column '{}'", source.event_time));
  if (!read || source.exact_types) return {};
  // Hudi puts a row into the folder of its day. A time zone may move the first and the last day.
  const Time first = Date(std::chrono::year(0) / 1 / 2);
  const Time last = Date(std::chrono::year(10000) / 1 / 2);
  const auto& times = static_cast<const arrow::TimestampArray&>(**read);
  for (std::int64_t row = 0; row < times.length(); ++row) {
    if (times.IsNull(row) || ops[static_cast<std::size_t>(row)] == changes::Op::kDelete) continue;
    const Time time{Duration(times.Value(row))};
    if (time < first || time > last)
      return Fail(ErrorKind::kCorrupt, "the event time '{}' lies outside the years 1 to 9999", source.event_time);
  }
  return {};
}

Status CheckRowsAsIngest(const BatchPtr& rows, std::span<const changes::Op> ops, const changes::Source& source) {
  LH_TRY(CheckKeysOfRows(rows, source));
  return CheckEventTimesOfRows(rows, ops, source);
}

}  // namespace

std::map<std::size_t, Error> FindRefusedRows(const changes::CapturedRows& batch, const changes::Source& source) {
  const std::span<const changes::Op> ops(batch.ops);
  std::map<std::size_t, Error> refused;
  if (CheckRowsAsIngest(batch.rows, ops, source).has_value()) return refused;
  for (std::size_t row = 0; row < ops.size(); ++row) {
    const BatchPtr one = batch.rows->Slice(static_cast<std::int64_t>(row), 1);
    const Status checked = CheckRowsAsIngest(one, ops.subspan(row, 1), source);
    if (!checked) refused.emplace(row, checked.error().As(ErrorKind::kCorrupt));
  }
  return refused;
}

}  // namespace lakehand::kafka
