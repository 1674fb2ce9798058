#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "parquet/internal/chunk.h"
#include "parquet/reader.h"

namespace lakehand::parquet {

struct Reader::Impl {
  InputFile file;
  std::shared_ptr<::parquet::FileMetaData> metadata;
  std::vector<Column> columns;  // The columns are in the order of `schema`.
  SchemaPtr schema;
  std::vector<RowGroupInfo> row_groups;
  std::vector<std::int64_t> removed_rows;  // Each row group has a count. See kRemovedRowsKey.
};

}  // namespace lakehand::parquet
