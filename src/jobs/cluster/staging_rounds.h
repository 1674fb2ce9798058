#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/cluster/messages.h"
#include "jobs/executor.h"

// The driver runs these two rounds by itself, for any job that has a staging folder. Their tasks write in place.

namespace lakehand::cluster {

struct StagingPlan {
  std::string folder;
  std::vector<std::string> target_folders;  // Nothing is changed outside these (storage/confined_store.h).
};
LH_JSON_STRUCT(StagingPlan, folder, target_folders)

// A task of the MoveRound copies the staged files of one Reply to their paths. The files from an empty Put are all
// created first: they are Hudi's markers (hudi/markers.h), which must exist before the base files that they name. It
// fails if a copy has another size than its task wrote.
//
// Every attempt writes the same bytes to the same names, and deletes nothing, so a task may run twice or late. If the
// job has failed by then, what it leaves is a file of a rolled-back instant, or an orphan.
class MoveRound {
 public:
  using Plan = StagingPlan;
  using Task = std::vector<StagedFile>;
  using Output = Json;  // It is always null.
  static constexpr std::string_view kName = "cluster.move";
  static constexpr jobs::Workload kWorkload = jobs::Workload::kCompute;  // Each task makes many requests at once.

  static Result<std::shared_ptr<MoveRound>> Prepare(const jobs::TaskContext& context, Plan plan);
  Result<Output> Run(const Task& task) const;

  const jobs::TaskContext& context;
  Plan plan;
};

// A task of the ClearRound deletes one of the StagingSubfolders.
class ClearRound {
 public:
  using Plan = StagingPlan;
  using Task = std::string;
  using Output = Json;  // It is always null.
  static constexpr std::string_view kName = "cluster.clear";
  static constexpr jobs::Workload kWorkload = jobs::Workload::kRequests;

  static Result<std::shared_ptr<ClearRound>> Prepare(const jobs::TaskContext& context, Plan plan);
  Result<Output> Run(const Task& task) const;

  const jobs::TaskContext& context;
  Plan plan;
};

}  // namespace lakehand::cluster
