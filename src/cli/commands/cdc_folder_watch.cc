#include "cli/commands/cdc_folder_watch.h"

#include <atomic>
#include <vector>

#include <xxhash.h>

#include "jobs/cdc/target/target.h"

namespace lakehand::cli {
namespace {

// WarningSpy passes events on, and sets `has_warned` at a warning.
class WarningSpy final : public Events {
 public:
  WarningSpy(Events& run, std::atomic<bool>& has_warned) : run_(run), has_warned_(has_warned) {}

  void Warn(std::string_view message) override {
    has_warned_ = true;
    run_.Warn(message);
  }
  void Alert(std::string_view message) override {
    has_warned_ = true;
    run_.Alert(message);
  }
  void Trace(std::string_view message) override { run_.Trace(message); }
  void BeginStep(std::string_view label, std::int64_t total, Unit unit) override { run_.BeginStep(label, total, unit); }
  void Advance(std::int64_t amount) override { run_.Advance(amount); }

 private:
  Events& run_;
  std::atomic<bool>& has_warned_;
};

Result<cdc::IngestResult> IngestNotingWarnings(const cdc::Context& context, const cdc::IngestOptions& options,
                                               std::atomic<bool>& has_warned) {
  const Env& outer = context.env();
  WarningSpy events(outer.events, has_warned);
  Env env{outer.clock, outer.ids, events, outer.cancellation, outer.limits};
  const jobs::JobEnv job{env, context.job.executor, context.job.dry_run};
  const auto widen = [&](std::int64_t size_bytes) -> Status {
    LH_TRY(context.MakeRoomFor(size_bytes));
    env.limits = outer.limits;
    return {};
  };
  return cdc::Ingest({job, context.store, context.pipeline, widen}, options);
}

std::uint64_t DigestOfListing(const std::vector<ObjectInfo>& listing) {
  std::uint64_t digest = 0;
  for (const ObjectInfo& file : listing) {
    const std::string text =
        fmt::format("{} {} {} {}", file.size_bytes, file.modified.time_since_epoch().count(), file.etag, file.path);
    digest = XXH3_64bits_withSeed(text.data(), text.size(), digest);
  }
  return digest;
}

}  // namespace

Result<cdc::IngestResult> FolderWatch::Ingest(PipelineTurn& turn, ObjectStore& store, cdc::IngestOptions options) {
  const Env& env = turn.job().env;
  const Time began = env.clock.Now();
  options.listed_version = LH_TRY(cdc::ReadBronzeVersion(env, store, turn.pipeline()));
  const std::vector<ObjectInfo> listing = LH_TRY(store.List(turn.pipeline().source_location, Depth::kAllFiles));
  options.listing = &listing;
  const std::uint64_t digest = DigestOfListing(listing);
  if (began < until_ && digest == listing_digest_ && options.listed_version == table_version_)
    return cdc::IngestResult{.cleaned = {.stored_bytes = stored_bytes_}};

  until_ = Time();
  const cdc::Context context = LH_TRY(turn.Open());
  std::atomic<bool> has_warned = false;
  cdc::IngestResult result = LH_TRY(IngestNotingWarnings(context, options, has_warned));
  // An ingest warns of each file that it leaves waiting, and of each follow-up that it leaves unfinished.
  if (has_warned || result.table_version.empty()) return result;
  until_ = began + std::chrono::hours(1);  // Some cleaning falls due by time alone.
  listing_digest_ = digest;
  table_version_ = result.table_version;
  stored_bytes_ = result.cleaned.stored_bytes;
  return result;
}

}  // namespace lakehand::cli
