#include "changes/source.h"

#include <algorithm>
#include <array>

#include <arrow/api.h>

#include "base/numbers.h"
#include "base/text.h"
#include "base/written_time.h"
#include "changes/binary/avro_records.h"
#include "changes/binary/orc_records.h"
#include "changes/binary/parquet_changes.h"
#include "changes/captured/file.h"
#include "changes/envelope/markers.h"
#include "changes/folder_columns.h"
#include "changes/hashing.h"
#include "changes/json/objects.h"
#include "changes/names.h"
#include "changes/record_changes.h"
#include "changes/stream_records.h"
#include "changes/text_stream.h"
#include "storage/path.h"

namespace lakehand::changes {
namespace {

constexpr std::int64_t kMagicBytes = 4;

// These endings belong to folder markers, checksums, editors' backups, and files that an uploader has yet to finish.
constexpr std::array<std::string_view, 6> kIgnoredEndings{"_$folder$", ".crc", ".tmp", "._COPYING_", ".bak", "~"};

bool IsHidden(std::string_view level) {
  const bool is_partition = level.contains('=');
  return level.starts_with('.') || (level.starts_with('_') && !is_partition);
}

Result<std::string> BytesAt(ObjectStore& store, const ObjectInfo& file, std::int64_t offset, std::int64_t count) {
  std::string bytes(std::min(count, file.size_bytes - offset), '\0');
  LH_TRY(store.GetRange(file.path, offset, bytes));
  return bytes;
}

// Picks the reader by the file's magic bytes. A CSV header such as PARENT_ID or ORCID starts like Parquet or ORC, so
// the end of the file is checked too.
Result<Observations> ReadByFileFormat(const ChangeFile& file, Part part, const ChangeSink& sink) {
  const ObjectInfo& info = file.info;
  const std::string head = LH_TRY(BytesAt(file.store, info, 0, kMagicBytes));
  std::string tail;
  if (head == "PARE" || head.starts_with("ORC")) {
    tail = LH_TRY(BytesAt(file.store, info, std::max<std::int64_t>(info.size_bytes - kMagicBytes, 0), kMagicBytes));
  }
  if (head == "PAR1" || tail == "PARE") return ReadParquetChanges(file, part, sink);
  if (head.starts_with("ORC") && (tail.starts_with("ORC") || info.path.ends_with(".orc"))) {
    return ReadRecordChanges(file, part, ReadOrcRecords, sink);
  }
  if (info.path.ends_with(".parquet")) {
    return Fail(ErrorKind::kCorrupt, "{}: not a Parquet file, whatever its name says", info.path);
  }
  // For a new table, each part would read the whole file to infer its types, so the file is not split.
  if (!file.known) {
    if (part.index > 0) return Observations();
    part.count = 1;
  }
  return ReadRecordChanges(file, part, ReadStreamRecords, sink);
}

}  // namespace

bool IsChangeFile(std::string_view relative_path) {
  return !relative_path.empty() && !relative_path.ends_with('/') &&
         std::ranges::none_of(Split(relative_path, '/'), IsHidden) &&
         std::ranges::none_of(kIgnoredEndings, [&](auto ending) { return relative_path.ends_with(ending); });
}

bool HasUnfinishedName(std::string_view relative_path) {
  constexpr auto kEndings =
      std::to_array<std::string_view>({"part", "partial", "filepart", "crdownload", "download", "inprogress"});
  const auto parts = Split(BaseName(relative_path), '.');
  if (parts.size() < 2) return false;
  const std::string_view ending = parts.back();
  // The AWS CLI adds eight random hexadecimal digits to the whole name. Digits alone are more likely a date.
  const bool is_random = parts.size() > 2 && ending.size() == 8 && IsHexadecimal(ending) && !IsPlainInteger(ending) &&
                         !std::ranges::any_of(parts[parts.size() - 2], [](char c) { return c >= '0' && c <= '9'; });
  return is_random || std::ranges::contains(kEndings, Lower(ending));
}

bool IsLoadFile(const Source& source, std::string_view relative_path) {
  return source.format == Format::kDms && HasLoadName(relative_path);
}

std::optional<Time> TimeInName(const Source& source, std::string_view relative_path) {
  constexpr std::string_view kMixed = "CDC_TXN-";
  constexpr std::size_t kDateDigits = 8;
  constexpr std::size_t kTimeDigits = 6;
  std::string_view name = BaseName(relative_path);
  std::string digits(name.substr(0, name.find('.')).substr(name.starts_with(kMixed) ? kMixed.size() : 0));
  const bool has_dash = digits.size() > kDateDigits && digits[kDateDigits] == '-';
  if (has_dash) digits.erase(kDateDigits, 1);
  if (source.format != Format::kDms || !IsPlainInteger(digits) || digits.size() < kDateDigits + kTimeDigits ||
      (!has_dash && !name.starts_with(kMixed))) {
    return std::nullopt;
  }
  const auto time = ParseWrittenTime(digits.insert(kDateDigits + kTimeDigits, ".").insert(kDateDigits, "T"), "");
  return time ? std::optional(Time(Duration(time->local_us))) : std::nullopt;
}

Result<Observations> ReadChanges(ObjectStore& store, const ObjectInfo& file, Part part, const Source& source,
                                 const SchemaPtr& known, const ChangeSink& sink) {
  LH_CHECK(part.index >= 0 && part.index < part.count);
  if (file.size_bytes == 0) return Observations();
  ChangeFile input{store, file, file.path, source};
  if (!source.location.empty()) input.path = RelativeTo(source.location, file.path).value_or(file.path);
  if (known && known->num_fields() > 0) input.known = arrow::struct_(known->fields());
  if (source.is_captured) return ReadCapturedChanges(input, part, sink);
  if (!sink) return ReadByFileFormat(input, part, sink);

  const std::vector<FolderValue> folders = FolderValuesOf(input.path, source);
  Caveats caveats;
  const auto finish = [&](Changes changes) -> Status {
    NoteUnreadDeletes(*changes.rows, source, caveats);
    changes.rows = LH_TRY(WithFolderColumns(changes.rows, folders, input, caveats).In(file.path));
    changes.rows = LH_TRY(WithHashedColumns(changes.rows, source).In(file.path));
    return sink(changes);
  };
  Observations seen = LH_TRY(ReadByFileFormat(input, part, finish));
  seen.caveats.Add(caveats);
  for (ColumnList& columns : seen.column_lists) {
    for (const FolderValue& folder : folders) {
      const std::string name = ColumnName(folder.name, input.known, source);
      if (!HasName(columns.names, name, source)) columns.names.push_back(name);
    }
  }
  return seen;
}

Result<bool> EndedWithinRow(ObjectStore& store, const ObjectInfo& file, std::int64_t size_bytes) {
  if (size_bytes == 0 || size_bytes >= file.size_bytes) return false;
  if (LH_TRY(BytesAt(store, file, size_bytes - 1, 2)).find_first_of("\r\n") != std::string::npos) return false;
  const TextStream stream = LH_TRY(TextStream::Open(store, file));
  return !stream.is_compressed() && !IsAvro(stream.text()) && !LooksLikeJson(stream.text());
}

}  // namespace lakehand::changes
