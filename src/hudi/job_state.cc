#include "hudi/job_state.h"

#include "storage/path.h"

namespace lakehand::hudi {

std::string StatePath(const std::string& location, std::string_view name) {
  return PrivatePath(location, JoinPath("state", BaseName(name)));
}

InstantTime InstantOfStateFile(std::string_view name) { return InstantTime(name.substr(0, name.find('-'))); }

Result<JobState> ReadJobState(ObjectStore& store, const std::string& location, const LeaseRecord& lease,
                              const Timeline& timeline) {
  const bool completed = lease.decided && timeline.IsCommitted(lease.instant);
  const std::string& name = completed ? lease.next_state : lease.state;
  if (name.empty()) return JobState();
  const std::string path = StatePath(location, name);
  const std::string bytes = LH_TRY(store.Get(path));
  const Json json = LH_TRY(ParseJson(bytes).In(path));
  JobState state = LH_TRY(FromJson<JobState>(json).In(path));
  if (state.version > JobState::kLatestVersion) {
    return Fail(ErrorKind::kUnsupported, "{} was written by a later release of lakehand", path);
  }
  return state;
}

}  // namespace lakehand::hudi
