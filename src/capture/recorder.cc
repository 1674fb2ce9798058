#include "capture/recorder.h"

#include <algorithm>
#include <condition_variable>
#include <limits>
#include <map>
#include <mutex>
#include <utility>

#include "base/parallel.h"
#include "capture/file_names.h"
#include "capture/held_files.h"
#include "storage/conditional_write.h"
#include "storage/path.h"

namespace lakehand::capture {
namespace {

// Without a checkpoint there may only be what an attempt at the first commit has left.
Status CheckLocationIsUnused(ObjectStore& store, const std::string& location) {
  return store.ListEach(location, [&](std::span<ObjectInfo> files) -> Status {
    for (const ObjectInfo& file : files) {
      if (!changes::IsChangeFile(file.path) || NumberOfFile(file.path) == 1) continue;
      return Fail(ErrorKind::kUsage, "{} has no checkpoint, but holds files such as {}", location, file.path)
          .WithHint(fmt::format(
              "Set source.location to an empty folder. If {} was deleted, put it back, or else empty the folder and "
              "run `lakehand cdc reload`.",
              CheckpointPathOf(location)));
    }
    return {};
  });
}

// A writer is listed for as long as some table may have a file of it.
void UpdateWriters(Checkpoint& checkpoint, const std::optional<std::string>& writer_of_files) {
  std::vector<CommittedWriter>& writers = checkpoint.writers;
  if (writer_of_files) {
    std::erase_if(writers, [&](const CommittedWriter& writer) { return writer.id == *writer_of_files; });
    writers.push_back({*writer_of_files, checkpoint.number});
    std::ranges::sort(writers, {}, &CommittedWriter::id);
  }
  std::int64_t oldest = std::numeric_limits<std::int64_t>::max();
  for (const CapturedTable& table : checkpoint.tables)
    oldest = std::min(oldest, std::max(table.since, table.kept_from));
  std::erase_if(writers, [&](const CommittedWriter& writer) { return writer.last < oldest; });
}

}  // namespace

// Half of the memory is for the files that are being gathered, and half for those that are being written.
class Recorder::Impl {
 public:
  Impl(const Env& env, ObjectStore& store, std::string location, std::string kind)
      : env_(env),
        store_(store),
        location_(std::move(location)),
        kind_(std::move(kind)),
        half_bytes_(env.limits.memory_bytes / 8),
        held_(half_bytes_) {}

  Status Begin() {
    held_ = HeldFiles(half_bytes_);
    // The files of an abandoned attempt have the next number, and a commit under their id would make them count.
    if (!attempt_.files_of_table.empty()) writer_ = NewWriterId(env_.ids);
    StartAttempt();
    health_ = Load();
    return health_;
  }

  [[nodiscard]] const std::shared_ptr<const Checkpoint>& committed() const { return committed_; }
  Checkpoint& next() { return next_; }
  Recorded TakeRecorded() { return std::exchange(recorded_, {}); }

  [[nodiscard]] bool is_due() const {
    constexpr std::int64_t kDueBytes = 256 << 20;
    return attempt_.held_bytes >= kDueBytes || env_.clock.Now() - attempt_.begun >= std::chrono::seconds(30);
  }

  Status Add(const RulesPtr& table, changes::CapturedRows rows) {
    Lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_committing_ && writing_bytes_ < half_bytes_; });
    if (!health_) return health_;
    return Write(lock, held_.Add(table, std::move(rows)), 1);
  }

  Result<std::string> SetAside(std::string_view table, std::string_view name, std::string_view lines) {
    const std::string file = fmt::format("_set-aside/{}.jsonl", name);
    std::string path = JoinPath(FolderOf(location_, table), file);
    LH_TRY(store_.Put(path, lines));
    return path;
  }

  // No file is begun during a commit, since it would get that commit's number without being counted by it.
  Status Commit(const std::function<void(Checkpoint&)>& edit, std::span<const std::string> discarded) {
    Lock lock(mutex_);
    changed_.wait(lock, [&] { return !is_committing_; });
    is_committing_ = true;
    changed_.wait(lock, [&] { return writing_bytes_ == 0; });
    for (const std::string& table : discarded) held_.Drop(table);
    const int workers = std::min(env_.limits.requests, 4 * env_.limits.threads);
    if (health_ && Write(lock, held_.TakeAll(), workers)) {
      if (edit) edit(next_);
      health_ = Store(discarded);
    }
    is_committing_ = false;
    changed_.notify_all();
    return health_;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // An Attempt has the files that were begun since the last commit.
  struct Attempt {
    Time begun;
    std::map<std::string, std::int64_t> files_of_table;
    Recorded recorded;
    std::int64_t held_bytes = 0;
  };

  void StartAttempt() { attempt_ = Attempt{.begun = env_.clock.Now()}; }

  Status Load() {
    const std::string path = CheckpointPathOf(location_);
    Result<VersionedBytes> stored = store_.GetVersioned(path);
    if (stored.Is(ErrorKind::kNotFound)) {
      Status unused = CheckLocationIsUnused(store_, location_);
      if (unused) {
        GoOnFrom({.id = env_.ids.Uuid(), .kind = kind_}, std::nullopt);
        return {};
      }
      // The files may be those of another process, which has made the checkpoint meanwhile.
      stored = store_.GetVersioned(path);
      if (stored.Is(ErrorKind::kNotFound)) return unused;
    }
    if (!stored) return stored.error();
    Checkpoint checkpoint = LH_TRY(ParseCheckpoint(stored->bytes).In(path));
    if (checkpoint.kind != kind_) {
      return Fail(ErrorKind::kUsage, "{} holds changes that were captured from {}, not from {}", location_,
                  checkpoint.kind, kind_)
          .WithHint("Give each pipeline a source.location of its own.");
    }
    GoOnFrom(std::move(checkpoint), stored->version);
    return {};
  }

  void GoOnFrom(Checkpoint checkpoint, std::optional<std::string> version) {
    // Should an older checkpoint have been put back, the writer's later files must not count again.
    if (!version || version != version_) writer_ = NewWriterId(env_.ids);
    next_ = checkpoint;
    committed_ = std::make_shared<const Checkpoint>(std::move(checkpoint));
    version_ = std::move(version);
  }

  // Names the files while it has the lock, which keeps their order, and releases it while it writes them.
  Status Write(Lock& lock, const std::vector<HeldFile>& files, int workers) {
    if (files.empty()) return {};
    std::vector<std::string> paths;
    std::int64_t held_bytes = 0;
    for (const HeldFile& file : files) {
      const FileName name{committed_->number + 1, writer_, attempt_.recorded.files++};
      paths.push_back(JoinPath(FolderOf(location_, file.table->name), name.Format()));
      ++attempt_.files_of_table[file.table->name];
      for (const changes::CapturedRows& batch : file.batches) attempt_.recorded.rows += std::ssize(batch.ops);
      held_bytes += file.held_bytes;
    }
    attempt_.held_bytes += held_bytes;
    writing_bytes_ += held_bytes;
    lock.unlock();
    std::vector<std::int64_t> sizes(files.size());
    const Status written = ParallelFor(env_, files.size(), workers, [&](std::size_t i) -> Status {
      sizes[i] = LH_TRY(changes::WriteCapturedFile(store_, paths[i], files[i].table->source, files[i].batches));
      return {};
    });
    lock.lock();
    for (const std::int64_t size_bytes : sizes) attempt_.recorded.size_bytes += size_bytes;
    writing_bytes_ -= held_bytes;
    if (health_) health_ = written;
    changed_.notify_all();
    return health_;
  }

  // Sets the members that the recorder keeps, all but the checkpoint's own number, time and writers.
  void CountFiles(std::span<const std::string> discarded) {
    const std::int64_t number = committed_->number + 1;
    std::ranges::sort(next_.tables, {}, [](const CapturedTable& table) { return table.source.name(); });
    for (CapturedTable& table : next_.tables) {
      const std::string name = table.source.name();
      const CapturedTable* before = committed_->Find(name);
      const auto begun = attempt_.files_of_table.find(name);
      // A table that was left out for a time has old files, which must not count again.
      table.since = before != nullptr ? before->since : number;
      table.files = before != nullptr ? before->files : 0;
      if (begun != attempt_.files_of_table.end()) table.files += begun->second;
      if (!std::ranges::contains(discarded, name)) continue;
      table.since = number + 1;
      table.files = 0;
    }
  }

  Status Store(std::span<const std::string> discarded) {
    next_.id = committed_->id;
    next_.kind = kind_;
    next_.number = committed_->number;
    next_.written_at_us = committed_->written_at_us;
    next_.writers = committed_->writers;
    CountFiles(discarded);
    const bool has_files = !attempt_.files_of_table.empty();
    if (has_files || Json(next_) != Json(*committed_)) {
      ++next_.number;
      next_.written_at_us = env_.clock.Now().time_since_epoch().count();
      UpdateWriters(next_, has_files ? std::optional(writer_) : std::nullopt);
      version_ = LH_TRY(PutNext());
      committed_ = std::make_shared<const Checkpoint>(next_);
    }
    recorded_.rows += attempt_.recorded.rows;
    recorded_.files += attempt_.recorded.files;
    recorded_.size_bytes += attempt_.recorded.size_bytes;
    StartAttempt();
    return {};
  }

  Result<std::string> PutNext() {
    const Time deadline = env_.clock.Now() + std::chrono::minutes(1);
    Result<std::string> version =
        PutIfUntil(env_, store_, CheckpointPathOf(location_), DumpJson(Json(next_)), version_, deadline);
    if (!version.Is(ErrorKind::kConflict)) return version;
    return Fail(ErrorKind::kConflict, "another process is capturing into {}", location_)
        .WithHint("Nothing is lost. Run the command again, or leave the work to that process.");
  }

  const Env& env_;
  ObjectStore& store_;
  std::string location_;
  std::string kind_;
  std::int64_t half_bytes_;

  // Add and Commit use the remaining members only while they have the lock.
  std::mutex mutex_;
  std::condition_variable changed_;
  HeldFiles held_;
  std::int64_t writing_bytes_ = 0;
  bool is_committing_ = false;
  // After a failure, rows may be missing, so no thread may commit.
  Status health_ = Fail(ErrorKind::kFailed, "the capture has not begun");
  std::string writer_;
  Attempt attempt_;
  std::shared_ptr<const Checkpoint> committed_ = std::make_shared<const Checkpoint>();
  std::optional<std::string> version_;
  Checkpoint next_;
  Recorded recorded_;
};

Recorder::Recorder(const Env& env, ObjectStore& store, std::string location, std::string kind)
    : impl_(std::make_unique<Impl>(env, store, std::move(location), std::move(kind))) {}
Recorder::~Recorder() = default;

Status Recorder::Begin() { return impl_->Begin(); }
std::shared_ptr<const Checkpoint> Recorder::committed() const { return impl_->committed(); }
Checkpoint& Recorder::next() { return impl_->next(); }
Status Recorder::Add(const RulesPtr& table, changes::CapturedRows rows) { return impl_->Add(table, std::move(rows)); }
bool Recorder::is_due() const { return impl_->is_due(); }
Status Recorder::Commit(const std::function<void(Checkpoint&)>& edit) { return impl_->Commit(edit, {}); }
Status Recorder::Discard(std::span<const std::string> tables) { return impl_->Commit({}, tables); }
Recorded Recorder::TakeRecorded() { return impl_->TakeRecorded(); }

Result<std::string> Recorder::SetAside(std::string_view table, std::string_view name, std::string_view lines) {
  return impl_->SetAside(table, name, lines);
}

}  // namespace lakehand::capture
