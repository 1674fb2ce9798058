#include "hudi/cleanup.h"

#include <algorithm>
#include <mutex>

#include "base/parallel.h"
#include "hudi/base_file_writer.h"
#include "hudi/markers.h"
#include "hudi/pin.h"
#include "storage/delete_files.h"
#include "storage/path.h"

namespace lakehand::hudi {
namespace {

// A timeline of more than kMaxCommits commits, which is Hudi's own default, is trimmed to kMinCommits. Each archived
// commit costs a request of its own, so few go at a time.
constexpr std::size_t kMaxCommits = 30;
constexpr std::size_t kMinCommits = 28;

bool IsArchivalDue(const Timeline& timeline) {
  return timeline.commits().size() > kMaxCommits && timeline.pending().empty();
}

class Planner {
 public:
  Planner(const Env& env, const TableReader& writer, const CleanupPolicy& policy)
      : env_(env),
        table_(*writer.table()),
        state_(writer.state()),
        lease_(writer.lease()),
        keep_versions_(policy.keep_versions),
        needed_from_(policy.keep_superseded > Duration::zero()
                         ? InstantTime::At(env.clock.Now() - policy.keep_superseded)
                         : InstantTime::Max()),
        savepoints_(table_.timeline().savepoints()) {}

  Result<CleanupPlan> Plan(const FileView& view) {
    LH_TRY(PlanPrivateFiles());
    LH_TRY(PlanMarkers());
    for (const FileGroup& group : view.groups) LH_TRY(PlanGroup(group));
    std::ranges::set_difference(occupied_, view.partitions,
                                std::inserter(plan_.unmarked_partitions, plan_.unmarked_partitions.end()));
    for (const BaseFile& file : view.uncommitted) PlanUncommitted(file);
    for (const std::string& partition : view.partitions) {
      if (!partition.empty() && !occupied_.contains(partition))
        plan_.empty_partitions.push_back(table_.Path(partition));
    }
    PlanArchival();
    return std::move(plan_);
  }

 private:
  [[nodiscard]] bool IsOver(const InstantTime& instant) const {
    return instant != lease_.instant &&
           (table_.timeline().IsCommitted(instant) || std::ranges::contains(lease_.rolled_back, instant));
  }

  // A state file that is newer than the current state may belong to a writer that took the lease from us.
  [[nodiscard]] bool IsOldState(const std::string& name) const {
    return InstantOfStateFile(name) <= InstantOfStateFile(lease_.state) && name != lease_.state &&
           !std::ranges::contains(state_.files, name) && !std::ranges::contains(state_.superseded, name);
  }

  Status PlanPrivateFiles() {
    ObjectStore& store = table_.store();
    const std::string staging = StagingFolder(table_.location());
    const auto files = LH_TRY(store.List(PrivatePath(table_.location(), ""), Depth::kAllFiles));
    for (const ObjectInfo& file : files) {
      const std::string path = PrivatePath(table_.location(), file.path);
      bool is_leftover = false;
      if (file.path.starts_with("state/")) {
        is_leftover = IsOldState(std::string(BaseName(file.path)));
      } else if (RelativeTo(staging, path)) {
        is_leftover = true;
        plan_.leftover_folders = {staging};
      } else if (file.path.ends_with(".pin")) {
        const auto pinned = LH_TRY(ReadPin(env_, store, table_.location(), path));
        if (pinned) needed_from_ = std::min(needed_from_, *pinned);
        is_leftover = !pinned;
      } else if (file.path.ends_with(".alive")) {
        // A liveness lock's file that was created this moment is not locked yet.
        is_leftover = file.modified + std::chrono::minutes(1) < env_.clock.Now() && LH_TRY(store.IsHolderDead(path));
      } else if (const auto staged_body = BaseFile::Parse(file.path)) {
        is_leftover = IsOver(staged_body->instant);
      }
      if (is_leftover) plan_.leftovers.push_back(path);
    }
    return {};
  }

  Status PlanMarkers() {
    const std::string folder = MarkerFolder(table_.location(), {});
    const auto markers = LH_TRY(table_.store().List(folder, Depth::kAllFiles));
    for (const ObjectInfo& marker : markers) {
      const InstantTime instant(marker.path.substr(0, marker.path.find('/')));
      if (!instant.ToTime() || !IsOver(instant) || !StaysInside(marker.path)) continue;
      plan_.leftovers.push_back(JoinPath(folder, marker.path));
      if (std::ranges::contains(plan_.leftover_folders, JoinPath(folder, instant.text()))) continue;
      plan_.leftover_folders.push_back(JoinPath(folder, instant.text()));
      plan_.leftovers.push_back(table_.Path(".hoodie/.heartbeat/" + instant.text()));
    }
    return {};
  }

  // Returns whether the group has held no row since before the timeline's start.
  Result<bool> IsLongEmpty(const FileGroup& group) const {
    const BaseFile& newest = group.versions.back();
    if (newest.write_token != kEmptyFileToken || !savepoints_.empty()) return false;
    if (newest.instant >= std::min(table_.timeline().start(), needed_from_)) return false;
    return LH_TRY(parquet::Reader::Open(table_.store(), table_.Path(newest.path()), newest.size_bytes))->rows() == 0;
  }

  Status PlanGroup(const FileGroup& group) {
    const bool replaced = !group.replaced_at.empty();
    const bool emptied = !replaced && LH_TRY(IsLongEmpty(group));
    const std::size_t count = group.versions.size();
    for (std::size_t i = 0; i < count; ++i) {
      const BaseFile& file = group.versions[i];
      plan_.stored_bytes += file.size_bytes;
      const bool is_newest = i + 1 == count;
      const InstantTime& superseded_at = is_newest ? group.replaced_at : group.versions[i + 1].instant;
      const bool kept = (!replaced && !emptied && count - i <= keep_versions_) || superseded_at > needed_from_ ||
                        std::ranges::any_of(savepoints_, [&](const auto& time) { return group.At(time) == &file; });
      if (kept) {
        occupied_.insert(file.partition);
        if (replaced) KeepTimelineFrom(group.replaced_at);
      } else {
        (emptied && is_newest ? plan_.empty_versions : plan_.old_versions).push_back(table_.Path(file.path()));
        plan_.freed_bytes += file.size_bytes;
      }
    }
    return {};
  }

  void PlanUncommitted(const BaseFile& file) {
    if (std::ranges::contains(lease_.rolled_back, file.instant)) {
      plan_.old_versions.push_back(table_.Path(file.path()));
      return;
    }
    // Once the timeline starts after the file's instant, readers would take the file for data.
    occupied_.insert(file.partition);
    InstantTime commit_before;
    for (const Instant& commit : table_.timeline().commits()) {
      if (commit.time < file.instant) commit_before = commit.time;
    }
    KeepTimelineFrom(commit_before);
    stray_ = file.path();
  }

  void KeepTimelineFrom(const InstantTime& instant) { keep_timeline_from_ = std::min(keep_timeline_from_, instant); }

  void PlanArchival() {
    const Timeline& timeline = table_.timeline();
    const auto commits = timeline.commits();
    if (!IsArchivalDue(timeline)) return;
    if (!stray_.empty()) {
      env_.events.Warn(
          fmt::format("{} belongs to no commit, and holds up archival until it is deleted", table_.Path(stray_)));
    }
    KeepTimelineFrom(commits[commits.size() - kMinCommits].time);
    if (!savepoints_.empty()) KeepTimelineFrom(savepoints_.front());
    for (const Instant& instant : timeline.instants()) {
      if (instant.time < keep_timeline_from_) plan_.archived.push_back(instant);
    }
  }

  const Env& env_;
  const Table& table_;
  const JobState& state_;
  LeaseRecord lease_;
  std::size_t keep_versions_;
  InstantTime needed_from_;  // A reader may be at this instant or at any later one.
  std::vector<InstantTime> savepoints_;
  InstantTime keep_timeline_from_ = InstantTime::Max();
  std::string stray_;
  std::set<std::string> occupied_;
  CleanupPlan plan_;
};

bool StopsAllDeletes(const Status& deleted) {
  return deleted.Is(ErrorKind::kConflict) || deleted.Is(ErrorKind::kDenied);
}

Status DeleteInBatches(const Env& env, ObjectStore& store, const std::vector<std::string>& paths) {
  std::vector<std::string> checksums;
  for (const std::string& path : paths) {
    if (auto checksum = HadoopChecksumOf(path)) checksums.push_back(*std::move(checksum));
  }
  LH_TRY(DeleteFiles(env, store, checksums));
  return DeleteFiles(env, store, paths);
}

// Batches stop at a failure. Each path is then tried alone, so that one file that cannot be deleted does not keep the
// others.
Status DeleteAll(const Env& env, ObjectStore& store, const std::vector<std::string>& paths) {
  if (Status batched = DeleteInBatches(env, store, paths); batched || StopsAllDeletes(batched)) return batched;
  std::mutex mutex;
  Status first_failure;
  const auto workers = std::min<std::ptrdiff_t>(env.limits.requests, 16 + (std::ssize(paths) / 16));
  LH_TRY(ParallelFor(env, paths.size(), static_cast<int>(workers), [&](std::size_t i) -> Status {
    Status deleted = DeleteWithChecksum(store, paths[i]);
    if (deleted || StopsAllDeletes(deleted)) return deleted;
    const std::scoped_lock lock(mutex);
    if (first_failure) first_failure = std::move(deleted);
    return {};
  }));
  return first_failure;
}

Status RemovePartition(const Table& table, const std::string& folder) {
  LH_TRY(DeleteWithChecksum(table.store(), JoinPath(folder, kPartitionMetadataFile)));
  for (std::string level = folder; level.size() > table.location().size(); level = std::string(ParentOf(level))) {
    LH_TRY(table.store().RemoveEmptyFolder(level));
  }
  return {};
}

// Completed files go last and oldest first, so that the timeline never shows a hole or a pending instant.
Status Archive(const Env& env, const Table& table, const std::vector<Instant>& instants) {
  std::vector<std::string> earlier_states;
  for (const Instant& instant : instants) {
    for (const auto& [state, name] : instant.files) {
      if (state != State::kCompleted) earlier_states.push_back(table.TimelinePath(name));
    }
  }
  LH_TRY(DeleteAll(env, table.store(), earlier_states));
  for (const Instant& instant : instants) {
    LH_TRY(DeleteWithChecksum(table.store(), table.TimelinePath(instant.files.at(State::kCompleted))));
  }
  return {};
}

}  // namespace

bool CleanupPlan::empty() const {
  return data_files() == 0 && unmarked_partitions.empty() && empty_partitions.empty() && leftovers.empty() &&
         archived.empty();
}

bool NeedsFreshListing(const Timeline& timeline) {
  // Spark's restore also undoes pending writes, and records no rollback for them.
  const auto undoes = [](const Instant& instant) { return instant.action == kRollback || instant.action == "restore"; };
  return IsArchivalDue(timeline) && std::ranges::any_of(timeline.instants(), undoes);
}

std::string StagingFolder(const std::string& location) { return PrivatePath(location, "staging"); }

Result<CleanupPlan> PlanCleanup(const Env& env, const TableReader& writer, const FileView& view,
                                const CleanupPolicy& policy) {
  return Planner(env, writer, policy).Plan(view);
}

Status RunCleanup(const Env& env, TableWriter& writer, const CleanupPlan& plan) {
  if (plan.empty()) return {};
  LH_TRY(writer.Lock());
  const Table& table = *writer.table();
  LH_TRY(writer.AddPartitions(plan.unmarked_partitions, table.timeline().last_commit()));
  // The leftovers come first, so that they go even where deleting a base file is denied.
  std::vector<std::string> unneeded = plan.leftovers;
  unneeded.insert(unneeded.end(), plan.old_versions.begin(), plan.old_versions.end());
  Status cleaned = DeleteAll(env, table.store(), unneeded);
  if (cleaned.Is(ErrorKind::kConflict)) return cleaned;
  for (const std::string& folder : plan.leftover_folders) LH_TRY(table.store().RemoveEmptyFolder(folder));
  LH_TRY(cleaned);
  LH_TRY(DeleteAll(env, table.store(), plan.empty_versions));
  for (const std::string& folder : plan.empty_partitions) LH_TRY(RemovePartition(table, folder));
  return Archive(env, table, plan.archived);
}

}  // namespace lakehand::hudi
