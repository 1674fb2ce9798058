#include "jobs/cdc/target/iceberg/rounds/write.h"

#include <algorithm>
#include <chrono>
#include <map>
#include <string_view>

#include "base/text.h"
#include "jobs/cdc/day_columns.h"
#include "jobs/cdc/packing.h"
#include "jobs/cdc/target/iceberg/rounds/write_round.h"

namespace lakehand::cdc {
namespace {

std::string WritePropertyOf(const iceberg::TableMetadata& table, const std::string& key) {
  std::map<std::string, std::string> properties = table.Properties();
  return Lower(Trim(properties[key]));
}

// Returns the size to aim for, which is the table's or else the pipeline's.
std::int64_t WrittenFileBytes(const Context& context, const iceberg::TableMetadata& table) {
  const std::int64_t size_bytes = ParseInt(WritePropertyOf(table, "write.target-file-size-bytes")).value_or(0);
  return size_bytes > 0 ? size_bytes : context.pipeline.file_bytes;
}

// Each file costs a request or two, so there are tasks enough to keep several under way on each core.
void AddDeletingTasks(const TableWrite& write, std::vector<IcebergWriteTask>& tasks) {
  constexpr std::size_t kMostFiles = 128;
  const std::size_t spread = 4UZ * static_cast<std::size_t>(write.workers->capacity().cores);
  const std::size_t share = (write.merged->dropped.size() + spread - 1) / spread;
  const auto files_in_task = std::clamp<std::size_t>(share, 1, kMostFiles);
  for (std::size_t taken = 0; const auto& [file, lists] : write.merged->dropped) {
    if (taken++ % files_in_task == 0) tasks.emplace_back();
    tasks.back().deleted_from.push_back(WithDrops(*write.base, *write.merged, file));
  }
}

std::vector<IcebergWriteTask> PackIcebergWrite(const Context& context, const iceberg::TableMetadata& next,
                                               const TableWrite& write, bool fills_day_columns) {
  std::vector<IcebergWriteTask> tasks;
  if (write.base == nullptr) return tasks;
  const std::int64_t file_bytes = WrittenFileBytes(context, next);
  const bool every_file = write.operation != Operation::kUpsert || write.rewrites_every_file;
  const bool deletes = !every_file && IsMergeOnReadTable(next);
  const auto same_name = [](const std::string& partition) { return partition; };
  const MergeBase no_files{};
  std::vector<WriteTask> packed =
      fills_day_columns
          ? PackCopy(*write.base, *write.merged, "", file_bytes, 4 * write.workers->capacity().cores)
          : PackUpsert(deletes ? no_files : *write.base, *write.merged, same_name, file_bytes, every_file);
  for (WriteTask& rows : packed) tasks.push_back({.rows = std::move(rows)});
  if (deletes) AddDeletingTasks(write, tasks);
  return tasks;
}

IcebergWritePlan PlanIcebergWrite(const Context& context, const iceberg::TableMetadata& next, const TableWrite& write,
                                  bool fills_day_columns) {
  IcebergWritePlan plan;
  plan.table = maintain::TableForWorkers(next);
  if (!write.base->stored.files.empty()) plan.reading = write.base->stored.reading;
  plan.is_upsert = write.operation == Operation::kUpsert;
  plan.file_bytes = WrittenFileBytes(context, next);
  for (const auto& [name, text] : write.defaults) {
    if (!write.base->schema || !FindColumn(write.base->schema, name)) plan.defaulted.push_back(name);
  }
  if (fills_day_columns) {
    const std::chrono::year_month_day day(write.days.front());
    plan.constants[kDayColumns[0]] = static_cast<int>(day.year());
    plan.constants[kDayColumns[1]] = static_cast<std::int32_t>(static_cast<unsigned>(day.month()));
    plan.constants[kDayColumns[2]] = static_cast<std::int32_t>(static_cast<unsigned>(day.day()));
  }
  return plan;
}

// Deletes reach a file by its path, so the two entries of one could not lose different rows, or each get a vector.
Status CheckChangedFilesListedOnce(const Context& context, const TableWrite& write) {
  const std::vector<LiveFile>& files = write.base->stored.files;
  std::map<std::string_view, int> entries;
  for (const auto& [file, lists] : write.merged->dropped) entries.try_emplace(files[file].file.path);
  for (const LiveFile& live : files) {
    const auto found = entries.find(live.file.path);
    if (found == entries.end() || ++found->second == 1) continue;
    return Fail(ErrorKind::kUnsupported, "the table lists the data file {} twice", live.file.path)
        .WithHint(fmt::format("Roll back the commit that added it again, or run `lakehand cdc reload {}`.",
                              ShellWord(context.pipeline.name)));
  }
  return {};
}

// An UpsertRemovals holds the entries that an upsert takes out of the table.
struct UpsertRemovals {
  std::vector<iceberg::ManifestEntry> certain;
  std::map<std::string, iceberg::ManifestEntry> if_emptied;  // These are the files that get deletes, by their paths.
};

// A delete file that may name rows of other data files stays.
Result<UpsertRemovals> RemovalsOfUpsert(const Context& context, const iceberg::TableMetadata& next,
                                        const TableWrite& write, const std::vector<IcebergWriteTask>& tasks) {
  UpsertRemovals removals;
  if (write.operation != Operation::kUpsert || write.base->stored.files.empty()) return removals;
  LH_TRY(CheckChangedFilesListedOnce(context, write));
  const auto files = LH_TRY(IcebergFiles::Create(context.env(), context.store, write.base->stored.reading));
  const iceberg::Partitioning partitioning = LH_TRY(iceberg::Partitioning::Of(next));
  for (const IcebergWriteTask& task : tasks) {
    const bool is_rewritten = task.deleted_from.empty();
    for (const StoredFile& stored : is_rewritten ? task.rows.copied : task.deleted_from) {
      const iceberg::ScanTask scan = LH_TRY(files->TaskOf(stored));
      (is_rewritten ? removals.certain.emplace_back() : removals.if_emptied[stored.path]) = *scan.file;
      for (const auto& deletes : scan.deletes) {
        const iceberg::DeleteKind kind = LH_TRY(iceberg::KindOfDeletes(*deletes, partitioning));
        if (kind == iceberg::DeleteKind::kVector || kind == iceberg::DeleteKind::kPositionsOfFile) {
          removals.certain.push_back(*deletes);
        }
      }
    }
  }
  return removals;
}

}  // namespace

bool IsMergeOnReadTable(const iceberg::TableMetadata& table) {
  return WritePropertyOf(table, "write.merge.mode") == "merge-on-read";
}

Result<WrittenFiles> WriteIcebergRows(const Context& context, const iceberg::TableMetadata& next,
                                      const TableWrite& write, bool fills_day_columns) {
  WrittenFiles written;
  const std::vector<IcebergWriteTask> tasks = PackIcebergWrite(context, next, write, fills_day_columns);
  if (tasks.empty()) return written;
  UpsertRemovals removals = LH_TRY(RemovalsOfUpsert(context, next, write, tasks));
  const IcebergWritePlan plan = PlanIcebergWrite(context, next, write, fills_day_columns);
  context.env().events.BeginStep("writing files", std::ssize(tasks), Unit::kItems);
  auto outputs = LH_TRY(NotFoundAsConflict(jobs::RunRound<IcebergWriteRound>(*write.workers, plan, tasks)));
  written.removed = std::move(removals.certain);
  for (IcebergWriteOutput& output : outputs) {
    for (maintain::SentEntry& sent : output.added) written.added.push_back(std::move(sent.entry));
    for (const std::string& path : output.emptied) written.removed.push_back(removals.if_emptied.at(path));
  }
  return written;
}

std::int64_t CountIcebergFiles(const Context& context, const iceberg::TableMetadata& next, const TableWrite& write,
                               bool fills_day_columns) {
  std::int64_t files = 0;
  for (const IcebergWriteTask& task : PackIcebergWrite(context, next, write, fills_day_columns)) {
    files += task.deleted_from.empty() ? 1 : std::ssize(task.deleted_from);
  }
  return files;
}

const jobs::RoundKind& IcebergWriteRoundKind() { return jobs::kRoundOf<IcebergWriteRound>; }

}  // namespace lakehand::cdc
