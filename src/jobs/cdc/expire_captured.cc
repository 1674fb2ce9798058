#include "jobs/cdc/expire_captured.h"

#include <algorithm>
#include <map>

#include "jobs/cdc/calendar.h"
#include "jobs/cdc/replay.h"
#include "storage/delete_files.h"
#include "storage/path.h"

namespace lakehand::cdc {
namespace {

// Returns, for each entry of the ledger, whether a day that silver is yet to get may need its file.
Result<std::vector<bool>> FilesThatSilverNeeds(const Context& context, const BronzeState& state, const Ledger& ledger) {
  const Pipeline& pipeline = context.pipeline;
  std::vector<bool> needed(ledger.entries().size(), pipeline.silver.has_value());
  if (!pipeline.silver) return needed;
  const auto silver = LH_TRY(OpenForReading(context, Tier::kSilver));
  if (!silver->view().exists) return needed;
  const Days days = LH_TRY(silver->ListDays());
  if (days.empty()) return needed;
  if (pipeline.silver->cut == Cut::kStartOfDay) {
    const SilverState rebuilt = LH_TRY(ReadSilverState(*silver));
    return NeededByLaterDays(ledger, state, rebuilt, days);
  }
  const Calendar calendar = LH_TRY(Calendar::In(pipeline.source.timezone));
  const std::int64_t start_us = calendar.StartOf(days.rbegin()->first).time_since_epoch().count();
  for (std::size_t i = 0; i < needed.size(); ++i) needed[i] = ledger.entries()[i].last_event_us >= start_us;
  return needed;
}

// Returns whether each path of the ledger from `least_path` on may expire. One with several entries goes by the last.
Result<std::map<std::string, bool>> JudgeAppliedFiles(const Context& context, Time applied_by,
                                                      std::string_view least_path) {
  std::map<std::string, bool> may_expire;
  const auto bronze = LH_TRY(OpenForReading(context, Tier::kBronze));
  const TableView view = bronze->view();
  // The ways on from such a fault read the files again.
  if (view.state_fault) return may_expire;
  const BronzeState state = LH_TRY(ReadBronzeState(context.pipeline, *bronze));
  const Ledger ledger = LH_TRY(Ledger::Load(context.store, view.state_folder, state.ledger, least_path));
  const std::vector<bool> needed = LH_TRY(FilesThatSilverNeeds(context, state, ledger));
  for (std::size_t i = 0; i < needed.size(); ++i) {
    const LedgerEntry& entry = ledger.entries()[i];
    may_expire[entry.path] = entry.status != LedgerStatus::kSkipped && !needed[i] &&
                             entry.instant.ToTime().value_or(Time::max()) <= applied_by;
  }
  return may_expire;
}

}  // namespace

Result<ExpiredFiles> ExpireCaptured(const Context& context) {
  const Pipeline& pipeline = context.pipeline;
  const Captured& captured = pipeline.captured.value();
  const capture::Checkpoint& checkpoint = *captured.checkpoint;
  const capture::CapturedTable& table = captured.entry();
  const std::vector<ObjectInfo> listing = LH_TRY(context.store.List(pipeline.source_location, Depth::kChildren));

  const Time applied_by = captured.keep ? context.env().clock.Now() - *captured.keep : Time::min();
  const auto counts = [&](const ObjectInfo& file) { return checkpoint.Counts(table, file.path); };
  const auto is_old = [&](const ObjectInfo& file) { return file.modified <= applied_by && counts(file); };
  std::map<std::string, bool> may_expire;
  if (std::ranges::any_of(listing, is_old))
    may_expire = LH_TRY(JudgeAppliedFiles(context, applied_by, std::ranges::find_if(listing, counts)->path));

  // Going by the writers, and not by the checkpoint's number, leaves an idle pipeline with nothing to commit.
  ExpiredFiles expired;
  for (const capture::CommittedWriter& writer : checkpoint.writers) {
    expired.kept_from = std::max(expired.kept_from, writer.last + 1);
  }
  std::vector<std::string> paths;
  for (const ObjectInfo& file : listing) {
    const std::optional<std::int64_t> number = capture::NumberOfFile(file.path);
    if (!number || file.is_folder) continue;
    if (checkpoint.IsDiscarded(table, file.path) || (is_old(file) && may_expire[file.path])) {
      paths.push_back(JoinPath(pipeline.source_location, file.path));
      ++expired.files;
      expired.size_bytes += file.size_bytes;
    } else {
      expired.kept_from = std::min(expired.kept_from, *number);
    }
  }
  expired.kept_from = context.job.dry_run ? table.kept_from : std::max(expired.kept_from, table.kept_from);
  if (!context.job.dry_run) LH_TRY(DeleteFiles(context.env(), context.store, paths));
  return expired;
}

}  // namespace lakehand::cdc
