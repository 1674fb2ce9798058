#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "parquet/internal/assembler.h"
#include "parquet/internal/constant.h"
#include "parquet/internal/encoder.h"

namespace lakehand::parquet {

// An Output is the file that a Writer is making, seen as top-level columns. Each of its Add methods gives the current
// row group its next column. libparquet's failures are thrown, so call it within Guard.
struct Output {
  SchemaPtr schema;
  WriterOptions options;
  std::vector<Column> columns;
  std::unique_ptr<Assembler> file;

  Status CheckCancellation() const {
    return options.cancellation == nullptr ? Status() : options.cancellation->Check();
  }
  [[nodiscard]] ColumnEncoder EncoderOf(int column) const;
  // Returns the chunks of a column that has `value` in every row. Any number of threads may call it.
  [[nodiscard]] Result<std::vector<Chunk>> EncodeConstant(int column, const Constant& value, std::int64_t rows) const;

  Status AddChunks(std::span<const Chunk> chunks) const;
  // Adds a column that is null in every row. The column must be nullable.
  Status AddNulls(int column, std::int64_t rows) const;
};

// Returns an array of type `type` that holds `value` in each of `rows` rows.
Result<ArrayPtr> Repeat(const Constant& value, const TypePtr& type, std::int64_t rows);

// Implements Writer::CopyRowGroup. It is defined in splice/row_group_copier.cc.
Status SpliceRowGroup(Reader& from, int row_group, std::span<const std::uint32_t> dropped, const Constants& constants,
                      const ColumnFills& fills, const Output& to);

}  // namespace lakehand::parquet
