#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/env.h"
#include "jobs/cluster/messages.h"
#include "storage/forwarding_store.h"
#include "storage/scratch.h"

// Workers on other machines write to a job's staging folder. Every file in it has a random name, so no attempt can
// touch another's files, and no file looks like a table's.
namespace lakehand::cluster {

// Returns the path of the file `name`, which is a UUID, in the staging folder `folder`.
std::string StagedPath(const std::string& folder, std::string_view name);
// Returns the subfolders among which StagedPath spreads the files, so that many workers can list and delete them.
std::vector<std::string> StagingSubfolders(const std::string& folder);

// Returns scratch space in `folder`, which every machine can read. If `folder` is empty, any use of the scratch fails.
// `env` and `store` must outlive the result.
std::unique_ptr<Scratch> MakeSharedScratch(const Env& env, ObjectStore& store, std::string folder);

// A StagingStore writes new files to `folder` instead of their paths, and records where they belong. Every other
// operation fails. It is thread-safe. `env` and `store` must outlive it, and it must outlive the writers that Create
// returns.
class StagingStore final : public ForwardingStore {
 public:
  StagingStore(const Env& env, ObjectStore& store, std::string folder)
      : env_(env), store_(store), folder_(std::move(folder)) {}

  Result<std::unique_ptr<ObjectWriter>> Create(const std::string& path) override;
  // Stages `bytes`. If they are empty, writes nothing and only records the file, which the MoveRound then creates.
  Status Put(const std::string& path, std::string_view bytes) override;
  // Returns the files that have been finished since the last call.
  std::vector<StagedFile> TakeFiles();

 private:
  class Writer;
  Result<ObjectStore*> Target(const std::string& path) override;
  void Record(StagedFile file);

  const Env& env_;
  ObjectStore& store_;
  std::string folder_;
  std::mutex mutex_;
  std::vector<StagedFile> files_;
};

}  // namespace lakehand::cluster
