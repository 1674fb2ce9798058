#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "hudi/table_writer.h"

// Cleanup is cleaning and archival: it deletes the files and instants that nothing needs any more.

namespace lakehand::hudi {

struct CleanupPolicy {
  // Each live file group that has rows keeps at least its newest `keep_versions` versions.
  int keep_versions = 3;
  // A file stays for `keep_superseded` after a commit has superseded it, for the sake of running queries.
  Duration keep_superseded{};
};

// A CleanupPlan lists what one cleanup will delete or repair. Only `unmarked_partitions` are relative paths.
struct CleanupPlan {
  // `unmarked_partitions` are live, yet lack the metadata file that Spark needs. Their paths are relative to the table.
  std::set<std::string> unmarked_partitions;
  // `old_versions` are the base files that no reader needs, including those of rolled-back writes.
  std::vector<std::string> old_versions;
  // Each of `empty_versions` has no rows, and hides the older versions of its group until they are gone.
  std::vector<std::string> empty_versions;
  std::vector<std::string> empty_partitions;
  std::vector<std::string> leftovers;  // The leftovers are markers, old state, lapsed pins and staged files.
  std::vector<std::string> leftover_folders;
  std::vector<Instant> archived;
  std::int64_t stored_bytes = 0;  // `stored_bytes` is the size of all base files before cleaning.
  std::int64_t freed_bytes = 0;

  [[nodiscard]] std::int64_t data_files() const { return std::ssize(old_versions) + std::ssize(empty_versions); }
  [[nodiscard]] bool empty() const;
};

// Returns whether a cleanup would trim a timeline that shows an undone write. One of its tasks may leave a file at any
// time, and archival would turn one that it has not seen into data.
bool NeedsFreshListing(const Timeline& timeline);

// Returns the folder in which the lease holder's workers on other machines write. Cleanup deletes all that it holds.
std::string StagingFolder(const std::string& location);

// Plans a cleanup, and writes nothing. `writer.table()` must not be null. `view` must be a fresh listing or, unless
// NeedsFreshListing, one to which the writer's last commit has been added.
Result<CleanupPlan> PlanCleanup(const Env& env, const TableReader& writer, const FileView& view,
                                const CleanupPolicy& policy);
// Carries out `plan` under the lease. If a deletion fails, nothing is archived, so an instant never leaves the timeline
// while a file that it hides remains. The next cleanup deletes what is left.
Status RunCleanup(const Env& env, TableWriter& writer, const CleanupPlan& plan);

}  // namespace lakehand::hudi
