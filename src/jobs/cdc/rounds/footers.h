#pragma once

#include <span>
#include <vector>

#include "jobs/cdc/rounds/common.h"
#include "jobs/cdc/target/stored_files.h"

namespace lakehand::cdc {

struct FootersPlan {
  std::string key_column;
  ReadingSpec reading;
};
LH_JSON_STRUCT(FootersPlan, key_column, reading)

// A task of the FootersRound reads what a live file's footer says of its keys. That takes one request, many at a time.
class FootersRound {
 public:
  using Plan = FootersPlan;
  using Task = StoredFile;
  using Output = FileKeys;
  static constexpr std::string_view kName = "cdc.footers";
  static constexpr jobs::Workload kWorkload = jobs::Workload::kRequests;

  static Result<std::shared_ptr<FootersRound>> Prepare(const jobs::TaskContext& context, Plan plan);
  Result<Output> Run(const Task& task) const;

  const jobs::TaskContext& context;
  Plan plan;
  FileOpener open_file;
};

// Runs the round on the files of `stored` at the indices `chosen`, and returns an output for each.
Result<std::vector<FileKeys>> ReadFileKeys(const Env& env, jobs::WorkerPool& workers, const KeyFormat& key,
                                           const LiveFiles& stored, std::span<const std::uint32_t> chosen);

}  // namespace lakehand::cdc
