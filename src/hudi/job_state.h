#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "hudi/lease.h"
#include "hudi/timeline.h"

namespace lakehand::hudi {

// A JobState is what a job keeps inside a table. It becomes current together with a commit, and survives archival and
// other writers.
struct JobState {
  static constexpr int kLatestVersion = 2;

  int version = 1;  // This is the least version that a reader must know in order to understand `content`.
  // `commit` is the table's newest commit when the state became current, or empty if there was none.
  InstantTime commit;
  // `files` names the files in the state folder that `content` refers to.
  std::vector<std::string> files;
  // `superseded` names the previous state and its files, which are kept for readers that hold no lease.
  std::vector<std::string> superseded;
  Json content;  // The content is null before the first save.
};
LH_JSON_STRUCT(JobState, version, commit, files, superseded, content)

// Returns the path of `name` in the table's state folder. Every name in that folder starts with the instant time at
// which it was written.
std::string StatePath(const std::string& location, std::string_view name);
// Returns the instant time at which the state file `name` was written.
InstantTime InstantOfStateFile(std::string_view name);

// Reads the state that goes with `timeline`, which must have been listed after `lease` was read. Returns an empty state
// if none has been saved.
Result<JobState> ReadJobState(ObjectStore& store, const std::string& location, const LeaseRecord& lease,
                              const Timeline& timeline);

}  // namespace lakehand::hudi
