#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "iceberg/spec/schema.h"
#include "parquet/writer.h"

// This header reads and writes, a row at a time, the Parquet files of tables whose columns are all string, long or
// timestamptz. A `schema` with any other type crashes the process. Only the inventory and the demo use it.

namespace lakehand::iceberg {

// A FlatValue is a null, a number or a string. A time is a number of microseconds.
using FlatValue = std::variant<std::monostate, std::int64_t, std::string>;
// A FlatRow has one value for each column, in the schema's order.
using FlatRow = std::vector<FlatValue>;
using FlatRowSink = std::function<Status(FlatRow& row)>;

// Passes each row of the file at `path` to `sink`. The file's columns are matched to `schema` by name. Passing
// `size_bytes` saves a request.
Status ReadFlatRows(ObjectStore& store, const std::string& path, const Schema& schema, const FlatRowSink& sink,
                    std::optional<std::int64_t> size_bytes = std::nullopt);

// A FlatRowWriter writes FlatRows to one Parquet file. Only one thread at a time may use it. The file does not appear
// in the store before Finish. The store must outlive the writer.
class FlatRowWriter {
 public:
  static Result<FlatRowWriter> Create(ObjectStore& store, const std::string& path, const Schema& schema);

  // Adds `row`, which must have one value for each column. A value of the wrong type counts as null.
  Status Append(FlatRow row);
  [[nodiscard]] std::int64_t size_bytes() const { return file_->size_bytes(); }
  Result<parquet::FileSummary> Finish();

 private:
  FlatRowWriter(SchemaPtr schema, std::unique_ptr<parquet::Writer> file)
      : schema_(std::move(schema)), file_(std::move(file)) {}
  Status Flush();

  SchemaPtr schema_;
  std::unique_ptr<parquet::Writer> file_;
  std::vector<FlatRow> pending_;
};

}  // namespace lakehand::iceberg
