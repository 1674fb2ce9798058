#include "jobs/cluster/staging_rounds.h"

#include "base/parallel.h"
#include "jobs/cluster/staging.h"
#include "storage/confined_store.h"

namespace lakehand::cluster {
namespace {

Status MoveIntoPlace(ObjectStore& store, const std::string& folder, const StagedFile& file) {
  if (file.staged.empty()) return store.Put(file.path, "");
  const std::int64_t size_bytes = LH_TRY(store.Copy(store, StagedPath(folder, file.staged), file.path));
  if (size_bytes == file.size_bytes) return {};
  return Fail(ErrorKind::kFailed, "{} has {} bytes, but its task wrote {}", file.path, size_bytes, file.size_bytes);
}

}  // namespace

Result<std::shared_ptr<MoveRound>> MoveRound::Prepare(const jobs::TaskContext& context, Plan plan) {
  return std::make_shared<MoveRound>(context, std::move(plan));
}

Result<Json> MoveRound::Run(const Task& task) const {
  const auto store = Confine(context.target, plan.target_folders);
  for (const bool markers : {true, false}) {
    LH_TRY(ParallelFor(context.env, task.size(), context.env.limits.requests, [&](std::size_t i) {
      return task[i].staged.empty() == markers ? MoveIntoPlace(*store, plan.folder, task[i]) : Status();
    }));
  }
  return Json();
}

Result<std::shared_ptr<ClearRound>> ClearRound::Prepare(const jobs::TaskContext& context, Plan plan) {
  return std::make_shared<ClearRound>(context, std::move(plan));
}

Result<Json> ClearRound::Run(const Task& task) const {
  LH_TRY(DeleteFolder(*Confine(context.target, plan.target_folders), task));
  return Json();
}

}  // namespace lakehand::cluster
