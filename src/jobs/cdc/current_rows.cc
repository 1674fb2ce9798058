#include "jobs/cdc/current_rows.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "base/text.h"
#include "jobs/cdc/captured_files.h"
#include "jobs/cdc/day_columns.h"
#include "jobs/cdc/ingest_files.h"
#include "jobs/cdc/retyping.h"
#include "jobs/cdc/rounds/write_task.h"

namespace lakehand::cdc {
namespace {

Status CleanedAsConflict(const Status& status) {
  if (!status.Is(ErrorKind::kNotFound)) return status;
  return status.error().As(ErrorKind::kConflict).WithHint("Another run has cleaned it. Run the command again.");
}

Error LoadNotIngested(const Pipeline& pipeline) {
  return Fail(ErrorKind::kFailed, "the waiting files hold a new full load")
      .WithHint(fmt::format("Once it is whole, run `lakehand cdc ingest {}`, and then verify again.",
                            ShellWord(pipeline.name)));
}

// Returns the truncates below `until` that an ingest of `files` would apply, oldest first.
Result<std::vector<changes::LogPoint>> WaitingTruncates(const Context& context, jobs::WorkerPool& workers,
                                                        const Rules& rules, const BronzeState& state,
                                                        IngestFiles& files) {
  const changes::Source& source = rules.source;
  if (source.format == changes::Format::kPlain) return std::vector<changes::LogPoint>();
  const std::vector<InputSummary> summaries = LH_TRY(FindEvents(context.env(), workers, rules, files.Inputs()));
  changes::Observations seen = files.NotePositions(summaries);
  std::erase_if(seen.truncates, [&](const changes::LogPoint& truncate) {
    return !source.until.empty() && truncate.position >= source.until;
  });
  const std::vector<LedgerEntry*> arriving = files.ToRead();
  Restart restart = LH_TRY(PlanRestart({context.pipeline, state, files.applied(), arriving, seen}));
  if (restart.load || restart.waits) return LoadNotIngested(context.pipeline);
  return std::move(restart.truncates);
}

}  // namespace

Result<std::unique_ptr<CurrentRows>> CurrentRows::Open(const Context& context) {
  auto rows = std::make_unique<CurrentRows>(context);
  rows->bronze_ = LH_TRY(OpenForReading(context, Tier::kBronze));
  TargetTable& bronze = *rows->bronze_;
  // A role that may only read goes without a pin, and may then lose a file to the cleaner.
  if (const Status pinned = bronze.view().exists ? bronze.Pin() : Status(); !pinned)
    context.env().events.Trace(pinned.error().message);
  const TableView view = bronze.view();
  if (view.state_fault) return *view.state_fault;
  rows->state_ = LH_TRY(ReadBronzeState(context.pipeline, bronze));
  rows->ledger_ = LH_TRY(Ledger::Load(context.store, view.state_folder, rows->state_.ledger));
  MergeBase& base = rows->base_;
  base.stored = LH_TRY(bronze.ListFiles(std::nullopt));
  base.schema = LH_TRY(bronze.ReadSchema());
  if (view.has_day_columns) base.schema = WithoutDayColumns(base.schema);
  base.state_folder = view.state_folder;
  base.deletes = rows->state_.deletes;
  base.forget_deletes_before_ms = ForgetDeletesBeforeMs(context);
  return rows;
}

Status CurrentRows::MergeWaiting(std::shared_ptr<const capture::Checkpoint> checkpoint, const std::string& until) {
  Pipeline pipeline = context_.pipeline;
  if (pipeline.captured) {
    LH_TRY(FindRunningTable(pipeline, *checkpoint));
    pipeline.captured->checkpoint = std::move(checkpoint);
    if (LH_TRY(StartFromNewLoad(pipeline, bronze_->view(), IngestOptions(), state_))) {
      ledger_ = Ledger();
      base_ = MergeBase();
    }
  }
  // A captured change never has a lower position than a remembered delete, whose file a later commit may clean.
  if (!until.empty() && pipeline.source.order_by.front() == changes::kSourcePosition) base_.deletes.clear();
  LH_TRY(CheckHashing(pipeline, state_, base_.schema));
  LH_TRY(CleanedAsConflict(MergeFiles({context_.job, context_.store, pipeline}, until)));
  if (!base_.stored.files.empty())
    open_file_ = LH_TRY(MakeFileOpener(context_.env(), context_.store, base_.stored.reading));
  return {};
}

Status CurrentRows::MergeFiles(const Context& context, const std::string& until) {
  const PendingFiles pending = LH_TRY(FindPendingFiles(context, ledger_, state_));
  if (pending.reload) return LoadNotIngested(context.pipeline);
  if (context.pipeline.captured)
    LH_TRY(CheckNoCapturedFileIsLost(context, bronze_->view(), IngestOptions(), pending, ledger_, state_));
  LH_TRY(StartWorkers(pending.waiting));
  rules_ = RulesOf(context.pipeline, state_, ledger_, base_.schema);
  rules_.source.until = until;
  rules_.source.since.places.clear();
  merged_.schema = base_.schema;
  if (pending.waiting.empty()) return {};

  IngestFiles files(context, pending, state_, ledger_);
  LH_TRY(files.TakeWaiting({}));
  const std::vector<changes::LogPoint> truncates = LH_TRY(WaitingTruncates(context, *workers_, rules_, state_, files));
  if (!truncates.empty()) {
    rules_.source.since = truncates.back();
    files.ReadAgain(truncates.back());
    base_ = MergeBase{.schema = base_.schema};
  }
  const ReadPlan plan{.rules = rules_,
                      .format = bronze_->row_format(),
                      .skip_bad_files = context.pipeline.skip_bad_files,
                      .keeps_defaults = bronze_->view().keeps_defaults};
  merged_ = LH_TRY(MergeRetyping(context, *workers_, plan, files.Inputs(), base_));
  return {};
}

// Other machines would need a staging folder in the table.
Status CurrentRows::StartWorkers(const std::vector<ObjectInfo>& waiting) {
  std::int64_t size_bytes = base_.stored.size_bytes();
  for (const ObjectInfo& file : waiting) size_bytes += file.size_bytes;
  LH_TRY(context_.MakeRoomFor(size_bytes));
  workers_ = LH_TRY(jobs::ThreadExecutor().StartWorkers(context_.env(), {context_.store, context_.store}));
  return {};
}

std::vector<diff::Part> CurrentRows::Parts(const SchemaPtr& wanted) const {
  std::vector<diff::Part> parts;
  for (std::size_t index = 0; index < base_.stored.files.size(); ++index) {
    parts.emplace_back().read = [this, index, wanted](const BatchSink& sink) {
      return CleanedAsConflict(ReadStored(index, wanted, sink));
    };
  }
  for (const auto& partition : merged_.new_rows) {
    parts.emplace_back().read = [this, rows = &partition.second, wanted](const BatchSink& sink) {
      return ReadNew(*rows, wanted, sink);
    };
  }
  return parts;
}

Status CurrentRows::ReadStored(std::size_t index, const SchemaPtr& wanted, const BatchSink& sink) const {
  StoredFile file = base_.stored.files[index].file;
  if (const auto lists = merged_.dropped.find(index); lists != merged_.dropped.end()) file.dropped = lists->second;
  const std::vector<std::uint32_t> dropped = LH_TRY(ReadDroppedRows(workers_->scratch(), file));
  const auto pass_live_rows = [&](const StoredBatch& batch) -> Status {
    std::vector<std::uint32_t> gone(batch.deleted.begin(), batch.deleted.end());
    for (const std::uint32_t row : RowsWithin(dropped, batch.first_row, batch.rows->num_rows()))
      gone.push_back(row - batch.first_row);
    std::ranges::sort(gone);
    return sink(LH_TRY(DropRows(batch.rows, gone, 0)));
  };
  const auto reader = LH_TRY(open_file_(file));
  for (int row_group = 0; row_group < std::ssize(reader->row_groups()); ++row_group)
    LH_TRY(reader->Scan(row_group, wanted, pass_live_rows));
  return {};
}

Status CurrentRows::ReadNew(const NewRows& rows, const SchemaPtr& wanted, const BatchSink& sink) const {
  const WriteTask task{.slices = rows.slices, .superseded = rows.superseded};
  return ForEachNewSlice(workers_->scratch(), task,
                         [&](const merge::RowSlice& /*slice*/, const BatchPtr& batch) -> Status {
                           return sink(LH_TRY(Conform(batch, wanted)));
                         });
}

Result<const capture::CapturedTable*> FindRunningTable(const Pipeline& pipeline,
                                                       const capture::Checkpoint& checkpoint) {
  const capture::CapturedTable* table = checkpoint.Find(pipeline.captured->table);
  if (table == nullptr) return Fail(ErrorKind::kNotFound, "it is no longer captured");
  if (!table->stop.message.empty()) return table->stop.ToError();
  return table;
}

}  // namespace lakehand::cdc
