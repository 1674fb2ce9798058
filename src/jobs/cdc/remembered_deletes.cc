#include "jobs/cdc/remembered_deletes.h"

#include <arrow/api.h>

#include "base/text.h"
#include "parquet/writer.h"
#include "rows/arrow_result.h"

namespace lakehand::cdc {
namespace {

constexpr std::size_t kFilesPerCompaction = 16;

// A file stays until its newest delete expires, so large ones are joined only if they span a tenth of the term or less.
bool ShouldJoinDeletes(std::span<const DeletesFile> files, const DeletesUpdate& update) {
  constexpr int kFirstLargeLevel = 2;
  if (files.front().level != files.back().level) return false;
  const std::int64_t span_ms = files.back().newest_ms - files.front().newest_ms;
  return files.back().level < kFirstLargeLevel || span_ms <= (update.now_ms - update.forget_before_ms) / 10;
}

Result<DeletesFile> WriteFile(const StateWriter& to, DeletesFile file,
                              const std::function<Status(parquet::Writer&)>& fill) {
  file.name = fmt::format("{}-deletes-{}.parquet", to.prefix, file.level);
  const auto writer = LH_TRY(
      parquet::Writer::Create(to.store, to.folder.PathOf(file.name), DeletesSchema(), {.row_group_bytes = 8 << 20}));
  LH_TRY(fill(*writer));
  const parquet::FileSummary summary = LH_TRY(writer->Finish());
  file.size_bytes = summary.size_bytes;
  file.rows = summary.rows;
  return file;
}

Result<DeletesFile> WriteNew(const StateWriter& to, Scratch& scratch, const DeletesUpdate& update,
                             const std::vector<merge::RowSlice>& deletes) {
  std::string greatest;
  DeletesFile file = LH_TRY(WriteFile(to, {.newest_ms = update.now_ms}, [&](parquet::Writer& writer) -> Status {
    for (const merge::RowSlice& slice : deletes) {
      const BatchPtr rows = LH_TRY(merge::LoadRows(scratch, slice));
      for (const auto order : static_cast<const arrow::BinaryArray&>(*rows->column(1))) {
        if (order > greatest) greatest = order.value_or("");
      }
      const ArrayPtr times = LH_TRY(arrow::MakeArrayFromScalar(arrow::Int64Scalar(update.now_ms), rows->num_rows()));
      LH_TRY(writer.Append(LH_TRY(rows->AddColumn(2, DeletesSchema()->field(2), times))));
    }
    return {};
  }));
  file.greatest_order = Hex(greatest);
  return file;
}

Result<DeletesFile> Compact(const StateWriter& to, std::span<const DeletesFile> files) {
  const DeletesFile joined{.greatest_order = std::ranges::max(files, {}, &DeletesFile::greatest_order).greatest_order,
                           .newest_ms = std::ranges::max(files, {}, &DeletesFile::newest_ms).newest_ms,
                           .level = files.front().level + 1};
  return WriteFile(to, joined, [&](parquet::Writer& writer) -> Status {
    for (const DeletesFile& file : files) {
      const auto reader = LH_TRY(parquet::Reader::Open(to.store, to.folder.PathOf(file.name), file.size_bytes));
      LH_TRY(reader->ScanAll(DeletesSchema(), [&](const BatchPtr& rows) { return writer.Append(rows); }));
    }
    return {};
  });
}

}  // namespace

SchemaPtr DeletesSchema() {
  return arrow::schema({arrow::field("key", arrow::utf8()), arrow::field("order", arrow::binary()),
                        arrow::field("deleted_at_ms", arrow::int64())});
}

Result<std::vector<DeletesFile>> RememberDeletes(const StateWriter& to, Scratch& scratch, const DeletesUpdate& update,
                                                 std::vector<DeletesFile> files,
                                                 const std::vector<merge::RowSlice>& deletes) {
  std::erase_if(files, [&](const DeletesFile& file) { return file.newest_ms < update.forget_before_ms; });
  if (deletes.empty() || update.now_ms <= update.forget_before_ms) return files;
  files.push_back(LH_TRY(WriteNew(to, scratch, update, deletes)));
  while (files.size() >= kFilesPerCompaction) {
    const auto tail = std::span(files).last(kFilesPerCompaction);
    if (!ShouldJoinDeletes(tail, update)) break;
    DeletesFile joined = LH_TRY(Compact(to, tail));
    files.resize(files.size() - kFilesPerCompaction);
    files.push_back(std::move(joined));
  }
  return files;
}

}  // namespace lakehand::cdc
