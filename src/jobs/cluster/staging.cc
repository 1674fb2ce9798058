#include "jobs/cluster/staging.h"

#include "base/parallel.h"
#include "storage/path.h"

namespace lakehand::cluster {
namespace {

class SharedScratch final : public Scratch {
 public:
  SharedScratch(const Env& env, ObjectStore& store, std::string folder)
      : env_(env), store_(store), folder_(std::move(folder)) {}

  Result<std::string> Save(std::string bytes) override {
    std::string name = env_.ids.Uuid();
    LH_TRY(store_.Put(LH_TRY(PathOf(name)), bytes));
    return name;
  }

  Status Read(const std::string& name, std::int64_t offset, std::span<char> out) override {
    return store_.GetRange(LH_TRY(PathOf(name)), offset, out);
  }

  Status ReadMany(std::span<const Range> ranges) override {
    return ParallelFor(env_, ranges.size(), env_.limits.requests,
                       [&](std::size_t i) { return Read(ranges[i].name, ranges[i].offset, ranges[i].out); });
  }

 private:
  [[nodiscard]] Result<std::string> PathOf(const std::string& name) const {
    if (folder_.empty()) return Fail(ErrorKind::kFailed, "this job has no staging folder");
    return StagedPath(folder_, name);
  }

  const Env& env_;
  ObjectStore& store_;
  std::string folder_;
};

}  // namespace

std::string StagedPath(const std::string& folder, std::string_view name) {
  return JoinPath(JoinPath(folder, name.substr(0, 2)), name);
}

std::vector<std::string> StagingSubfolders(const std::string& folder) {
  std::vector<std::string> subfolders;
  for (int digits = 0; digits <= 0xFF; ++digits) subfolders.push_back(JoinPath(folder, fmt::format("{:02x}", digits)));
  return subfolders;
}

std::unique_ptr<Scratch> MakeSharedScratch(const Env& env, ObjectStore& store, std::string folder) {
  return std::make_unique<SharedScratch>(env, store, std::move(folder));
}

class StagingStore::Writer final : public ObjectWriter {
 public:
  Writer(StagingStore& store, StagedFile file, std::unique_ptr<ObjectWriter> writer)
      : store_(store), file_(std::move(file)), writer_(std::move(writer)) {}

  Status Append(std::string_view bytes) override {
    file_.size_bytes += std::ssize(bytes);
    return writer_->Append(bytes);
  }

  Status Finish() override {
    LH_TRY(writer_->Finish());
    store_.Record(std::move(file_));
    return {};
  }

 private:
  StagingStore& store_;
  StagedFile file_;
  std::unique_ptr<ObjectWriter> writer_;
};

Result<std::unique_ptr<ObjectWriter>> StagingStore::Create(const std::string& path) {
  StagedFile file{.path = path, .staged = env_.ids.Uuid()};
  auto writer = LH_TRY(store_.Create(StagedPath(folder_, file.staged)));
  return std::make_unique<Writer>(*this, std::move(file), std::move(writer));
}

Status StagingStore::Put(const std::string& path, std::string_view bytes) {
  if (!bytes.empty()) return ObjectStore::Put(path, bytes);  // NOLINT(bugprone-parent-virtual-call)
  Record({.path = path});
  return {};
}

std::vector<StagedFile> StagingStore::TakeFiles() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(files_, {});
}

Result<ObjectStore*> StagingStore::Target(const std::string& path) {
  return Fail(ErrorKind::kFailed, "{}: a task on another machine can only write new files", path);
}

void StagingStore::Record(StagedFile file) {
  const std::scoped_lock lock(mutex_);
  files_.push_back(std::move(file));
}

}  // namespace lakehand::cluster
