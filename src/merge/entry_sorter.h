#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "merge/shuffle.h"
#include "merge/sorted_runs.h"

namespace lakehand::merge {

// An EntrySorter brings the entries of each key together, by rank, in about `memory_bytes` however many they are. It
// keeps them in a nameless file of its own in the spill folder. `env` must outlive it.
class EntrySorter {
 public:
  EntrySorter(const Env& env, std::int64_t memory_bytes);

  // Copies `entry`. The rank's position must be text.
  Status Add(const KeyEntry& entry, const EntryRank& rank);
  // Passes each entry to `visit`, and each key to `end_key` after its last entry. Both last only for the call.
  Status Drain(const std::function<Status(const KeyEntry&)>& visit,
               const std::function<Status(std::string_view key)>& end_key) &&;

 private:
  const Env& env_;
  std::int64_t memory_bytes_;
  std::unique_ptr<Scratch> scratch_;
  BucketSorter sorter_;
  std::string bytes_;
};

}  // namespace lakehand::merge
