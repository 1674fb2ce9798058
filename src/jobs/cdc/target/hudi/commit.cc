#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "hudi/schema.h"
#include "jobs/cdc/packing.h"
#include "jobs/cdc/target/hudi/day_partitions.h"
#include "jobs/cdc/target/hudi/rounds/write.h"
#include "jobs/cdc/target/hudi/table.h"

namespace lakehand::cdc {
namespace {

// An InstantPlan says how a TableWrite becomes an instant.
struct InstantPlan {
  std::string_view action = hudi::kReplaceCommit;
  std::string_view operation;
  std::vector<WriteTask> tasks;
  std::set<std::string> new_partitions;  // These are written to, and have no metadata file yet.
  std::map<std::string, std::vector<std::string>> replaced;
};

InstantPlan PlanInstant(const Pipeline& pipeline, const hudi::TableConfig& config, const hudi::FileView& view,
                        const TableWrite& write) {
  InstantPlan plan;
  const DayPartitions partitions(config, view.partitions, pipeline.pad_partitions);
  const auto path_of = [&](const std::string& name) { return partitions.PathOf(DayNamed(name)); };
  if (write.operation == Operation::kDropDays) {
    plan.operation = "DELETE_PARTITION";
  } else if (write.operation == Operation::kReplaceDay) {
    plan.operation = "INSERT_OVERWRITE";
    const std::string partition = partitions.PathOf(write.days.front());
    const int spread = 4 * write.workers->capacity().cores;
    plan.tasks = PackCopy(*write.base, *write.merged, partition, pipeline.file_bytes, spread);
    plan.replaced.try_emplace(partition);
  } else {
    if (write.operation == Operation::kUpsert) plan.action = hudi::kCommit;
    plan.operation = write.operation == Operation::kUpsert ? "UPSERT" : "INSERT_OVERWRITE_TABLE";
    plan.tasks = PackUpsert(*write.base, *write.merged, path_of, pipeline.file_bytes, write.rewrites_every_file);
  }
  for (const WriteTask& task : plan.tasks) {
    if (!view.partitions.contains(task.partition)) plan.new_partitions.insert(task.partition);
  }
  if (write.operation == Operation::kUpsert) return plan;
  for (const hudi::BaseFile& file : view.Live()) {
    const std::optional<Date> day = DayOfPartition(file.partition);
    if (write.operation == Operation::kReplaceAll || (day && std::ranges::contains(write.days, *day)))
      plan.replaced[file.partition].push_back(file.file_id);
  }
  return plan;
}

Result<std::vector<hudi::WriteStat>> WriteBaseFiles(const Context& context, hudi::TableWriter& writer,
                                                    const TableWrite& write, const InstantPlan& files,
                                                    const InstantTime& instant) {
  LH_TRY(writer.AddPartitions(files.new_partitions, instant));
  HudiWritePlan plan{.location = writer.location(),
                     .instant = instant,
                     .codec = context.pipeline.codec,
                     .delta_encodings = context.pipeline.delta_encodings,
                     .bloom_filters = writer.table()->config().needs_bloom_filters(),
                     .resets_commit_time = write.operation == Operation::kReplaceDay,
                     .file_bytes = context.pipeline.file_bytes};
  plan.schema = LH_TRY(merge::PackSchema(write.schema));
  context.env().events.BeginStep("writing files", std::ssize(files.tasks), Unit::kItems);
  const auto outputs = jobs::RunRound<HudiWriteRound>(*write.workers, plan, files.tasks);
  if (outputs.Is(ErrorKind::kNotFound)) {
    return outputs.error()
        .As(ErrorKind::kConflict)
        .WithHint("Another writer has cleaned the table. Run the command again.");
  }
  if (!outputs) return outputs.error();
  std::vector<hudi::WriteStat> written;
  for (const auto& stats : *outputs) written.insert(written.end(), stats.begin(), stats.end());
  return written;
}

Written WrittenBy(const InstantTime& instant, const hudi::CommitMetadata& commit) {
  Written written{.instant = instant, .files = std::ssize(commit.files)};
  for (const hudi::WriteStat& file : commit.files) {
    written.size_bytes += file.size_bytes;
    written.rows += file.rows;
  }
  return written;
}

}  // namespace

Result<Written> HudiTable::Commit(const TableWrite& write, const StateBuilder& build_state) {
  const Pipeline& pipeline = context_.pipeline;
  const bool is_new = writer_->table() == nullptr;
  const hudi::TableConfig config = is_new ? NewHudiConfig(pipeline, tier_, write.key) : writer_->table()->config();
  InstantPlan plan;
  if (write.operation != Operation::kStateOnly) {
    LH_TRY(EnsureListed());
    plan = PlanInstant(pipeline, config, *files_, write);
  }
  Written written{.files = std::ssize(plan.tasks)};
  if (context_.job.dry_run) return written;
  std::optional<hudi::FileView> listed = std::exchange(files_, std::nullopt);
  // The writer of a file that belongs to no commit, or of a rolled-back instant, may leave more files at any time.
  const bool keeps_listing = write.operation == Operation::kUpsert && !is_new && listed->uncommitted.empty() &&
                             writer_->lease().rolled_back.empty();
  if (is_new) LH_TRY(writer_->SaveConfig(config));

  const auto state_at = [&](const InstantTime& instant) -> Result<hudi::PendingCommit> {
    const StateWriter to{writer_->store(), view().state_folder, instant, instant.text()};
    NextState next = LH_TRY(build_state(to));
    hudi::PendingCommit pending;
    pending.state = std::move(next.content);
    pending.state_files = std::move(next.files);
    pending.state_version = next.version;
    return pending;
  };
  if (write.operation == Operation::kStateOnly) {
    LH_TRY(writer_->SaveState(state_at));
    return written;
  }
  const auto commit_at = [&](const InstantTime& instant) -> Result<hudi::PendingCommit> {
    hudi::CommitMetadata commit{.replaced = plan.replaced, .extra = write.notes};
    if (write.operation != Operation::kDropDays)
      commit.files = LH_TRY(WriteBaseFiles(context_, *writer_, write, plan, instant));
    if (write.schema) commit.extra["schema"] = hudi::FormatAvroSchema(write.schema, config.name());
    written = WrittenBy(instant, commit);
    if (keeps_listing) listed->Add(commit.files);
    hudi::PendingCommit pending = LH_TRY(state_at(instant));
    pending.commit = std::move(commit);
    return pending;
  };
  LH_TRY(writer_->Commit(plan.action, plan.operation, commit_at));
  has_kept_listing_ = keeps_listing && writer_->table()->timeline().newest() == written.instant;
  if (has_kept_listing_) files_ = std::move(listed);
  return written;
}

}  // namespace lakehand::cdc
