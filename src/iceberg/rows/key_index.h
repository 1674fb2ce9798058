#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/env.h"
#include "iceberg/rows/equality_key.h"
#include "iceberg/rows/key_run.h"

namespace lakehand::iceberg {

// NumberedFiles is a set of the delete files in a KeyIndex.
struct NumberedFiles {
  void Add(std::uint32_t file, std::int64_t sequence_number);
  [[nodiscard]] bool Has(std::uint32_t file) const { return file < members.size() && members[file]; }

  std::vector<bool> members;
  std::uint32_t first = UINT32_MAX;
  std::int64_t least_sequence_number = INT64_MAX;
};

// A KeyIndex holds the keys of any number of equality delete files, in a few sorted runs. New keys make a new run,
// which is merged with those that are not much larger. So with N keys, each is copied O(log N) times and a look-up
// reads O(log N) runs, however many files there are. Runs that do not fit in `memory_bytes` are spilled.
class KeyIndex {
 public:
  // A KeySink takes keys of the delete file with this number. It is thread-safe.
  using KeySink = std::function<Status(const EncodedKeys& keys, std::uint32_t file, std::int64_t sequence_number)>;

  KeyIndex(const Env& env, std::int64_t memory_bytes) : env_(env), memory_bytes_(memory_bytes) {}

  // Adds all the keys that `fill` passes to its sink or, after a failure, none. Only one thread at a time may call it.
  Status Add(const std::function<Status(const KeySink&)>& fill);
  // Sets the flag of each of `keys` that one of `files` holds. Any thread may call it, even during Add.
  Status MarkHeld(const EncodedKeys& keys, const NumberedFiles& files, std::span<std::uint8_t> flags) const;

 private:
  using Runs = std::vector<std::shared_ptr<const KeyRun>>;

  [[nodiscard]] Runs CurrentRuns() const;
  // Returns an empty run for this much, in memory if it fits beside `others`.
  [[nodiscard]] std::shared_ptr<KeyRun> NewRun(std::int64_t size_bytes, std::int64_t entries, const Runs& others) const;

  const Env& env_;
  std::int64_t memory_bytes_;
  mutable std::mutex mutex_;
  Runs runs_;  // The oldest run comes first, and is the largest.
};

}  // namespace lakehand::iceberg
