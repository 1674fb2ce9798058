#include "jobs/cdc/target/iceberg/verify.h"

#include <algorithm>
#include <atomic>
#include <set>

#include "base/parallel.h"
#include "iceberg/scan/content_check.h"
#include "jobs/cdc/target/iceberg/rounds/stored_files.h"
#include "jobs/cdc/verify.h"

namespace lakehand::cdc {
namespace {

// A VerifiedFile is a data or delete file, with what its check has found.
struct VerifiedFile {
  std::shared_ptr<const iceberg::ManifestEntry> entry;
  std::int64_t stored_bytes = 0;
  Status status;

  [[nodiscard]] Status Check(ObjectStore& store) {
    stored_bytes = LH_TRY(store.Stat(entry->path)).size_bytes;
    if (stored_bytes != entry->size_bytes) return {};
    const iceberg::TableFile file{.format = entry->format, .recorded_rows = entry->rows, .stored_bytes = stored_bytes};
    return iceberg::CheckContent(store, entry->path, file, iceberg::CheckDepth::kFraming);
  }
};

// Returns the paths of the files that have a finding. Each file is checked once, though many tasks may share it.
Result<std::set<std::string>> VerifyAgainstManifests(const OpenedTable& table, std::span<const iceberg::ScanTask> tasks,
                                                     VerifyResult& result) {
  std::vector<VerifiedFile> files;
  std::set<std::string_view> seen;
  for (const iceberg::ScanTask& task : tasks) {
    if (seen.insert(task.file->path).second) files.emplace_back().entry = task.file;
    for (const auto& deletes : task.deletes) {
      if (seen.insert(deletes->path).second) files.emplace_back().entry = deletes;
    }
  }
  const Env& env = table.context.env();
  LH_TRY(ParallelFor(env, files.size(), 4 * env.limits.threads, [&](std::size_t i) -> Status {
    Status& status = files[i].status;
    status = files[i].Check(table.context.store);
    return status.Is(ErrorKind::kNotFound) || status.Is(ErrorKind::kCorrupt) ? Status() : status;
  }));
  result.files += std::ssize(files);
  std::set<std::string> unsound;
  for (const VerifiedFile& file : files) {
    if (file.status && file.stored_bytes == file.entry->size_bytes) continue;
    unsound.insert(file.entry->path);
    if (file.status) {
      AddFinding(result, table.tier, "wrong_size",
                 fmt::format("{} has {} bytes, but its manifest says {}", file.entry->path, file.stored_bytes,
                             file.entry->size_bytes));
    } else {
      LH_TRY(AddFindingOrFail(table, file.status.error(), result));
    }
  }
  return unsound;
}

// Returns how many rows of the files their delete files have deleted.
Result<std::int64_t> CountDeletedForVerify(const Env& env, IcebergFiles& opener, std::span<const StoredFile> files) {
  std::atomic<std::int64_t> deleted = 0;
  LH_TRY(ParallelFor(env, files.size(), env.limits.threads, [&](std::size_t i) -> Status {
    const auto reader = LH_TRY(opener.Open(files[i]));
    for (int row_group = 0; row_group < std::ssize(reader->row_groups()); ++row_group) {
      const std::vector<std::uint32_t> rows = LH_TRY(reader->DeletedRows(row_group));
      deleted += std::ssize(rows);
    }
    return {};
  }));
  return deleted.load();
}

}  // namespace

void VerifyIcebergState(const OpenedTable& table, VerifyResult& result) {
  if (!table.state_fault) return;
  const Error& fault = *table.state_fault;
  AddFinding(result, table.tier, "state", fault.hint.empty() ? fault.message : fault.message + ". " + fault.hint);
}

Status AddFindingOrFail(const OpenedTable& table, const Error& cause, VerifyResult& result) {
  // Another run may have expired the snapshot during the check. The catalog is not asked again for each further file.
  const Error error =
      result.findings.empty() ? ConflictIfExpired(table, table.metadata()->current_snapshot(), cause) : cause;
  if (error.kind != ErrorKind::kNotFound && error.kind != ErrorKind::kCorrupt) return error;
  AddFinding(result, table.tier, error.kind == ErrorKind::kNotFound ? "missing" : "damaged", error.message);
  return {};
}

Status VerifyIcebergFiles(const OpenedTable& table, const std::string& name, const LiveFiles& stored,
                          const SchemaPtr& columns, VerifyResult& result) {
  if (stored.files.empty()) return {};
  const Context& context = table.context;
  const auto opener = LH_TRY(IcebergFiles::Create(context.env(), context.store, stored.reading));
  std::vector<iceberg::ScanTask> tasks;
  for (const LiveFile& live : stored.files) tasks.push_back(LH_TRY(opener->TaskOf(live.file)));
  const std::set<std::string> unsound = LH_TRY(VerifyAgainstManifests(table, tasks, result));

  MergeBase sound{.schema = columns};
  sound.stored.reading = stored.reading;
  std::vector<StoredFile> with_deletes;
  const auto is_unsound = [&](const iceberg::DeleteList::value_type& file) { return unsound.contains(file->path); };
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    const iceberg::ScanTask& task = tasks[i];
    if (is_unsound(task.file) || std::ranges::any_of(task.deletes, is_unsound)) continue;
    sound.stored.files.push_back(stored.files[i]);
    result.rows += task.file->rows;
    if (!task.deletes.empty()) with_deletes.push_back(stored.files[i].file);
  }
  const Result<std::int64_t> deleted = CountDeletedForVerify(context.env(), *opener, with_deletes);
  if (!deleted) return AddFindingOrFail(table, deleted.error(), result);
  result.rows -= *deleted;
  return CheckUniqueKeys(context, table.tier, name, sound, result);
}

}  // namespace lakehand::cdc
