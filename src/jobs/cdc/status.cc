#include "jobs/cdc/status.h"

#include "base/text.h"
#include "jobs/cdc/ingest.h"
#include "jobs/cdc/pending_files.h"
#include "jobs/cdc/target/target.h"
#include "storage/path.h"

namespace lakehand::cdc {
namespace {

Status AddBronze(TargetTable& bronze, StatusResult& status) {
  const TableView view = bronze.view();
  status.last_commit = view.last_commit;
  status.last_commit_at = status.last_commit.ToTime();
  status.snapshot_id = view.snapshot_id;
  status.pending_instants = view.pending;
  const LiveFiles stored = LH_TRY(bronze.ListFiles(std::nullopt));
  status.files = std::ssize(stored.files);
  status.size_bytes = stored.size_bytes();
  return {};
}

Status AddSilver(const Context& context, StatusResult& status) {
  const SilverSurvey silver = LH_TRY(SurveySilver(context));
  status.pending_instants.insert(status.pending_instants.end(), silver.pending.begin(), silver.pending.end());
  for (const auto& [date, day] : silver.days) {
    status.days.push_back(date);
    status.silver_bytes += day.size_bytes;
  }
  return {};
}

// A failed ingest leaves no trace, so the files are read to see whether one is bad.
Status AddBlocker(const Context& context, StatusResult& status) {
  Status checked = CheckWaitingFiles(context);
  if (checked.Is(ErrorKind::kInterrupted)) return checked;
  // A conflict passes by itself.
  if (checked || checked.Is(ErrorKind::kConflict)) return {};
  status.blocked = checked.error();
  std::string& message = status.blocked->message;
  for (WaitingFile& file : status.waiting) {
    const std::string path = JoinPath(context.pipeline.source_location, file.path);
    if (!message.starts_with(path + ":") && !message.starts_with(path + " ")) continue;
    status.blocked_by = file.path;
    message = Trim(message.substr(path.size() + 1));
    file.reason = message;
    break;
  }
  return {};
}

}  // namespace

Result<StatusResult> ReadStatus(const Context& context) {
  const Pipeline& pipeline = context.pipeline;
  const auto bronze = LH_TRY(OpenForReading(context, Tier::kBronze));
  const BronzeState state = LH_TRY(ReadBronzeState(pipeline, *bronze));
  const Ledger ledger = LH_TRY(Ledger::Load(context.store, bronze->view().state_folder, state.ledger));
  const PendingFiles pending = LH_TRY(FindPendingFiles(context, ledger, state));

  StatusResult status{.ledger = ledger.entries()};
  for (const ObjectInfo& file : pending.waiting) status.waiting.push_back({file.path, file.size_bytes, file.modified});
  const bool shows_fault = pipeline.format == TableFormat::kIceberg && bronze->view().state_fault.has_value();
  if (shows_fault || pipeline.captured || !status.waiting.empty()) LH_TRY(AddBlocker(context, status));
  for (const ObjectInfo& file : pending.unfinished) {
    status.waiting.push_back({file.path, file.size_bytes, file.modified, std::string(WhyUnfinished(file))});
  }
  for (const WaitingFile& file : status.waiting)
    status.lag = std::max(status.lag, context.env().clock.Now() - file.modified);
  for (const LedgerEntry& entry : status.ledger) {
    if (entry.changes > 0)
      status.newest_event = std::max(status.newest_event, std::optional(Time(Duration(entry.last_event_us))));
  }
  LH_TRY(AddBronze(*bronze, status));
  if (pipeline.silver) LH_TRY(AddSilver(context, status));
  return status;
}

}  // namespace lakehand::cdc
