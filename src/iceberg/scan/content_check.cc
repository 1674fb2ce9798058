#include "iceberg/scan/content_check.h"

#include <array>

#include "avro/container.h"
#include "iceberg/spec/puffin.h"
#include "orc/reader.h"
#include "parquet/reader.h"

namespace lakehand::iceberg {
namespace {

Status CheckRows(const TableFile& file, std::int64_t rows) {
  if (file.recorded_rows.value_or(rows) == rows) return {};
  return Fail(ErrorKind::kCorrupt, "it holds {} rows, but its manifest records {}", rows,
              file.recorded_rows.value_or(0));
}

Status CheckParquet(ObjectStore& store, const std::string& path, const TableFile& file, CheckDepth scrutiny) {
  const auto reader = LH_TRY(parquet::Reader::Open(store, path, file.stored_bytes));
  LH_TRY(CheckRows(file, reader->rows()).In(path));
  if (scrutiny == CheckDepth::kFraming) return {};
  return reader->ScanAll(reader->schema(), [](const BatchPtr& /*batch*/) { return Status(); });
}

Status CheckAvro(std::string_view bytes, const TableFile& file) {
  std::int64_t rows = 0;
  LH_TRY(LH_TRY(avro::Reader::Open(bytes)).ForEach([&](const avro::Value& /*row*/) {
    ++rows;
    return Status();
  }));
  return CheckRows(file, rows);
}

// An ORC file ends in its postscript, whose last field is the magic, and then that postscript's length.
Status CheckOrc(ObjectStore& store, const std::string& path, const TableFile& file) {
  std::array<char, 4> tail{};
  if (file.stored_bytes > std::ssize(tail)) LH_TRY(store.GetRange(path, file.stored_bytes - std::ssize(tail), tail));
  if (std::string_view(tail.data(), tail.size()).starts_with("ORC")) return {};
  return Fail(ErrorKind::kCorrupt, "{}: the ORC file is damaged or cut short", path);
}

Status DecodeOrc(ObjectStore& store, const std::string& path, const TableFile& file) {
  const auto reader = LH_TRY(orc::Reader::Open(store, path, file.stored_bytes));
  LH_TRY(CheckRows(file, reader->rows()).In(path));
  return reader->ScanAll([](const BatchPtr& /*batch*/) { return Status(); });
}

}  // namespace

Status CheckContent(ObjectStore& store, const std::string& path, const TableFile& file, CheckDepth scrutiny) {
  switch (file.format) {
    case FileFormat::kParquet:
      return CheckParquet(store, path, file, scrutiny);
    case FileFormat::kAvro:
      return CheckAvro(LH_TRY(store.Get(path)), file).In(path);
    case FileFormat::kPuffin:
      return CheckPuffin(LH_TRY(store.Get(path))).In(path);
    case FileFormat::kOrc:
      return scrutiny == CheckDepth::kRows ? DecodeOrc(store, path, file) : CheckOrc(store, path, file);
    case FileFormat::kOther:
      break;
  }
  return Fail(ErrorKind::kUnsupported, "{}: a file of this format cannot be checked", path);
}

}  // namespace lakehand::iceberg
