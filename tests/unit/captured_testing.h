#pragma once

#include <cstdint>
#include <string_view>

#include <arrow/api.h>

#include "changes/captured/file.h"
#include "changes/typing/stored_types.h"

namespace lakehand {

// `ops` has a letter for each row: insert, update, delete, truncate, load or snapshot. The rows get consecutive
// positions of six digits.
inline changes::CapturedRows MakeCapturedRows(const BatchPtr& rows, std::string_view ops,
                                              std::int64_t first_position = 1, std::int64_t time_us = 1000) {
  using changes::Op;
  constexpr std::array kOps{Op::kInsert, Op::kUpdate, Op::kDelete, Op::kTruncate, Op::kLoad, Op::kSnapshot};
  changes::CapturedRows captured{.rows = rows};
  arrow::StringBuilder positions;
  arrow::TimestampBuilder times(changes::StoredTimeType(), arrow::default_memory_pool());
  for (const char op : ops) {
    captured.ops.push_back(kOps.at(std::string_view("IUDTLS").find(op)));
    LH_CHECK(positions.Append(fmt::format("{:06}", first_position++)).ok());
    LH_CHECK(times.Append(time_us).ok());
  }
  captured.positions = positions.Finish().ValueOrDie();
  captured.times = times.Finish().ValueOrDie();
  return captured;
}

// Returns the rows of an event, which has no column.
inline BatchPtr RowWithoutColumns() {
  return arrow::RecordBatch::Make(arrow::schema(arrow::FieldVector()), 1, arrow::ArrayVector());
}

}  // namespace lakehand
