#include "hudi/table_writer.h"

#include <algorithm>

#include "base/parallel.h"
#include "hudi/markers.h"
#include "hudi/renewal.h"
#include "hudi/rollback.h"
#include "hudi/timeline_records.h"
#include "storage/conditional_write.h"
#include "storage/path.h"

namespace lakehand::hudi {
namespace {

// The writer of a rolled-back instant may still wake for this long after the rollback.
constexpr Duration kRollbackMemory = std::chrono::days(7);

// The staged body is named and marked like a base file, so that if Spark rolls the commit back, it deletes the body
// too.
BaseFile StagedBody(const InstantTime& instant) { return {".hoodie/.lakehand", "commit", "0-0-0", instant}; }

void EndWrite(LeaseRecord& lease) {
  lease.instant = {};
  lease.action.clear();
  lease.decided = false;
  lease.next_state.clear();
}

// Creates a file of the timeline. Succeeds if an earlier run has created it with the same content.
Status PutNew(const Env& env, ObjectStore& store, const std::string& path, std::string_view bytes) {
  const auto written = PutIfUntil(env, store, path, bytes, std::nullopt, env.clock.Now() + kLeaseTerm);
  if (written) return {};
  if (!written.Is(ErrorKind::kConflict)) return written.error();
  const auto stored = store.Get(path);
  if (stored && *stored == bytes) return {};
  return written.error();
}

}  // namespace

TableWriter::TableWriter(const Env& env, ObjectStore& store, std::string location, std::unique_ptr<Lease> lease)
    : TableReader(store, std::move(location), std::move(lease)), env_(env) {}

Result<std::unique_ptr<TableWriter>> TableWriter::Open(const Env& env, ObjectStore& store,
                                                       const std::string& location) {
  auto lease = LH_TRY(Lease::Read(env, store, location));
  auto writer = std::make_unique<TableWriter>(env, store, location, std::move(lease));
  LH_TRY(writer->Reload());
  return writer;
}

Status TableWriter::CheckCanWrite() const {
  LH_TRY(lease_->CheckFree());
  return table_ ? table_->config().CheckWritable().In(location_) : Status();
}

Result<std::optional<Instant>> TableWriter::FindForeignPending() const {
  for (const Instant& instant : table_ ? table_->timeline().pending() : std::vector<Instant>()) {
    if (!LH_TRY(OwnInstantOf(instant))) return instant;
  }
  return std::nullopt;
}

Status TableWriter::Lock() { return lease_->held() ? lease_->CheckHeld() : lease_->Take(); }

// A writer that wakes after its rollback can leave one more file on the timeline, so rolled-back instants count too.
Result<std::optional<InstantTime>> TableWriter::OwnInstantOf(const Instant& pending) const {
  const LeaseRecord record = lease();
  InstantTime write = pending.action == kRollback ? LH_TRY(RollbackTarget(*table_, pending)) : pending.time;
  if (write.empty() || (write != record.instant && !std::ranges::contains(record.rolled_back, write)))
    return std::nullopt;
  return write;
}

Status TableWriter::Recover() {
  if (!table_) return {};
  LH_TRY(table_->config().CheckWritable().In(location_));
  if (const LeaseRecord record = lease(); !record.instant.empty()) {
    LH_TRY(Lock());
    LH_TRY(Reload());
    const bool stands = record.decided && LH_TRY(CanStillComplete());
    LH_TRY(stands ? Complete() : Undo(record.instant));
    if (!stands) env_.events.Warn(fmt::format("{}: rolled back the unfinished write {}", location_, record.instant));
  }
  for (const Instant& pending : table_->timeline().pending()) {
    const auto write = LH_TRY(OwnInstantOf(pending));
    if (!write) continue;
    LH_TRY(Lock());
    LH_TRY(Undo(*write));
  }
  return {};
}

// Spark knows nothing of the decision, and may have written to the table since.
Result<bool> TableWriter::CanStillComplete() {
  const InstantTime time = lease().instant;
  const Timeline& timeline = table_->timeline();
  const Instant* instant = timeline.Find(time);
  if (instant != nullptr && instant->completed()) return true;
  if (instant != nullptr && timeline.newest() != time) return false;
  return Exists(*store_, StagedBodyPath(time));
}

Status TableWriter::Complete() {
  const LeaseRecord record = lease();
  const Instant* instant = table_->timeline().Find(record.instant);
  if (instant != nullptr && !instant->completed()) {
    const std::string body = LH_TRY(store_->Get(StagedBodyPath(record.instant)));
    LH_TRY(PutNew(env_, *store_,
                  table_->TimelinePath(TimelineFileName(record.instant, record.action, State::kCompleted)), body));
  }
  LH_TRY(lease_->Change([](LeaseRecord& lease) {
    lease.state = lease.next_state;
    EndWrite(lease);
  }));
  return Reload();
}

Status TableWriter::Undo(const InstantTime& instant) {
  LH_TRY(lease_->Change([&](LeaseRecord& lease) {
    if (!std::ranges::contains(lease.rolled_back, instant)) lease.rolled_back.push_back(instant);
    lease.instant = instant;
    lease.decided = false;
  }));
  // An interrupted run rolls back too, so that it leaves the table free for Spark.
  const Cancellation never;
  LH_TRY(RollBack({env_.clock, env_.ids, env_.events, never, env_.limits}, *table_, instant, NewInstant()));
  LH_TRY(lease_->Change(EndWrite));
  return Reload();
}

Status TableWriter::RollBackForeign(const InstantTime& instant) {
  const Instant* found = table_ ? table_->timeline().Find(instant) : nullptr;
  if (found == nullptr) return {};
  if (found->completed()) {
    return Fail(ErrorKind::kUsage, "instant {} of {} is complete; only a pending one can be rolled back", instant,
                location_);
  }
  LH_TRY(table_->config().CheckWritable().In(location_));
  const InstantTime target = found->action == kRollback ? LH_TRY(RollbackTarget(*table_, *found)) : instant;
  const Instant* undone = table_->timeline().Find(target);
  if ((!found->writes_data() && found->action != kRollback && found->action != "clean") ||
      (undone != nullptr && undone->completed())) {
    return Fail(ErrorKind::kUnsupported, "the pending {} at {} of {} can only be finished by Hudi itself",
                found->action, instant, location_);
  }
  LH_TRY(Lock());
  if (found->action != "clean" && !target.empty()) return Undo(target);
  // A clean removes only files that no reader needs, and our own cleaner takes what it left.
  LH_TRY(RemovePending(*table_, *found));
  return Reload();
}

Status TableWriter::SaveConfig(const TableConfig& config) {
  LH_TRY(Lock());
  LH_TRY(config.Save(*store_, location_));
  return Reload();
}

InstantTime TableWriter::NewInstant() const {
  const LeaseRecord record = lease();
  InstantTime newest = std::max(table_->timeline().newest(), InstantOfStateFile(record.state));
  for (const InstantTime& time : record.rolled_back) newest = std::max(newest, time);
  const Time now = env_.clock.Now();
  if (newest > InstantTime::At(now + std::chrono::minutes(1))) {
    env_.events.Warn(fmt::format("{}: instant {} lies in the future; run its other writers in UTC", location_, newest));
  }
  return InstantTime::Next(now, newest);
}

std::string TableWriter::StagedBodyPath(const InstantTime& instant) const {
  return JoinPath(location_, StagedBody(instant).path());
}

Result<std::string> TableWriter::WriteState(const InstantTime& instant, const PendingCommit& pending_commit,
                                            InstantTime commit) {
  JobState next{.version = pending_commit.state_version,
                .commit = std::move(commit),
                .files = pending_commit.state_files,
                .content = pending_commit.state};
  for (const std::string& file : state_.files) {
    if (!std::ranges::contains(next.files, file)) next.superseded.push_back(file);
  }
  if (const std::string current = lease().state; !current.empty()) next.superseded.push_back(current);
  std::string name = fmt::format("{}-{}.json", instant, env_.ids.Uuid());
  LH_TRY(store_->Put(StatePath(location_, name), DumpJson(next)));
  return name;
}

Status TableWriter::SaveState(const std::function<Result<PendingCommit>(const InstantTime&)>& write) {
  LH_CHECK(table_.has_value());
  LH_TRY(Lock());
  const InstantTime instant = NewInstant();
  const PendingCommit pending_commit = LH_TRY(write(instant));
  const std::string name = LH_TRY(WriteState(instant, pending_commit, table_->timeline().last_commit()));
  LH_TRY(lease_->Change([&](LeaseRecord& lease) { lease.state = name; }));
  return Reload();
}

Status TableWriter::AddPartitions(const std::set<std::string>& partitions, const InstantTime& instant) {
  const std::vector<std::string> list(partitions.begin(), partitions.end());
  return ParallelFor(env_, list.size(), env_.limits.requests, [&](std::size_t i) {
    const auto depth = list[i].empty() ? 0 : std::ranges::count(list[i], '/') + 1;
    return store_->Put(
        table_->Path(JoinPath(list[i], kPartitionMetadataFile)),
        FormatProperty("commitTime", instant.text()) + FormatProperty("partitionDepth", std::to_string(depth)));
  });
}

Status TableWriter::Begin(const InstantTime& instant, std::string_view action, std::string_view operation) {
  LH_TRY(lease_->Change([&](LeaseRecord& lease) {
    lease.instant = instant;
    lease.action = action;
  }));
  const std::string request = action == kReplaceCommit ? LH_TRY(EncodeReplaceRequest(operation)) : "";
  LH_TRY(PutNew(env_, *store_, table_->TimelinePath(TimelineFileName(instant, action, State::kRequested)), request));
  LH_TRY(store_->Put(table_->Path(".hoodie/.heartbeat/" + instant.text()), ""));
  return PutNew(env_, *store_, table_->TimelinePath(TimelineFileName(instant, action, State::kInflight)),
                CommitMetadata{.operation = std::string(operation)}.Format(action));
}

// Spark honours no lease of ours, so look for its traces at the last moment.
Status TableWriter::CheckUndisturbed(const InstantTime& instant) {
  const Table before = *table_;
  table_ = LH_TRY(Table::Open(*store_, location_));
  const Instant* ours = table_->timeline().Find(instant);
  bool undisturbed = table_->config() == before.config() && ours != nullptr && ours->files.contains(State::kInflight);
  for (const Instant& other : table_->timeline().instants()) {
    undisturbed &= other.time == instant || std::ranges::contains(before.timeline().instants(), other);
  }
  if (undisturbed) return {};
  return Fail(ErrorKind::kConflict, "another writer changed {} during this run", location_)
      .WithHint("Writers must take turns. Run the command again.");
}

Status TableWriter::Decide(const InstantTime& instant, std::string_view action, const PendingCommit& pending_commit) {
  const std::string state = LH_TRY(WriteState(instant, pending_commit, instant));
  LH_TRY(Mark(*store_, location_, StagedBody(instant), true));
  LH_TRY(store_->Put(StagedBodyPath(instant), pending_commit.commit.Format(action)));
  if (const auto rolled_back = lease().rolled_back; !rolled_back.empty()) {
    const FileListing listing = LH_TRY(FileListing::Load(*store_, location_));
    for (const BaseFile& file : listing.files) {
      if (std::ranges::contains(rolled_back, file.instant)) LH_TRY(store_->Delete(table_->Path(file.path())));
    }
  }
  LH_TRY(CheckUndisturbed(instant));
  LH_TRY(env_.cancellation.Check());
  const InstantTime forget_before = InstantTime::At(env_.clock.Now() - kRollbackMemory);
  return lease_->Change([&](LeaseRecord& lease) {
    lease.decided = true;
    lease.next_state = state;
    std::erase_if(lease.rolled_back, [&](const InstantTime& time) { return time < forget_before; });
  });
}

Result<InstantTime> TableWriter::Commit(std::string_view action, std::string_view operation,
                                        const std::function<Result<PendingCommit>(const InstantTime&)>& write) {
  LH_CHECK(table_.has_value());
  if (!lease().instant.empty())
    return Fail(ErrorKind::kConflict, "an earlier write to {} is not settled yet", location_);
  LH_TRY(Lock());
  InstantTime instant = NewInstant();
  const Status decided = [&]() -> Status {
    LH_TRY(Begin(instant, action, operation));
    PendingCommit pending_commit = LH_TRY(write(instant));
    pending_commit.commit.operation = operation;
    return Decide(instant, action, pending_commit);
  }();
  if (!decided) {
    if (!lease_->held()) return decided.error();
    Status undone = Reload();
    if (undone) undone = Undo(instant);
    if (!undone) env_.events.Warn(fmt::format("the next run will roll back {}: {}", instant, undone.error().message));
    // The lease is still ours and holds no decision, so whichever write was in doubt, the commit has certainly failed.
    return decided.Is(ErrorKind::kUnknown) ? decided.error().As(ErrorKind::kFailed) : decided.error();
  }
  if (const Status completed = Complete(); !completed) {
    return completed.error()
        .As(ErrorKind::kUnknown)
        .In(fmt::format("commit {} is decided, but may not show yet", instant))
        .WithHint("Nothing was deleted. Run the command again to complete it.");
  }
  return instant;
}

}  // namespace lakehand::hudi
