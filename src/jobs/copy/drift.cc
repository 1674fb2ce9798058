#include "jobs/copy/drift.h"

#include <algorithm>

#include "iceberg/scan/misdirected_deletes.h"
#include "jobs/copy/marks.h"
#include "jobs/copy/metadata.h"
#include "jobs/copy/target.h"

namespace lakehand::copy {
namespace {

// Returns the state that explains why ClaimTarget failed with `refusal`, or the refusal itself if none does.
Result<CopyState> StateOfRefused(const CopyRequest& request, const Target& target, const Error& refusal) {
  if (!target.earlier || refusal.kind != ErrorKind::kFailed) return refusal;
  if (target.earlier->metadata.Properties()[kSourceKey] != IdentityOf(request.source.metadata)) {
    return CopyState::kReplaced;
  }
  if (!WasWrittenByCopy(*target.earlier)) return CopyState::kDiverged;
  if (IsAhead(target, request.source)) return CopyState::kAhead;
  return refusal;
}

// Returns what a copy of `source` would call the files that its metadata names, or nullopt if `copy` lacks one of its
// snapshots. A snapshot never changes, so the names of its files are taken from `copy`.
Result<std::optional<std::map<std::string, CopiedFile>>> NamesInCopy(ObjectStore& source_store,
                                                                     const iceberg::TableMetadata& source,
                                                                     const iceberg::TableMetadata& copy,
                                                                     const CopyPaths& copy_paths) {
  std::map<std::int64_t, const iceberg::Snapshot*> copied;
  for (const iceberg::Snapshot& snapshot : copy.snapshots()) copied[snapshot.id] = &snapshot;
  std::map<std::string, CopiedFile> files;
  for (const iceberg::Snapshot& snapshot : source.snapshots()) {
    const iceberg::Snapshot* twin = copied[snapshot.id];
    if (twin == nullptr || twin->manifests.size() != snapshot.manifests.size()) return std::nullopt;
    if (snapshot.manifest_list) files[*snapshot.manifest_list].path = twin->manifest_list.value_or("");
    for (std::size_t i = 0; i < snapshot.manifests.size(); ++i) files[snapshot.manifests[i]].path = twin->manifests[i];
  }
  for (const char* key : iceberg::kStatisticsLists) {
    for (const Json& entry : FindItems(source.json(), key)) {
      const auto path = FindString(entry, "statistics-path");
      if (!path) continue;
      const auto stored = source_store.Stat(copy_paths.Source(*path));
      if (stored.Is(ErrorKind::kNotFound)) continue;  // A copy leaves out a statistics file that is gone.
      if (!stored) return stored.error();
      files[*path] = {.path = copy_paths.Target(*path), .facts = {.size_bytes = stored->size_bytes}};
    }
  }
  return files;
}

// Returns whether a copy would commit nothing.
Result<bool> IsCurrent(const CopyRequest& request, const Target& target, const CopyPaths& copy_paths) {
  iceberg::TableMetadata source = request.source.metadata;
  if (request.options.current_snapshot_only) source = LH_TRY(KeepCurrentSnapshot(source));
  const auto files = LH_TRY(NamesInCopy(request.source_store, source, target.earlier->metadata, copy_paths));
  if (!files) return false;
  Json tree = RewriteMetadata(source, copy_paths, LH_TRY(ChooseUuid(request, target)), *files);
  return LH_TRY(NameMetadata(request, target, std::move(tree))).path == target.earlier->path;
}

// A copy keeps its source's time of last update, so the commits that it lacks are those after that time.
Duration LagOf(const iceberg::TableMetadata& copy, const iceberg::TableMetadata& source, Time now) {
  const std::optional<Time> first = source.FirstCommitAfter(copy.updated_at());
  // If only the options or the copy's name have changed, it lacks no commit.
  return first ? std::max(now - *first, Duration::zero()) : Duration::zero();
}

Result<std::vector<iceberg::Finding>> FindingsIn(const Env& env, const CopyRequest& request,
                                                 const iceberg::TableMetadata& copy) {
  const iceberg::PathMap no_moves;
  ObjectStore& store = request.target_store;
  iceberg::ReachableFiles reachable = LH_TRY(iceberg::FindReachableFiles(env, store, copy, no_moves));
  const auto misdirected = LH_TRY(iceberg::FindMisdirectedDeletes(env, store, copy, no_moves, reachable));
  return iceberg::AllFindings(reachable, misdirected, no_moves);
}

}  // namespace

std::string_view NameOf(CopyState state) {
  switch (state) {
    case CopyState::kInSync:
      return "in_sync";
    case CopyState::kMissing:
      return "missing";
    case CopyState::kBehind:
      return "behind";
    case CopyState::kAhead:
      return "ahead";
    case CopyState::kDamaged:
      return "damaged";
    case CopyState::kDiverged:
      return "diverged";
    case CopyState::kReplaced:
      return "replaced";
  }
  Crash("a copy's state with no name");
}

Result<Drift> FindDrift(const Env& env, const CopyRequest& request) {
  const auto head = LH_TRY(LatestMetadataPaths(request));
  // FindTarget would ask the catalog where a new table belongs, which some catalogs take for the start of a write.
  if (request.table && !LH_TRY(catalog::FindEntry(*request.table->catalog, request.table->name))) return Drift();
  Target target = LH_TRY(FindTarget(request));
  const CopyPaths copy_paths(LH_TRY(PlanCopyPaths(request.source, target.location, request.options)));
  const Status claimed = ClaimTarget(request, target);
  Drift drift{.metadata_location = target.earlier ? target.earlier->path : ""};
  if (!claimed) {
    drift.state = LH_TRY(StateOfRefused(request, target, claimed.error()));
    return drift;
  }
  if (!target.earlier) return drift;

  const iceberg::TableMetadata& copy = target.earlier->metadata;
  drift.state = CopyState::kInSync;
  if (IsAhead(target, request.source)) {
    drift.state = CopyState::kAhead;
  } else if (!LH_TRY(IsCurrent(request, target, copy_paths))) {
    drift.state = CopyState::kBehind;
    drift.lag = LagOf(copy, request.source.metadata, env.clock.Now());
  }
  drift.findings = LH_TRY(FindingsIn(env, request, copy));
  if (drift.findings.empty()) return drift;
  // Another run may have pruned the files that seem to be missing.
  if (LH_TRY(LatestMetadataPaths(request)) != head) {
    return Fail(ErrorKind::kConflict, "another writer changed the target during the check")
        .WithHint("Run the same command again.");
  }
  drift.state = CopyState::kDamaged;
  return drift;
}

}  // namespace lakehand::copy
