#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "iceberg/rows/position_file.h"
#include "iceberg/scan/scan_plan.h"

namespace lakehand::iceberg {

// A PositionCache finds the rows that position delete files and deletion vectors delete. It keeps the files that were
// used last, within `memory_bytes`. It is thread-safe.
class PositionCache {
 public:
  PositionCache(const Env& env, ObjectStore& store, std::int64_t memory_bytes)
      : env_(env), store_(store), memory_bytes_(memory_bytes) {}

  Result<PositionSet> DeletedIn(const ScanTask& task);

 private:
  using Key = std::pair<std::string, std::int64_t>;  // This is a file's path, and the offset of a vector in it.
  using Contents = std::shared_ptr<const PositionsByPath>;

  struct Slot {
    std::mutex loading;  // One thread reads the file, and the others wait for it.
    // `mutex_` guards these members.
    Contents contents;
    std::int64_t bytes = 0;
    std::list<Key>::iterator place;
  };

  // Returns null if the file has not been read, or has been dropped since.
  Contents Find(const Key& key);
  Result<Contents> Load(const ManifestEntry& file);
  void Keep(const Key& key, Slot& slot, Contents contents);

  const Env& env_;
  ObjectStore& store_;
  std::int64_t memory_bytes_;
  std::mutex mutex_;
  std::map<Key, std::shared_ptr<Slot>> slots_;
  std::list<Key> recent_;  // This has the slots with contents, and the one that was used last comes first.
  std::int64_t held_bytes_ = 0;
};

}  // namespace lakehand::iceberg
