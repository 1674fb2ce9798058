#include "jobs/cdc/adopt.h"

#include <algorithm>

#include "jobs/cdc/captured_files.h"
#include "jobs/cdc/pending_files.h"
#include "jobs/cdc/short_ledger.h"
#include "jobs/cdc/target/target.h"
#include "storage/path.h"

namespace lakehand::cdc {
namespace {

constexpr Duration kLongestUpload = std::chrono::hours(1);

// S3 dates a file that was uploaded in parts by the upload's start, so it may have appeared later than its time says.
void WarnOfLateUploads(const Context& context, const std::vector<ObjectInfo>& files, Time applied_before) {
  if (SchemeOf(context.pipeline.source_location) != "s3") return;
  const Time earliest = std::max(applied_before, Time::min() + kLongestUpload) - kLongestUpload;
  std::vector<const ObjectInfo*> late;
  for (const ObjectInfo& file : files) {
    const bool has_parts = file.etag.contains('-');
    if (has_parts && file.modified >= earliest && file.modified < applied_before) late.push_back(&file);
  }
  if (late.empty()) return;
  const ObjectInfo& first = **std::ranges::min_element(late, {}, &ObjectInfo::modified);
  context.env().events.Warn(fmt::format(
      "{} {} uploaded in parts shortly before --applied-before, and may have appeared only after it. The first is {}, "
      "begun at {}. {}",
      late.size(), late.size() == 1 ? "change file was" : "change files were", first.path, FormatTime(first.modified),
      context.job.dry_run ? "Give that time, unless you know that the earlier job applied them"
                          : "If the earlier job did not apply one, copy it to another name in the source"));
}

Result<Ledger> SeedLedger(const Context& context, Time applied_before, const InstantTime& last_commit,
                          AdoptResult& result) {
  const std::vector<ObjectInfo> files = LH_TRY(ListChangeFiles(context));
  std::vector<LedgerEntry> entries;
  for (const ObjectInfo& file : files) {
    if (file.modified < applied_before) entries.push_back(EntryFor(file, LedgerStatus::kAdopted));
  }
  WarnOfLateUploads(context, files, applied_before);
  result.files_marked = std::ssize(entries);
  result.files_waiting = std::ssize(files) - result.files_marked;
  if (!context.job.dry_run) LH_TRY(HashEntries(context, entries));
  Ledger ledger;
  for (LedgerEntry& entry : entries) {
    entry.instant = last_commit;
    ledger.Add(std::move(entry));
  }
  return ledger;
}

// The rows of a table whose state is at fault are still those that the pipeline stored, with its spellings and hashes.
// Where the state is lost, the pipeline's settings are taken to be the same as then.
Status KeepWayOfStoring(const Pipeline& pipeline, const TargetTable& bronze, BronzeState& state) {
  BronzeState earlier = LH_TRY(ReadBronzeState(pipeline, bronze));
  if (bronze.state().is_null()) RecordHashing(pipeline, earlier);
  state.has_common_spellings = earlier.has_common_spellings;
  state.hashed = std::move(earlier.hashed);
  state.hash_check = std::move(earlier.hash_check);
  return {};
}

}  // namespace

Result<AdoptResult> Adopt(const Context& context, const AdoptOptions& options) {
  const Pipeline& pipeline = context.pipeline;
  const OpenOptions open{.adopts = true, .allow_indexes = options.drop_metadata_table};
  const auto bronze = LH_TRY(OpenForWriting(context, Tier::kBronze, open));
  std::unique_ptr<TargetTable> silver;
  if (pipeline.silver) silver = LH_TRY(OpenForWriting(context, Tier::kSilver, open));
  const TableView view = bronze->view();
  MergeBase base;
  base.schema = LH_TRY(bronze->ReadSchema());
  if (!base.schema) {
    return Fail(ErrorKind::kNotFound, "there is no {} table with data at {}", view.format, view.name)
        .WithHint("`cdc ingest` makes a new table; only one that another engine wrote needs adopting.");
  }
  if (silver) LH_TRY(silver->ReadSchema());
  base.stored = LH_TRY(bronze->ListFiles(std::nullopt));

  AdoptResult result{.was_adopted = !bronze->state().is_null() && !view.state_fault};
  BronzeState state{.order_by = pipeline.source.order_by, .adopted = true};
  std::optional<Ledger> seeded;
  const KeyFormat configured{.fields = pipeline.source.key};
  const KeyFormat key = LH_TRY(bronze->LearnKeyFormat(base, configured, result.key_example).In(view.name));
  if (result.was_adopted) {
    state = LH_TRY(ReadBronzeState(pipeline, *bronze));
  } else {
    state.key = key;
    if (view.state_fault && pipeline.format == TableFormat::kIceberg)
      LH_TRY(KeepWayOfStoring(pipeline, *bronze, state));
    seeded = LH_TRY(SeedLedger(context, options.applied_before, view.last_commit, result));
    // A captured table whose state was at fault goes on. The files that have expired are in no ledger.
    const std::int64_t files = pipeline.captured && view.state_fault ? pipeline.captured->entry().files : 0;
    if (result.files_waiting < files)
      FollowCapture(*pipeline.captured, files - result.files_marked - result.files_waiting, state);
  }
  auto workers = LH_TRY(bronze->StartWorkers());
  Merged merged;
  const auto find_duplicates = [&]() -> Status {
    merged = LH_TRY(MergeDuplicates(context.env(), *workers, RulesOf(pipeline, state), base));
    result.duplicates = merged.counts.duplicates;
    result.duplicate_keys = merged.duplicate_keys;
    result.duplicates_removed = options.remove_duplicates && result.duplicates > 0;
    return {};
  };
  LH_TRY(find_duplicates());

  for (TargetTable* table : {bronze.get(), silver.get()}) {
    if (!options.drop_metadata_table || table == nullptr || !table->view().exists) continue;
    for (std::string& index : LH_TRY(table->DropIndexes())) {
      if (!std::ranges::contains(result.dropped_indexes, index)) result.dropped_indexes.push_back(std::move(index));
    }
  }
  if (context.job.dry_run) return result;
  if (bronze->view().last_commit != view.last_commit) {
    return Fail(ErrorKind::kConflict, "another writer changed {} during this run", view.name);
  }
  const auto build_state = [&](const StateWriter& to) -> Result<NextState> {
    if (seeded) LH_TRY(SaveLedger(to, *seeded, state));
    return NextStateOf(state);
  };
  const auto commit = [&]() -> Status {
    if (result.duplicates_removed) {
      const TableWrite write{.operation = Operation::kUpsert,
                             .schema = base.schema,
                             .workers = workers.get(),
                             .base = &base,
                             .merged = &merged};
      result.written = LH_TRY(bronze->Commit(write, build_state));
    } else if (seeded) {
      result.written = LH_TRY(bronze->Commit({.operation = Operation::kStateOnly}, build_state));
    }
    return {};
  };
  Status committed = commit();
  while (committed.Is(ErrorKind::kConflict) && LH_TRY(bronze->CatchUp())) {
    base.stored = LH_TRY(bronze->ListFiles(std::nullopt));
    committed = find_duplicates();
    if (committed) committed = commit();
  }
  LH_TRY(committed);
  workers.reset();
  LH_TRY(bronze->FollowUp(/*must_clean=*/false));
  return result;
}

}  // namespace lakehand::cdc
