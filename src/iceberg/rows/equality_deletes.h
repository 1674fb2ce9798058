#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "iceberg/rows/key_index.h"
#include "iceberg/rows/projection.h"

namespace lakehand::iceberg {

// An EqualityMatcher finds the rows of one data file that some equality delete files delete.
class EqualityMatcher {
 public:
  // Returns the data file's columns that Mark needs.
  [[nodiscard]] StoredColumns Columns() const;
  [[nodiscard]] bool empty() const { return groups_.empty(); }
  // Sets the flag of each of `rows` that is deleted.
  Status Mark(const StoredRows& rows, std::span<std::uint8_t> flags) const;

 private:
  friend class EqualityDeletes;

  // A Group is the files that have the same key columns and the same partition. One look-up serves them all.
  struct Group {
    Projection key;
    std::uint64_t seed = 0;
    NumberedFiles files;
  };

  const KeyIndex* index_ = nullptr;
  std::vector<Group> groups_;
};

// EqualityDeletes reads each equality delete file of a table once, into one index. It is thread-safe.
class EqualityDeletes {
 public:
  // The key columns have their types from the first of `schemas` that has them. The references must outlive this
  // object.
  EqualityDeletes(const Env& env, ObjectStore& store, const ProjectionRules& rules, std::vector<Schema> schemas,
                  std::int64_t memory_bytes)
      : env_(env), store_(store), rules_(rules), schemas_(std::move(schemas)), index_(env, memory_bytes) {}

  // Reads those of `files` that are new, and returns a matcher for exactly `files`. `stored` is the schema of the data
  // file. The matcher must not outlive this object.
  Result<EqualityMatcher> MatcherFor(std::span<const ManifestEntry* const> files, const ManifestEntry& data_file,
                                     const arrow::Schema& stored);

 private:
  struct Indexed {
    std::uint32_t number = 0;
    std::int64_t sequence_number = 0;
    const WantedColumns* key = nullptr;
    // The seed stands for the key columns and the partition. It keeps apart the equal keys of different partitions.
    std::uint64_t seed = 0;
  };

  using Groups = std::map<std::pair<std::uint64_t, const WantedColumns*>, NumberedFiles>;  // By seed and key columns.

  // Adds those of `files` that are in the index to their groups, and returns the others, each once.
  std::vector<const ManifestEntry*> GroupIndexed(std::span<const ManifestEntry* const> files, Groups& groups);
  Status AddToIndex(std::span<const ManifestEntry* const> files);
  Result<Indexed> Describe(const ManifestEntry& file);
  Status ReadKeys(const ManifestEntry& file, const Indexed& indexed, const KeyIndex::KeySink& sink) const;

  const Env& env_;
  ObjectStore& store_;
  const ProjectionRules& rules_;
  std::vector<Schema> schemas_;
  KeyIndex index_;

  std::mutex adding_;  // The thread that holds this adds to the index, and owns the next two members.
  std::map<std::vector<std::int64_t>, WantedColumns> keys_;
  std::uint32_t next_number_ = 0;

  std::mutex mutex_;
  std::unordered_map<std::string, Indexed> indexed_;  // The keys are paths.
};

}  // namespace lakehand::iceberg
