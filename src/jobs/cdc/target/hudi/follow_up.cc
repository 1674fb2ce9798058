#include <algorithm>
#include <set>
#include <utility>

#include "hudi/cleanup.h"
#include "jobs/cdc/target/hudi/publish.h"
#include "jobs/cdc/target/hudi/table.h"

namespace lakehand::cdc {
namespace {

// Returns the partitions that hold live files, and still will after `plan`.
std::set<std::string> LastingPartitions(const hudi::Table& table, const hudi::FileView& view,
                                        const hudi::CleanupPlan& plan) {
  std::set<std::string> partitions;
  for (const hudi::BaseFile& file : view.Live()) partitions.insert(file.partition);
  std::erase_if(partitions, [&](const std::string& path) {
    return std::ranges::contains(plan.empty_partitions, table.Path(path));
  });
  return partitions;
}

// Brings the catalog's entry up to date first, so that the plan deletes no partition that the catalog lists.
Result<hudi::CleanupPlan> PublishAndPlanCleanup(const Context& context, hudi::TableWriter& writer, Tier tier,
                                                hudi::FileView view) {
  const Env& env = context.env();
  const hudi::CleanupPolicy policy{context.pipeline.bronze.keep_versions, context.pipeline.keep_superseded};
  hudi::CleanupPlan plan = LH_TRY(hudi::PlanCleanup(env, writer, view, policy));
  const std::optional<catalog::TableRef>& entry = EntryNameOf(context.pipeline, tier);
  if (!entry || context.job.dry_run) return plan;
  const PublishResult published = LH_TRY(Publish(env, *entry, writer, LastingPartitions(*writer.table(), view, plan)));
  if (!published.drop_denied) return plan;

  env.events.Warn(fmt::format("{}: dropped partitions keep their files while the catalog lists them: {}",
                              writer.location(), published.drop_denied->message));
  const auto is_listed = [&](const std::string& partition) { return published.still_listed.contains(partition); };
  std::erase_if(view.groups, [&](const hudi::FileGroup& group) { return is_listed(group.versions.front().partition); });
  std::erase_if(view.partitions, is_listed);
  plan = LH_TRY(hudi::PlanCleanup(env, writer, view, policy));
  plan.archived.clear();  // Only the timeline hides the files of those partitions from readers.
  return plan;
}

}  // namespace

Result<Cleaned> HudiTable::FollowUp(bool must_clean) {
  hudi::TableWriter& writer = *writer_;
  if (writer.table() == nullptr) return Cleaned();
  const Env& env = context_.env();
  // Only a commit makes sure that no other engine has written since the listing.
  if (!std::exchange(has_kept_listing_, false) || hudi::NeedsFreshListing(writer.table()->timeline())) files_.reset();
  LH_TRY(EnsureListed());
  const hudi::CleanupPlan plan =
      LH_TRY(PublishAndPlanCleanup(context_, writer, tier_, std::exchange(files_, std::nullopt).value()));
  const Status done = context_.job.dry_run ? Status() : hudi::RunCleanup(env, writer, plan);
  if (done)
    return Cleaned{plan.data_files(), plan.freed_bytes, std::ssize(plan.archived),
                   plan.stored_bytes - plan.freed_bytes};
  if (done.Is(ErrorKind::kInterrupted) || (must_clean && !done.Is(ErrorKind::kDenied))) return done.error();
  env.events.Warn(fmt::format("{}: old files stay until a later run: {}", writer.location(), done.error().message));
  return Cleaned{.stored_bytes = plan.stored_bytes};
}

}  // namespace lakehand::cdc
