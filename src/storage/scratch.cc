#include "storage/scratch.h"

#include <algorithm>
#include <deque>
#include <list>
#include <mutex>

#include "base/text.h"
#include "storage/posix_file.h"

namespace lakehand {
namespace {

class SpillingScratch final : public Scratch {
 public:
  SpillingScratch(std::int64_t memory_bytes, std::string spill_folder)
      : free_bytes_(memory_bytes), spill_folder_(std::move(spill_folder)) {}

  Result<std::string> Save(std::string bytes) override {
    std::unique_lock lock(mutex_);
    const std::int64_t size_bytes = std::ssize(bytes);
    std::string name = std::to_string(blobs_.size());
    if (const auto held_bytes = static_cast<std::int64_t>(bytes.capacity()); held_bytes <= free_bytes_) {
      free_bytes_ -= held_bytes;
      blobs_.push_back({size_bytes, std::move(bytes)});
      return name;
    }
    // Writes to one file wait for each other, so each gets a file that no other is writing.
    auto spill = std::ranges::find(spills_, false, &Spill::is_busy);
    if (spill == spills_.end()) {
      spill = spills_.insert(spill, {LH_TRY(WithSpillHint(PosixFile::Anonymous(spill_folder_)))});
    }
    const std::int64_t offset = std::exchange(spill->size_bytes, spill->size_bytes + size_bytes);
    blobs_.push_back({size_bytes, {}, &spill->file, offset});
    spill->is_busy = true;
    lock.unlock();
    const Status written = spill->file.WriteAt(offset, bytes);
    lock.lock();
    spill->is_busy = false;
    LH_TRY(WithSpillHint(written));
    return name;
  }

  Status Read(const std::string& name, std::int64_t offset, std::span<char> out) override {
    std::unique_lock lock(mutex_);
    const std::int64_t index = ParseInt(name).value_or(-1);
    if (index < 0 || index >= std::ssize(blobs_)) return Fail(ErrorKind::kNotFound, "no scratch is named '{}'", name);
    const Blob& blob = blobs_[index];
    lock.unlock();
    if (offset < 0 || std::ssize(out) > blob.size_bytes - offset) {
      return Fail(ErrorKind::kCorrupt, "scratch '{}' ends before byte {}", name, offset + std::ssize(out));
    }
    if (blob.file != nullptr) return WithSpillHint(blob.file->ReadAt(blob.file_offset + offset, out));
    blob.bytes.copy(out.data(), out.size(), offset);
    return {};
  }

 private:
  struct Blob {
    std::int64_t size_bytes = 0;
    std::string bytes;
    PosixFile* file = nullptr;  // It is set if the bytes are not in memory.
    std::int64_t file_offset = 0;
  };

  struct Spill {
    PosixFile file;
    std::int64_t size_bytes = 0;
    bool is_busy = false;
  };

  template <typename T>
  static Result<T> WithSpillHint(Result<T> result) {
    if (result) return result;
    return result.error().As(ErrorKind::kFailed).WithHint("Give --spill-dir a folder with room, or raise --memory.");
  }

  std::mutex mutex_;
  std::deque<Blob> blobs_;  // A deque keeps a blob in place while others are added.
  std::int64_t free_bytes_;
  std::string spill_folder_;
  std::list<Spill> spills_;
};

}  // namespace

std::unique_ptr<Scratch> MakeSpillingScratch(std::int64_t memory_bytes, std::string spill_folder) {
  return std::make_unique<SpillingScratch>(memory_bytes, std::move(spill_folder));
}

}  // namespace lakehand
