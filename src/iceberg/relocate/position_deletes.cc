#include "iceberg/relocate/position_deletes.h"

#include <algorithm>
#include <map>
#include <vector>

#include <arrow/array/array_base.h>
#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <arrow/type.h>

#include "avro/container.h"
#include "iceberg/rows/position_file.h"
#include "iceberg/spec/puffin.h"
#include "orc/reader.h"
#include "orc/writer.h"
#include "parquet/reader.h"
#include "parquet/writer.h"
#include "rows/arrow_result.h"

namespace lakehand::iceberg {
namespace {

constexpr std::int64_t kRowGroupBytes = 16 << 20;

// A ByPath groups a delete file's rows by the new path of their data file. Positions keep their order.
template <typename Rows>
using ByPath = std::map<std::string, std::vector<Rows>>;

template <typename Rows>
DeleteFileFacts FactsOf(const ByPath<Rows>& rows, std::int64_t size_bytes) {
  if (rows.empty()) return {.size_bytes = size_bytes};
  return {.size_bytes = size_bytes, .lowest_path = rows.begin()->first, .highest_path = rows.rbegin()->first};
}

bool IsColumnar(FileFormat format) { return format == FileFormat::kParquet || format == FileFormat::kOrc; }

struct ColumnarDeletes {
  std::unique_ptr<parquet::Reader> reader;  // The reader is set only for a Parquet file.
  SchemaPtr schema;
  std::int64_t size_bytes = 0;
  int path_column = 0;
  ByPath<BatchPtr> rows;  // The rows lack the path column, which is most of a decoded row.
};

Status GroupRowsByPath(const arrow::RecordBatch& batch, const PathMap& paths, ColumnarDeletes& deletes) {
  deletes.path_column = LH_TRY(FindPathColumn(*batch.schema()));
  const BatchPtr rest = LH_TRY(batch.RemoveColumn(deletes.path_column));
  return ForEachPathRun(*batch.column(deletes.path_column),
                        [&](std::string_view path, std::int64_t first, std::int64_t rows) {
                          deletes.rows[paths.ApplyOrKeep(path)].push_back(rest->Slice(first, rows));
                        });
}

Result<ColumnarDeletes> ReadColumnar(const DeleteFile& file, const PathMap& paths) {
  ColumnarDeletes deletes;
  deletes.size_bytes = LH_TRY(file.store.Stat(file.path)).size_bytes;
  const BatchSink add = [&](const BatchPtr& batch) { return GroupRowsByPath(*batch, paths, deletes).In(file.path); };
  if (file.format == FileFormat::kOrc) {
    const auto reader = LH_TRY(orc::Reader::Open(file.store, file.path, deletes.size_bytes));
    deletes.schema = reader->schema();
    LH_TRY(reader->ScanAll(add));
    return deletes;
  }
  deletes.reader = LH_TRY(parquet::Reader::Open(file.store, file.path, deletes.size_bytes));
  deletes.schema = deletes.reader->schema();
  LH_TRY(deletes.reader->ScanAll(deletes.schema, add));
  return deletes;
}

// Passes the rows to `sink` in the order of their paths, with the path column put back.
Status ForEachBatchByPath(const ColumnarDeletes& deletes, const BatchSink& sink) {
  for (const auto& [path, runs] : deletes.rows) {
    const auto& path_field = deletes.schema->field(deletes.path_column);
    const arrow::StringScalar scalar(path);
    for (const BatchPtr& run : runs) {
      const ArrayPtr column =
          LH_TRY(LH_TRY(arrow::MakeArrayFromScalar(scalar, run->num_rows()))->View(path_field->type()));
      LH_TRY(sink(LH_TRY(run->AddColumn(deletes.path_column, path_field, column))));
    }
  }
  return {};
}

// Most delete files name one data file. Their rows keep their order, so the columns other than the path are copied
// without being encoded again.
Status AddRows(const ColumnarDeletes& deletes, parquet::Writer& writer) {
  if (deletes.rows.size() != 1)
    return ForEachBatchByPath(deletes, [&](const BatchPtr& run) { return writer.Append(run); });
  const parquet::Constants path{{deletes.schema->field(deletes.path_column)->name(), deletes.rows.begin()->first}};
  for (int group = 0; group < std::ssize(deletes.reader->row_groups()); ++group) {
    LH_TRY(writer.CopyRowGroup(*deletes.reader, group, {}, path));
  }
  return {};
}

Result<std::int64_t> WriteColumnar(const ColumnarDeletes& deletes, const DeleteFile& file) {
  if (file.format == FileFormat::kOrc) {
    const std::string bytes =
        LH_TRY(orc::WriteAll(deletes.schema, [&](const BatchSink& sink) { return ForEachBatchByPath(deletes, sink); }));
    LH_TRY(file.store.Put(file.path, bytes));
    return std::ssize(bytes);
  }
  const parquet::WriterOptions options{
      .delta_encodings = false, .integer_decimals = true, .row_group_bytes = kRowGroupBytes};
  const auto writer = LH_TRY(parquet::Writer::Create(file.store, file.path, deletes.schema, options));
  LH_TRY(AddRows(deletes, *writer));
  std::map<std::string, std::string> footer;
  for (const char* key : {"delete-type", "iceberg.schema"}) {
    if (auto value = deletes.reader->FooterValue(key)) footer[key] = std::move(*value);
  }
  return LH_TRY(writer->Finish(footer)).size_bytes;
}

Result<ByPath<avro::Value>> ReadAvro(std::string_view file, const PathMap& paths) {
  ByPath<avro::Value> rows;
  LH_TRY(LH_TRY(avro::Reader::Open(file)).ForEach([&](avro::Value& row) -> Status {
    const auto old_path = row[field::kDeletedFilePath].text();
    if (!old_path) return NoDeletedPath();
    const std::string path = paths.ApplyOrKeep(*old_path);
    row.Set(field::kDeletedFilePath, path);
    rows[path].push_back(std::move(row));
    return {};
  }));
  return rows;
}

Result<DeleteFileFacts> RewriteAvro(const DeleteFile& from, const DeleteFile& to, const PathMap& paths) {
  const std::string bytes = LH_TRY(from.store.Get(from.path));
  const auto rows = LH_TRY(ReadAvro(bytes, paths).In(from.path));
  avro::Writer writer = LH_TRY(avro::Writer::Create(LH_TRY(avro::Reader::Open(bytes)).header()));
  for (const auto& [path, run] : rows) {
    for (const avro::Value& row : run) LH_TRY(writer.Append(row).In(from.path));
  }
  const std::string rewritten = LH_TRY(writer.Finish());
  LH_TRY(to.store.Put(to.path, rewritten));
  return FactsOf(rows, std::ssize(rewritten));
}

}  // namespace

bool CanRewriteDeletes(FileFormat format) { return format != FileFormat::kOther; }

Result<std::vector<NamedDataFile>> NamedDataFiles(const DeleteFile& file, std::int64_t size_bytes) {
  LH_CHECK(CanRewriteDeletes(file.format));
  std::vector<NamedDataFile> named;
  if (file.format != FileFormat::kPuffin) {
    for (const auto& [path, positions] :
         LH_TRY(ReadPositionFile(file.store, {.format = file.format, .path = file.path, .size_bytes = size_bytes}))) {
      named.push_back({.path = path});
    }
    return named;
  }
  const std::string bytes = LH_TRY(file.store.Get(file.path));
  for (const auto& [offset, path] : LH_TRY(VectorsIn(bytes).In(file.path))) named.push_back({path, offset});
  return named;
}

Result<DeleteFileFacts> InspectDeletes(const DeleteFile& file) {
  LH_CHECK(CanRewriteDeletes(file.format));
  if (IsColumnar(file.format)) {
    const ColumnarDeletes deletes = LH_TRY(ReadColumnar(file, PathMap()));
    return FactsOf(deletes.rows, deletes.size_bytes);
  }
  const std::string bytes = LH_TRY(file.store.Get(file.path));
  if (file.format == FileFormat::kAvro)
    return FactsOf(LH_TRY(ReadAvro(bytes, PathMap()).In(file.path)), std::ssize(bytes));
  LH_TRY(CheckPuffin(bytes).In(file.path));
  return DeleteFileFacts{.size_bytes = std::ssize(bytes), .bare_vector = IsBareVector(bytes)};
}

Result<DeleteFileFacts> RewriteDeletes(const DeleteFile& from, const DeleteFile& to, const PathMap& paths) {
  LH_CHECK(CanRewriteDeletes(from.format) && from.format == to.format);
  if (IsColumnar(from.format)) {
    const ColumnarDeletes deletes = LH_TRY(ReadColumnar(from, paths));
    return FactsOf(deletes.rows, LH_TRY(WriteColumnar(deletes, to)));
  }
  if (from.format == FileFormat::kAvro) return RewriteAvro(from, to, paths);
  const std::string rewritten = LH_TRY(RewritePuffin(LH_TRY(from.store.Get(from.path)), paths).In(from.path));
  LH_TRY(to.store.Put(to.path, rewritten));
  return DeleteFileFacts{.size_bytes = std::ssize(rewritten), .bare_vector = IsBareVector(rewritten)};
}

std::int64_t MemoryForDeletes(FileFormat format, std::int64_t size_bytes, std::int64_t rows) {
  constexpr std::int64_t kRowBytes = 400;  // The size of a row includes its path.
  constexpr std::int64_t kPositionBytes = 8;
  rows = std::clamp<std::int64_t>(rows, 0, std::int64_t{1} << 40U);
  if (format == FileFormat::kPuffin) return 2 * size_bytes;
  if (format == FileFormat::kAvro) return (2 * size_bytes) + (rows * kRowBytes);
  return (2 * size_bytes) + (rows * kPositionBytes) + std::min(rows * kRowBytes, 2 * kRowGroupBytes);
}

}  // namespace lakehand::iceberg
