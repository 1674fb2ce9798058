#include "changes/record_changes.h"

#include <limits>

#include <arrow/api.h>

#include "changes/row_editor.h"
#include "changes/typing/batcher.h"
#include "changes/typing/declared_types.h"
#include "changes/typing/inference.h"
#include "storage/file_errors.h"

namespace lakehand::changes {
namespace {

// Returns how many records were complete when the file had `size_bytes`.
Result<std::int64_t> CountRecords(const ChangeFile& file, const RecordFormat& format, std::int64_t size_bytes) {
  if (size_bytes == 0) return 0;
  ObjectInfo shorter = file.info;
  shorter.size_bytes = size_bytes;
  std::int64_t count = 0;
  Caveats unused;
  LH_TRY(format({file.store, shorter, file.path, file.source, file.known}, {}, unused, [&](Record&) {
    ++count;
    return Status();
  }));
  return count > 0 && LH_TRY(EndedWithinRow(file.store, file.info, size_bytes)) ? count - 1 : count;
}

// Edits the part's changes and passes them to `sink`. If `sink` is empty, only the observer sees the records.
Status ReadEdited(const ChangeFile& file, Part part, const RecordFormat& format, Observer& observer,
                  const RecordSink& sink) {
  const std::int64_t first = LH_TRY(CountRecords(file, format, part.from_bytes));
  ObjectInfo info = file.info;
  std::int64_t end = std::numeric_limits<std::int64_t>::max();
  if (part.until_bytes > 0) {
    end = LH_TRY(CountRecords(file, format, part.until_bytes));
    info.size_bytes = part.until_bytes;
  }
  RowEditor editor(file.source, file.path, file.known, observer);
  std::int64_t next = 0;
  const auto pass_on = [&](Record& record) -> Status {
    const std::int64_t number = next++;
    if (number < first || number >= end || !LH_TRY(observer.Admit(record)) || !sink) return {};
    return editor.Edit(record, sink);
  };
  return format({file.store, info, file.path, file.source, file.known}, part, observer.caveats(), pass_on);
}

}  // namespace

Result<Observations> ReadRecordChanges(const ChangeFile& file, Part part, const RecordFormat& format,
                                       const ChangeSink& sink) {
  const std::string& path = file.info.path;
  Observer observer(file.source, file.path);
  if (!sink) {
    const Status read = ReadEdited(file, part, format, observer, {});
    if (!read) return InFile(read.error(), path);
    return observer.Finish();
  }
  // A failure of type inference or of the sink does not belong to the line being read.
  std::optional<Error> elsewhere;
  TypePtr inferred;
  const TimeReader times = LH_TRY(TimeReader::For(file.source));
  Typing typing{.source = &file.source, .times = &times, .known = file.known, .caveats = &observer.caveats()};
  typing.declared = LH_TRY(DeclaredRowType(file.source));
  typing.infer = [&]() -> Result<TypePtr> {
    if (inferred) return inferred;
    Observer unused(file.source, file.path);
    const Part whole{.from_bytes = part.from_bytes, .until_bytes = part.until_bytes};
    auto type =
        InferRowType([&](const RecordSink& all) { return ReadEdited(file, whole, format, unused, all); }, typing);
    if (type) inferred = *type;
    if (!type) elsewhere = InFile(type.error(), path);
    return type;
  };

  Batcher batcher(typing, file.path);
  const auto flush = [&]() -> Status {
    Status passed = sink(LH_TRY(batcher.Take().In(path)));
    if (!passed) elsewhere = passed.error();
    return passed;
  };
  const Status read = ReadEdited(file, part, format, observer, [&](const Record& record) -> Status {
    if (batcher.EndsBefore(record)) LH_TRY(flush());
    return batcher.Add(record);
  });
  if (!read) return elsewhere.value_or(InFile(read.error(), path));
  if (!batcher.empty()) LH_TRY(flush());
  return observer.Finish();
}

}  // namespace lakehand::changes
