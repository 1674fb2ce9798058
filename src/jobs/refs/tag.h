#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "jobs/refs/ref_commit.h"

namespace lakehand::refs {

struct TagRequest {
  Subject subject;
  std::string name;
  std::optional<std::string> at;  // `at` is a REF. Without it, the current snapshot is tagged.
  // `keep` is the tag's age limit, which Iceberg counts from the commit of its snapshot. Without it, a tag that exists
  // keeps the limit that it has.
  std::optional<Duration> keep;
  bool replace = false;  // With `replace`, a tag that names another snapshot is moved.
  bool remove = false;
};

// A TagAction is what was done or, in a dry run, what would be done. kUpdate changes only the age limit.
enum class TagAction : std::uint8_t { kNone, kCreate, kMove, kUpdate, kDelete };

struct TagResult {
  std::string table;
  std::string name;
  TagAction action = TagAction::kNone;
  // `previous_id` is the snapshot that the tag named before, and `snapshot_id` the one that it names afterwards.
  std::optional<std::int64_t> previous_id;
  std::optional<std::int64_t> snapshot_id;
  std::optional<Time> kept_until;  // `kept_until` is set if the tag has an age limit of its own.
};

// Creates, moves or deletes a tag. It never changes a branch. Errors name the table.
Result<TagResult> Tag(const jobs::JobEnv& job, const TagRequest& request);

}  // namespace lakehand::refs
