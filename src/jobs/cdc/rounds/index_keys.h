#pragma once

#include "jobs/cdc/rounds/common.h"
#include "jobs/cdc/target/stored_files.h"

namespace lakehand::cdc {

struct IndexKeysPlan {
  KeyFormat key;
  ReadingSpec reading;
};
LH_JSON_STRUCT(IndexKeysPlan, key, reading)

struct IndexKeysTask {
  StoredFile file;
  std::int64_t rows = 0;
  std::string index_path;
};
LH_JSON_STRUCT(IndexKeysTask, file, rows, index_path)

// A task of the IndexKeysRound reads all keys of a live file, and writes its index (index_file.h). It holds an
// IndexEntry for each row. Deleted rows have one too, since a rollback may bring them back.
class IndexKeysRound {
 public:
  using Plan = IndexKeysPlan;
  using Task = IndexKeysTask;
  using Output = std::int64_t;  // This is the number of entries.
  static constexpr std::string_view kName = "cdc.index";
  static constexpr jobs::Workload kWorkload = jobs::Workload::kCompute;

  static Result<std::shared_ptr<IndexKeysRound>> Prepare(const jobs::TaskContext& context, Plan plan);
  Result<Output> Run(const Task& task) const;

  const jobs::TaskContext& context;
  Plan plan;
  FileOpener open_file;
};

}  // namespace lakehand::cdc
