#include "jobs/cdc/captured_files.h"

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "storage/path.h"

namespace lakehand::cdc {
namespace {

Error CheckpointIsOvertaken() {
  return Fail(ErrorKind::kConflict, "another process has gone beyond the checkpoint that this run has read")
      .WithHint(
          "Run the command again. If an old checkpoint was put back, give the pipeline an empty source.location, and "
          "run `lakehand cdc reload`.");
}

// The table's name is part of it, since the settings may give a table the target that another has had.
std::string CaptureIdOf(const Captured& captured) {
  return fmt::format("{}/{}", captured.checkpoint->id, captured.table);
}

std::string CountOfCapturedFiles(std::int64_t count) {
  return fmt::format("{} captured {}", count, count == 1 ? "file" : "files");
}

Error CapturedFilesAreLost(const Pipeline& pipeline, std::int64_t count) {
  const std::string name = ShellWord(pipeline.name);
  const std::string way_on =
      pipeline.source.format == changes::Format::kPostgres
          ? fmt::format("run `lakehand cdc reload {}`, which loads the table from the database again", name)
          : fmt::format(
                "go on without the changes with `lakehand cdc ingest {} --skip-gap`, and then have the "
                "producer send a new snapshot",
                name);
  return Fail(ErrorKind::kUnsupported, "{} under {} went missing before being applied", CountOfCapturedFiles(count),
              pipeline.source_location)
      .WithHint(fmt::format(
          "Nothing was changed. Put back what is missing, or {}. Let no lifecycle rule delete files there: source.keep "
          "does that once they are applied.",
          way_on));
}

}  // namespace

Result<bool> HasNewLoad(const Pipeline& pipeline, const BronzeState& state) {
  if (!pipeline.captured) return false;
  const capture::CapturedTable& table = pipeline.captured->entry();
  const bool is_same_capture = state.capture_id == CaptureIdOf(*pipeline.captured);
  if (is_same_capture && state.capture_since > table.since) return CheckpointIsOvertaken();
  return table.files > 0 && (!is_same_capture || state.capture_since < table.since);
}

void FollowCapture(const Captured& captured, std::int64_t missing_files, BronzeState& state) {
  state.capture_id = CaptureIdOf(captured);
  state.capture_since = captured.entry().since;
  state.capture_missing = missing_files;
}

Result<bool> StartFromNewLoad(const Pipeline& pipeline, const TableView& bronze, const IngestOptions& options,
                              BronzeState& state) {
  const Captured& captured = *pipeline.captured;
  const capture::CapturedTable& table = captured.entry();
  if (!table.needs_load.empty()) {
    if (!table.stop.message.empty()) return table.stop.ToError();
    return Fail(ErrorKind::kFailed, "the table is waiting for a load: {}", table.needs_load)
        .WithHint(fmt::format("The next `lakehand cdc ingest {}` loads it.", ShellWord(pipeline.name)));
  }
  if (!LH_TRY(HasNewLoad(pipeline, state))) return false;
  const bool has_rows = !bronze.last_commit.empty();
  if (has_rows && state.capture_id != CaptureIdOf(captured) && !options.reload) {
    return Fail(ErrorKind::kUnsupported, "{} has rows that do not come from the capture into {}", bronze.name,
                pipeline.source_location)
        .WithHint(fmt::format(
            "Nothing was changed. `lakehand cdc reload {}` replaces them all with the captured ones. To keep them, "
            "give the pipeline another table.",
            ShellWord(pipeline.name)));
  }
  FollowCapture(captured, 0, state);
  state.ledger = {};
  state.load = {};
  state.truncates.clear();
  state.has_common_spellings = true;
  if (has_rows) state.reloaded_at_us = std::max(state.reloaded_at_us, table.loaded_at_us);
  return has_rows;
}

Result<bool> CheckNoCapturedFileIsLost(const Context& context, const TableView& bronze, const IngestOptions& options,
                                       const PendingFiles& pending, const Ledger& ledger, BronzeState& state) {
  const Pipeline& pipeline = context.pipeline;
  const capture::Checkpoint& checkpoint = *pipeline.captured->checkpoint;
  const capture::CapturedTable& table = pipeline.captured->entry();
  if (state.capture_id != CaptureIdOf(*pipeline.captured)) return false;
  std::unordered_set<std::string_view> known;
  for (const ObjectInfo& file : pending.listing) known.insert(file.path);
  for (const LedgerEntry& entry : ledger.entries()) {
    const std::int64_t number = capture::NumberOfFile(entry.path).value_or(0);
    // A later file is not listed, so it would count as gone when the table is made again.
    if (number > checkpoint.number && (options.reload || !pending.waiting.empty())) return CheckpointIsOvertaken();
    if (number >= table.since && number <= checkpoint.number) known.insert(entry.path);
  }
  const std::int64_t missing = std::max<std::int64_t>(table.files - std::ssize(known), 0);
  const std::int64_t lost = missing - state.capture_missing;
  if (lost <= 0) {
    state.capture_missing = missing;
    return false;
  }
  // Another process may have loaded the table again, and deleted the files that it discarded.
  const std::string location(ParentOf(pipeline.source_location));
  const capture::Checkpoint latest = LH_TRY(capture::ReadCheckpoint(context.store, location));
  const capture::CapturedTable* now = latest.Find(pipeline.captured->table);
  if (now == nullptr || now->since != table.since) return CheckpointIsOvertaken();
  const auto reopened = LH_TRY(OpenForReading(context, Tier::kBronze));
  if (reopened->view().last_commit != bronze.last_commit) {
    return Fail(ErrorKind::kConflict, "another run has applied captured files meanwhile, and they have expired")
        .WithHint("Run the command again. A longer source.keep gives it more time.");
  }
  if (!options.allow_missing || pipeline.source.format == changes::Format::kPostgres) {
    return CapturedFilesAreLost(pipeline, lost);
  }
  context.env().events.Warn(
      fmt::format("{}: {} went missing, and the changes in there are lost", pipeline.name, CountOfCapturedFiles(lost)));
  state.capture_missing = missing;
  return true;
}

}  // namespace lakehand::cdc
