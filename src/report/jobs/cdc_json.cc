#include "jobs/cdc/verify_source.h"
#include "jobs/cdc/warnings.h"
#include "report/jobs/cdc.h"
#include "report/tally.h"

namespace lakehand::report {
namespace {

Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json OrNull(const InstantTime& instant) { return OrNull(instant.text()); }
Json OrNull(const std::optional<Time>& time) { return time ? Json(FormatTime(*time)) : Json(); }

template <typename T, typename Describe>
Json ArrayOf(const std::vector<T>& items, Describe describe) {
  Json array = Json::array();
  for (const T& item : items) array.push_back(describe(item));
  return array;
}

Json FileJson(const cdc::LedgerEntry& file) {
  Json json;
  json["path"] = file.path;
  json["status"] = NameOf(file.status);
  json["instant"] = OrNull(file.instant);
  json["bytes"] = file.size_bytes;
  json["changes"] = file.changes;
  json["reason"] = OrNull(file.reason);
  return json;
}

void AddSnapshotId(Json& json, std::optional<std::int64_t> id, cdc::TableFormat format) {
  if (format == cdc::TableFormat::kIceberg) json["snapshot_id"] = id ? Json(std::to_string(*id)) : Json();
}

void Add(Json& json, const cdc::Written& written, cdc::TableFormat format) {
  json["instant"] = OrNull(written.instant);
  AddSnapshotId(json, written.snapshot_id, format);
  json["files_written"] = written.files;
  json["bytes_written"] = written.size_bytes;
}

void Add(Json& json, const cdc::Cleaned& cleaned) {
  json["files_cleaned"] = cleaned.files;
  json["bytes_cleaned"] = cleaned.size_bytes;
  json["instants_archived"] = cleaned.archived_instants;
}

std::int64_t CountOf(const std::vector<cdc::LedgerEntry>& files, cdc::LedgerStatus status) {
  return std::ranges::count(files, status, &cdc::LedgerEntry::status);
}

Json IngestJson(const cdc::IngestResult& ingest, cdc::TableFormat format) {
  Json json;
  json["files_applied"] = CountOf(ingest.files, cdc::LedgerStatus::kApplied);
  json["files_skipped"] = CountOf(ingest.files, cdc::LedgerStatus::kSkipped);
  json["inserted"] = ingest.inserted;
  json["updated"] = ingest.updated;
  json["deleted"] = ingest.deleted;
  json["late"] = ingest.late;
  json["reloaded"] = ingest.reloaded;
  json["truncated"] = ingest.truncated;
  json["added_columns"] = ingest.added_columns;
  json["changed_columns"] = ArrayOf(ingest.changed_columns, [](const cdc::ChangedColumn& column) {
    return Json{{"column", column.name}, {"from", column.from}, {"to", column.to}};
  });
  json["caveats"] = ArrayOf(ingest.caveats, [](const changes::Caveat& caveat) {
    return Json{{"kind", cdc::NameOf(caveat.kind)}, {"column", OrNull(caveat.column)}, {"count", caveat.count}};
  });
  Add(json, ingest.written, format);
  Add(json, ingest.cleaned);
  json["files"] = ArrayOf(ingest.files, FileJson);
  return json;
}

Json DayJson(const cdc::DayResult& day, cdc::TableFormat format) {
  static constexpr std::array kActions{"copied", "rebuilt", "exists", "missed"};
  Json json;
  json["date"] = FormatDate(day.day);
  json["action"] = kActions.at(static_cast<std::size_t>(day.action));
  json["reason"] = OrNull(day.reason);
  json["bronze_instant"] = OrNull(day.bronze_instant);
  json["built_on"] = day.built_on ? Json(FormatDate(*day.built_on)) : Json();
  json["rows"] = day.written.instant.empty() ? Json() : Json(day.written.rows);
  Add(json, day.written, format);
  return json;
}

Json RetainJson(const cdc::RetainResult& retain, cdc::TableFormat format) {
  Json json;
  json["dropped"] = ArrayOf(retain.dropped, FormatDate);
  json["kept"] = ArrayOf(retain.kept, FormatDate);
  json["instant"] = OrNull(retain.instant);
  AddSnapshotId(json, retain.snapshot_id, format);
  Add(json, retain.cleaned);
  return json;
}

void Add(Json& json, const cdc::StatusResult& status, cdc::TableFormat format) {
  json["last_commit"] = OrNull(status.last_commit);
  AddSnapshotId(json, status.snapshot_id, format);
  json["newest_event"] = OrNull(status.newest_event);
  json["lag_seconds"] = status.lag / std::chrono::seconds(1);
  json["newest_day"] = status.days.empty() ? Json() : Json(FormatDate(status.days.back()));
  json["days"] = ArrayOf(status.days, FormatDate);
  json["bronze_files"] = status.files;
  json["bronze_bytes"] = status.size_bytes;
  json["silver_bytes"] = status.silver_bytes;
  json["pending_instants"] = status.pending_instants;
  json["files_waiting"] = status.waiting.size();
  json["files_applied"] = CountOf(status.ledger, cdc::LedgerStatus::kApplied);
  json["files_skipped"] = CountOf(status.ledger, cdc::LedgerStatus::kSkipped);
  json["waiting"] = ArrayOf(status.waiting, [](const cdc::WaitingFile& file) {
    return Json{{"path", file.path}, {"bytes", file.size_bytes}, {"modified", FormatTime(file.modified)}};
  });
  json["blocked"] = Json();
  if (status.blocked) {
    json["blocked"] = {{"path", OrNull(status.blocked_by)},
                       {"reason", status.blocked->message},
                       {"hint", OrNull(status.blocked->hint)}};
  }
  json["files"] = ArrayOf(status.ledger, FileJson);
}

Json CaptureJson(const capture::CaptureResult& captured) {
  const capture::Backlog backlog = captured.backlog.value_or(capture::Backlog());
  Json json;
  json["rows"] = captured.recorded.rows;
  json["files"] = captured.recorded.files;
  json["size_bytes"] = captured.recorded.size_bytes;
  json["loaded"] = captured.loaded;
  json["checkpoint"] = captured.checkpoint;
  json["position"] = OrNull(captured.position);
  json["expired_files"] = captured.expired_files;
  json["slot"] = OrNull(backlog.slot);
  json["slot_active"] = backlog.slot.empty() ? Json() : Json(backlog.is_active);
  json["held_bytes"] = JsonOrNull(backlog.held_bytes);
  json["waiting_messages"] = JsonOrNull(backlog.messages);
  return json;
}

Json DifferingKeyJson(const cdc::DifferingKey& differing) {
  Json json;
  json["key"] = ParseJson(differing.key).value_or(Json(differing.key));
  json["kind"] = cdc::NameOf(differing.kind);
  json["columns"] = differing.columns;
  return json;
}

Json SourceComparisonJson(const cdc::SourceComparison& source) {
  Json json;
  json["position"] = OrNull(source.position);
  json["rows"] = source.rows;
  json["differing"] = source.differing;
  json["unsettled"] = source.unsettled;
  json["columns_left_out"] = source.columns_left_out;
  json["keys"] = ArrayOf(source.keys, DifferingKeyJson);
  return json;
}

Json VerifyJson(const cdc::VerifyResult& verify) {
  Json json;
  json["files"] = verify.files;
  json["rows"] = verify.rows;
  json["findings"] = ArrayOf(verify.findings, [](const cdc::VerifyFinding& finding) {
    return Json{{"table", finding.table}, {"kind", finding.kind}, {"message", finding.message}};
  });
  if (verify.source) json["source"] = SourceComparisonJson(*verify.source);
  return json;
}

Json AdoptJson(const cdc::AdoptResult& adopt, cdc::TableFormat format) {
  Json json;
  json["already_adopted"] = adopt.was_adopted;
  json["files_marked_applied"] = adopt.files_marked;
  json["files_waiting"] = adopt.files_waiting;
  json["key_example"] = OrNull(adopt.key_example);
  json["duplicates"] = adopt.duplicates;
  json["duplicate_keys"] = adopt.duplicate_keys;
  json["duplicates_removed"] = adopt.duplicates_removed;
  json["dropped_indexes"] = adopt.dropped_indexes;
  Add(json, adopt.written, format);
  return json;
}

Json ConvertJson(const cdc::ConvertResult& convert, cdc::TableFormat format) {
  Json json;
  json["already_converted"] = convert.was_converted;
  json["ledger_files"] = convert.ledger_files;
  json["rows"] = convert.written.instant.empty() ? Json() : Json(convert.written.rows);
  json["days"] = ArrayOf(convert.days, FormatDate);
  Add(json, convert.written, format);
  return json;
}

}  // namespace

Json PipelineJson(const cdc::PipelineResult& result) {
  Json json = Json::object();
  if (result.capture) json["capture"] = CaptureJson(*result.capture);
  if (result.released) json["released"] = *result.released;
  if (result.ingest) json["ingest"] = IngestJson(*result.ingest, result.format);
  if (result.days)
    json["snapshots"] = ArrayOf(*result.days, [&](const cdc::DayResult& day) { return DayJson(day, result.format); });
  if (result.retain) json["retain"] = RetainJson(*result.retain, result.format);
  if (result.status) Add(json, *result.status, result.format);
  if (result.verify) json["verify"] = VerifyJson(*result.verify);
  if (result.adopt) json["adopt"] = AdoptJson(*result.adopt, result.format);
  if (result.convert) json["convert"] = ConvertJson(*result.convert, result.format);
  return json;
}

}  // namespace lakehand::report
