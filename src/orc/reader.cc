#include "orc/reader.h"

#include <algorithm>
#include <list>
#include <numeric>

#include <arrow/api.h>

#include "orc/arrays.h"
#include "orc/file.h"
#include "storage/file_errors.h"

namespace lakehand::orc {
namespace {

constexpr std::int64_t kBatchBytes = 4 << 20;
constexpr std::int64_t kFirstBatchRows = 64;
constexpr std::int64_t kMostBatchRows = 16 << 10;

Result<SchemaPtr> SchemaOf(const ::orc::Type& root, std::span<const int> columns,
                           std::span<const int> nanosecond_columns) {
  arrow::FieldVector fields;
  for (const int column : columns) {
    const bool nanoseconds = std::ranges::contains(nanosecond_columns, column);
    fields.push_back(LH_TRY(FieldOf(root.getFieldName(column), *root.getSubtype(column), nanoseconds)));
  }
  return arrow::schema(std::move(fields));
}

std::vector<int> AllColumns(std::size_t count) {
  std::vector<int> columns(count);
  std::ranges::iota(columns, 0);
  return columns;
}

// A Cursor decodes some columns, a batch at a time. The library's failures are thrown, so call it within File::Guard.
class Cursor {
 public:
  Status Start(const ::orc::Reader& file, std::span<const int> columns, std::span<const int> nanosecond_columns) {
    schema_ = LH_TRY(SchemaOf(file.getType(), columns, nanosecond_columns));
    ::orc::RowReaderOptions options;
    options.include(std::list<std::uint64_t>(columns.begin(), columns.end()));
    rows_ = file.createRowReader(options);
    vectors_ = rows_->createRowBatch(kFirstBatchRows);
    return {};
  }

  // Returns null at the file's end.
  Result<BatchPtr> Next() {
    if (!rows_->next(*vectors_) || vectors_->numElements == 0) return nullptr;
    const auto rows = static_cast<std::int64_t>(vectors_->numElements);
    const auto& root = dynamic_cast<const ::orc::StructVectorBatch&>(*vectors_);
    arrow::ArrayVector columns;
    for (const auto& field : schema_->fields()) {
      auto column = ArrayOf(*root.fields.at(columns.size()), field->type());
      if (!column) return column.error().In(fmt::format("column '{}'", field->name()));
      columns.push_back(*std::move(column));
    }
    BatchPtr batch = arrow::RecordBatch::Make(schema_, rows, std::move(columns));
    // Only decoded rows show their size, so the next batch is sized by this one.
    const auto fitting = static_cast<std::uint64_t>(
        std::clamp<std::int64_t>(kBatchBytes / ((SizeInMemory(batch) / rows) + 1), 1, kMostBatchRows));
    if (fitting > 2 * vectors_->capacity || 2 * fitting < vectors_->capacity) {
      vectors_ = rows_->createRowBatch(std::min(fitting, 32 * vectors_->capacity));
    }
    return batch;
  }

 private:
  SchemaPtr schema_;
  std::unique_ptr<::orc::RowReader> rows_;
  std::unique_ptr<::orc::ColumnVectorBatch> vectors_;
};

}  // namespace

Reader::Reader(std::unique_ptr<File> file, std::string path, SchemaPtr schema, std::int64_t rows)
    : file_(std::move(file)), path_(std::move(path)), schema_(std::move(schema)), rows_(rows) {}
Reader::~Reader() = default;

Result<std::unique_ptr<Reader>> Reader::Open(ObjectStore& store, const std::string& path, std::int64_t size_bytes) {
  std::unique_ptr<File> file = LH_TRY(InFile(File::Open(store, path, size_bytes), path));
  const ::orc::Type& root = file->library().getType();
  SchemaPtr schema =
      LH_TRY(InFile(file->Guard([&] { return SchemaOf(root, AllColumns(root.getSubtypeCount()), {}); }), path));
  const auto rows = static_cast<std::int64_t>(std::min<std::uint64_t>(file->library().getNumberOfRows(), INT64_MAX));
  return std::unique_ptr<Reader>(new Reader(std::move(file), path, std::move(schema), rows));
}

Status Reader::Scan(std::span<const int> columns, std::span<const int> nanosecond_columns, const BatchSink& sink) {
  Cursor cursor;
  LH_TRY(InFile(file_->Guard([&] { return cursor.Start(file_->library(), columns, nanosecond_columns); }), path_));
  std::int64_t rows = 0;
  while (const BatchPtr batch = LH_TRY(InFile(file_->Guard([&] { return cursor.Next(); }), path_))) {
    rows += batch->num_rows();
    if (rows > rows_) break;
    LH_TRY(sink(batch));
  }
  if (rows != rows_) return Fail(ErrorKind::kCorrupt, "{}: the footer's stripes do not add up to the file", path_);
  return {};
}

Status Reader::ScanAll(const BatchSink& sink) { return Scan(AllColumns(schema_->num_fields()), {}, sink); }

}  // namespace lakehand::orc
