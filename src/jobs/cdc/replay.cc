#include "jobs/cdc/replay.h"

#include "base/text.h"
#include "jobs/cdc/ledger_files.h"
#include "jobs/cdc/pending_files.h"
#include "storage/path.h"

namespace lakehand::cdc {
namespace {

struct Start {
  const RebuiltDay* day = nullptr;  // The day is null if the replay starts from an empty table.
  std::optional<Date> date;
};

// Returns the latest day before the cut that is still exactly as we rebuilt it.
Start FindEarlierDay(const SilverState& silver, const Days& days, std::int64_t cut_us, const BronzeState& bronze) {
  const std::int64_t truncated_us = bronze.truncates.empty() ? kEarliestUs : bronze.truncates.back().time_us;
  Start start;
  for (const auto& [date, stored] : days) {
    const auto record = silver.rebuilt.find(FormatDate(date));
    if (record == silver.rebuilt.end()) continue;
    const RebuiltDay& day = record->second;
    if (day.cut_us < cut_us && day.cut_us > truncated_us && day.reload_instant == bronze.last_reload() &&
        stored.instant == day.instant) {
      start = {&day, date};
    }
  }
  return start;
}

bool ContributesRows(const LedgerEntry& entry, const BronzeState& bronze) {
  const bool is_truncated = !bronze.truncates.empty() && EndsBefore(entry, bronze.truncates.back());
  return entry.status == LedgerStatus::kApplied && bronze.Holds(entry) && entry.changes > 0 && !is_truncated;
}

// Returns the first entry whose file is read whole on top of `day`, or null. Of the files before it, only the changes
// since the day's cut are read.
//
// Source order decides a delete that has no order, and the day may hold a change that follows such a delete after its
// cut. So if there is one, all that follows the first change after the cut is played again, which harms no row that the
// day holds.
const LedgerEntry* FirstReadWhole(const Ledger& ledger, const BronzeState& bronze, const RebuiltDay& day) {
  const LedgerEntry* first_after_cut = nullptr;
  for (const LedgerEntry& entry : ledger.entries()) {
    if (entry.instant > day.ledger_end) return &entry;
    if (!ContributesRows(entry, bronze)) continue;
    if (first_after_cut == nullptr && entry.last_event_us >= day.cut_us) first_after_cut = &entry;
    if (first_after_cut != nullptr && entry.unordered_deletes > 0) return first_after_cut;
  }
  return nullptr;
}

std::int64_t FirstEventUs(const Ledger& ledger, const BronzeState& bronze) {
  std::int64_t first_us = kLatestUs;
  for (const LedgerEntry& entry : ledger.entries()) {
    if (bronze.Holds(entry) && entry.changes > 0) first_us = std::min(first_us, entry.first_event_us);
  }
  return first_us;
}

Error Gone(const Pipeline& pipeline, const std::string& path) {
  Error gone = Fail(ErrorKind::kUnsupported, "it needs the change file {}, which is gone or has other content", path);
  if (!pipeline.captured) return gone;
  return gone.WithHint(fmt::format(
      "Captured files expire by source.keep. With `cut: run-time`, today needs none. Otherwise days can be rebuilt "
      "from the next full load on: run `lakehand cdc reload {}`, for a topic after a new snapshot.",
      ShellWord(pipeline.name)));
}

struct Inputs {
  std::vector<MergeInput> files;
  std::vector<const LedgerEntry*> entries;
};

Result<Inputs> ChooseInputs(const Context& context, const Ledger& ledger, const BronzeState& bronze,
                            const std::vector<ObjectInfo>& listing, const RebuiltDay* earlier, std::int64_t cut_us) {
  const std::vector<const ObjectInfo*> listed = FindListed(ledger.entries(), listing);
  Inputs inputs;
  std::uint32_t run = 0;
  const LedgerEntry* first_whole = earlier == nullptr ? nullptr : FirstReadWhole(ledger, bronze, *earlier);
  std::int64_t from_us = earlier == nullptr ? kEarliestUs : earlier->cut_us;
  for (const LedgerEntry& entry : ledger.entries()) {
    if (&entry == first_whole) from_us = kEarliestUs;
    if (!ContributesRows(entry, bronze) || entry.first_event_us >= cut_us || entry.last_event_us < from_us) continue;
    const ObjectInfo* file = listed[&entry - ledger.entries().data()];
    if (file == nullptr) return Gone(context.pipeline, JoinPath(context.pipeline.source_location, entry.path));
    // A reload has read the files before it as one run.
    if (!inputs.entries.empty() && inputs.entries.back()->instant != entry.instant &&
        entry.instant > bronze.refill_instant)
      ++run;
    inputs.files.push_back(InputOf(context.pipeline, entry, *file, run));
    inputs.files.back().from_us = from_us;
    inputs.entries.push_back(&entry);
  }
  return inputs;
}

}  // namespace

Result<Replay> ReplayUntil(const Context& context, jobs::WorkerPool& workers, const ReplayRequest& request) {
  const Pipeline& pipeline = context.pipeline;
  BronzeState bronze = LH_TRY(ReadBronzeState(pipeline, request.bronze));
  const std::int64_t cut_us = request.cut.time_since_epoch().count();
  if (bronze.last_reload().empty() && (bronze.adopted || NeedsAdopting(request.bronze))) {
    return Fail(ErrorKind::kUnsupported,
                "bronze was begun by another engine, so its change files are not known to be complete");
  }
  if (bronze.reloaded_at_us != 0 && cut_us <= bronze.reloaded_at_us) {
    return Replay{.impossible_reason = fmt::format("the reload of {} has replaced the load files that it needs",
                                                   FormatTime(Time(Duration(bronze.reloaded_at_us))))};
  }
  LH_TRY(CheckHashing(pipeline, bronze, request.schema));
  const Ledger ledger = LH_TRY(Ledger::Load(context.store, request.bronze.view().state_folder, bronze.ledger));
  if (const std::int64_t first_us = FirstEventUs(ledger, bronze); cut_us <= first_us && first_us != kLatestUs) {
    return Replay{.impossible_reason =
                      fmt::format("it begins before the feed's first change, of {}, and would be empty",
                                  FormatTime(Time(Duration(first_us))))};
  }
  std::erase_if(bronze.truncates, [&](const changes::LogPoint& truncate) { return truncate.time_us >= cut_us; });
  // The ledger says which captured files bronze holds, even where the run's checkpoint is older or newer than that.
  const std::vector<ObjectInfo> listing = LH_TRY(
      pipeline.captured ? context.store.List(pipeline.source_location, Depth::kAllFiles) : ListChangeFiles(context));
  Start start = FindEarlierDay(request.silver, request.days, cut_us, bronze);
  if (request.from_scratch && ChooseInputs(context, ledger, bronze, listing, nullptr, cut_us)) start = {};
  const Inputs inputs = LH_TRY(ChooseInputs(context, ledger, bronze, listing, start.day, cut_us));

  Replay replay{.built_on = start.date};
  replay.base = {.schema = request.schema, .state_folder = request.silver_table.view().state_folder};
  replay.base.forget_deletes_before_ms = ForgetDeletesBeforeMs(context);
  if (start.day != nullptr) {
    replay.base.stored = LH_TRY(request.silver_table.ListFiles(start.date));
    replay.base.deletes = start.day->deletes;
  }
  replay.record = {.ledger_end = ledger.entries().empty() ? InstantTime() : ledger.entries().back().instant,
                   .reload_instant = bronze.last_reload(),
                   .cut_us = cut_us};
  const ReadPlan plan{.rules = RulesOf(pipeline, bronze, ledger, request.schema),
                      .format = request.silver_table.row_format(),
                      .skip_bad_files = true,
                      .until_us = cut_us};
  replay.merged = LH_TRY(MergeChanges(context.env(), workers, plan, inputs.files, replay.base));
  for (std::size_t i = 0; i < inputs.files.size(); ++i) {
    const InputSummary& read = replay.merged.inputs[i];
    if (read.content_hash != inputs.entries[i]->content_hash) return Gone(pipeline, inputs.files[i].file.path);
    if (!read.problem.empty()) return Fail(ErrorKind::kUnsupported, "{}", read.problem);
  }
  return replay;
}

std::vector<bool> NeededByLaterDays(const Ledger& ledger, BronzeState bronze, const SilverState& silver,
                                    const Days& days) {
  std::vector<bool> needed(ledger.entries().size());
  // A later day may begin before or after each of the truncates since the last one that was rebuilt.
  for (;; bronze.truncates.pop_back()) {
    const RebuiltDay* earlier = FindEarlierDay(silver, days, kLatestUs, bronze).day;
    const LedgerEntry* first_whole = earlier == nullptr ? nullptr : FirstReadWhole(ledger, bronze, *earlier);
    std::int64_t from_us = earlier == nullptr ? kEarliestUs : earlier->cut_us;
    for (std::size_t i = 0; i < needed.size(); ++i) {
      const LedgerEntry& entry = ledger.entries()[i];
      if (&entry == first_whole) from_us = kEarliestUs;
      if (ContributesRows(entry, bronze) && entry.last_event_us >= from_us) needed[i] = true;
    }
    if (earlier != nullptr || bronze.truncates.empty()) return needed;
  }
}

}  // namespace lakehand::cdc
