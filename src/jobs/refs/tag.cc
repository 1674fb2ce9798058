#include "jobs/refs/tag.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/spec/refs.h"

namespace lakehand::refs {
namespace {

Status CheckTagRequest(const TagRequest& request) {
  const std::string& name = request.name;
  if (name == iceberg::kMainBranch || (!request.remove && EqualsIgnoringCase(name, iceberg::kMainBranch))) {
    return Fail(ErrorKind::kUsage, "'main' is the table's main branch, and cannot be a tag")
        .WithHint("Choose another name. To move main, use `lakehand rollback`.");
  }
  if (request.remove) {
    if (!request.at && !request.keep && !request.replace) return {};
    return Fail(ErrorKind::kUsage, "--delete cannot be given with --at, --keep or --replace");
  }
  const auto is_control = [](unsigned char c) { return c < 0x20 || c == 0x7f; };
  // Text that is not UTF-8 would be stored under another name.
  if (name.empty() || Trim(name) != name || std::ranges::any_of(name, is_control) ||
      ParseJson(DumpJson(Json(name))).value_or(Json()) != Json(name)) {
    return Fail(ErrorKind::kUsage, "{:?} cannot be the name of a tag", name)
        .WithHint("Give UTF-8 text without control characters, and without a space at either end.");
  }
  if (request.keep && *request.keep < std::chrono::milliseconds(1)) {
    return Fail(ErrorKind::kUsage, "--keep must be longer than 0").WithHint("Leave it out to keep the tag for good.");
  }
  return {};
}

// A TagRun picks its snapshot in the table as it first finds it, and a later attempt tags that same one.
class TagRun {
 public:
  TagRun(const Env& env, const TagRequest& request) : env_(env), request_(request) {}

  Result<bool> Edit(const iceberg::TableMetadata& table, iceberg::MetadataEdit& edit) {
    result_ = {.table = request_.subject.table.Describe(), .name = request_.name};
    const std::vector<iceberg::SnapshotRef> refs = table.Refs();
    const auto found = std::ranges::find(refs, request_.name, &iceberg::SnapshotRef::name);
    const iceberg::SnapshotRef* old = found == refs.end() ? nullptr : &*found;
    if (old != nullptr && !EqualsIgnoringCase(old->type, "tag")) {
      return Fail(ErrorKind::kUsage, "'{}' is a branch, which `tag` does not change", old->name)
          .WithHint("Choose another name, or drop the branch with the engine that writes to it.");
    }
    if (old != nullptr) result_.previous_id = old->snapshot_id;
    if (!request_.remove) return Set(table, old, edit);
    if (old == nullptr) {
      WarnOfNearestTag(refs);
      return false;
    }
    edit.RemoveRef(request_.name);
    result_.action = TagAction::kDelete;
    return true;
  }

  TagResult TakeResult() { return std::move(result_); }

 private:
  void WarnOfNearestTag(const std::vector<iceberg::SnapshotRef>& refs) const {
    std::vector<std::string> tags;
    for (const iceberg::SnapshotRef& ref : refs) {
      if (EqualsIgnoringCase(ref.type, "tag")) tags.push_back(ref.name);
    }
    if (const auto nearest = Nearest(request_.name, tags)) {
      env_.events.Warn(fmt::format("{} has no tag '{}'; did you mean '{}'?", result_.table, request_.name, *nearest));
    }
  }

  Result<const iceberg::Snapshot*> ChooseSnapshot(const iceberg::TableMetadata& table) {
    const iceberg::Snapshot* snapshot = chosen_ ? table.FindSnapshot(*chosen_) : table.current_snapshot();
    if (!chosen_ && request_.at) snapshot = LH_TRY(iceberg::ResolveRef(env_, table, *request_.at)).snapshot;
    if (snapshot == nullptr && chosen_) {
      return Fail(ErrorKind::kConflict, "snapshot {} has expired meanwhile", *chosen_)
          .WithHint("Run the same command again.");
    }
    if (snapshot == nullptr) {
      return Fail(ErrorKind::kFailed, "it has no current snapshot to tag")
          .WithHint("Write to the table first.")
          .Permanent();
    }
    // Engines take a number for a snapshot's id before they look for a tag.
    if (const auto id = ParseInt(request_.name); id && table.FindSnapshot(*id) != nullptr) {
      return Fail(ErrorKind::kUsage, "{} is the id of a snapshot, so it cannot be the name of a tag", *id)
          .WithHint("Give a name, and the snapshot with --at.");
    }
    chosen_ = snapshot->id;
    return snapshot;
  }

  Result<bool> Set(const iceberg::TableMetadata& table, const iceberg::SnapshotRef* old, iceberg::MetadataEdit& edit) {
    const iceberg::Snapshot& snapshot = *LH_TRY(ChooseSnapshot(table));
    iceberg::SnapshotRef wanted = old == nullptr ? iceberg::SnapshotRef() : *old;
    if (request_.keep) wanted.max_ref_age_ms = *request_.keep / std::chrono::milliseconds(1);
    result_.snapshot_id = snapshot.id;
    result_.kept_until = wanted.KeptUntil(snapshot);
    if (old == nullptr) {
      result_.action = TagAction::kCreate;
    } else if (old->snapshot_id == snapshot.id) {
      if (old->max_ref_age_ms == wanted.max_ref_age_ms) return false;
      result_.action = TagAction::kUpdate;
    } else if (request_.replace) {
      result_.action = TagAction::kMove;
    } else {
      return Fail(ErrorKind::kFailed, "the tag '{}' exists, and names snapshot {} rather than {}", old->name,
                  old->snapshot_id, snapshot.id)
          .WithHint("Choose another name, or add --replace to move it.")
          .Permanent();
    }
    LH_TRY(edit.SetTag(request_.name, snapshot.id, wanted.max_ref_age_ms));
    return true;
  }

  const Env& env_;
  const TagRequest& request_;
  std::optional<std::int64_t> chosen_;
  TagResult result_;
};

}  // namespace

Result<TagResult> Tag(const jobs::JobEnv& job, const TagRequest& request) {
  LH_TRY(CheckTagRequest(request));
  TagRun run(job.env, request);
  LH_TRY(CommitRefs(job, request.subject, [&](const catalog::LoadedTable& table, iceberg::MetadataEdit& edit) {
    return run.Edit(table.file.metadata, edit);
  }));
  TagResult result = run.TakeResult();
  if (result.kept_until && *result.kept_until <= job.env.clock.Now()) {
    job.env.events.Warn(
        fmt::format("{}: the next expiry removes the tag '{}'. Its age counts from the commit of its snapshot, and "
                    "passed its limit at {}. Run the command again with a longer --keep",
                    result.table, result.name, FormatSecond(*result.kept_until)));
  }
  return result;
}

}  // namespace lakehand::refs
