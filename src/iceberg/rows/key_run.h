#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/scratch.h"

namespace lakehand::iceberg {

// A DeletedKey is one row of an equality delete file.
struct DeletedKey {
  std::uint32_t hash = 0;
  std::uint32_t file = 0;  // The reader numbers the delete files that it has read.
  std::int64_t sequence_number = 0;
  std::string_view key;

  // Returns whether this entry comes before `other` in a run: by hash, and then the newest first.
  [[nodiscard]] bool Precedes(const DeletedKey& other) const {
    return hash != other.hash ? hash < other.hash : sequence_number > other.sequence_number;
  }
};

// A KeyRun holds sorted entries, in memory or in scratch. A directory in memory says where each bucket of hashes
// starts, so finding a hash takes about one read. Once it is finished, many threads may read it.
class KeyRun {
 public:
  class Cursor;

  // Returns the bytes that an entry takes in a run.
  static std::int64_t BytesOf(const DeletedKey& entry);

  // The run is held in memory if `scratch` is null. It will have `size_bytes`, in at least one bucket.
  KeyRun(std::shared_ptr<Scratch> scratch, std::int64_t size_bytes, std::int64_t buckets);

  // Entries must be appended in their order.
  Status Append(const DeletedKey& entry);
  Status Finish();

  [[nodiscard]] bool is_spilled() const { return scratch_ != nullptr; }
  [[nodiscard]] std::int64_t size_bytes() const { return size_bytes_; }
  [[nodiscard]] std::int64_t entries() const { return entries_; }
  [[nodiscard]] std::int64_t buckets() const { return std::ssize(bucket_starts_); }
  // Every entry is from a file whose number lies from first_file() to last_file().
  [[nodiscard]] std::uint32_t first_file() const { return first_file_; }
  [[nodiscard]] std::uint32_t last_file() const { return last_file_; }

 private:
  [[nodiscard]] std::size_t BucketOf(std::uint32_t hash) const {
    return (std::uint64_t{hash} * bucket_starts_.size()) >> 32U;
  }
  Status SaveBlock(std::size_t size);
  Status ReadSpilled(std::int64_t offset, std::span<char> out) const;

  std::shared_ptr<Scratch> scratch_;
  std::string bytes_;                // This is the whole run, or the part that is not yet in scratch.
  std::vector<std::string> blocks_;  // These name the run's blocks in scratch. All but the last have the same size.
  std::vector<std::int64_t> bucket_starts_;
  std::size_t started_buckets_ = 0;
  std::int64_t size_bytes_ = 0;
  std::int64_t entries_ = 0;
  std::uint32_t first_file_ = UINT32_MAX;
  std::uint32_t last_file_ = 0;
};

// A Cursor reads a run's entries in order. After a failure it finds no more, so check status() at the end.
class KeyRun::Cursor {
 public:
  // `read_bytes` is how much of a spilled run it reads at once. `run` must outlive it.
  Cursor(const KeyRun& run, std::int64_t read_bytes) : run_(run), read_bytes_(read_bytes) {}

  // Reads the next entry, or returns false if there is none. Its key lasts until the next call.
  bool Next(DeletedKey& entry);
  // Moves to the first entry whose hash is at least `hash`. It is quickest if the hashes of the calls ascend.
  void Seek(std::uint32_t hash);
  [[nodiscard]] const Status& status() const { return status_; }

 private:
  // Returns `count` bytes from the cursor's offset on, or null after a failure.
  const char* Bytes(std::int64_t count);

  const KeyRun& run_;
  std::int64_t read_bytes_;
  std::int64_t offset_ = 0;
  std::uint32_t sought_hash_ = 0;
  std::int64_t sought_offset_ = 0;  // The last Seek ended here.
  std::string window_;
  std::int64_t window_offset_ = 0;
  Status status_;
};

}  // namespace lakehand::iceberg
