#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/time_argument.h"
#include "iceberg/spec/metadata.h"
#include "iceberg/spec/schema_changes.h"

// This header defines the things that can happen to an Iceberg table.

namespace lakehand::history {

// A When is the time of an event, or the bounds on it where the metadata no longer tells the time.
struct When {
  static When At(Time time) { return {time, time}; }

  std::optional<Time> earliest;  // `earliest` is nullopt if there is no lower bound.
  Time latest;

  [[nodiscard]] bool IsExact() const { return earliest == latest; }
};

// A Period is what --since and --until select. It includes both ends, and all of the second that `until` names.
struct Period {
  std::optional<Time> since;
  std::optional<Time> until;

  [[nodiscard]] bool IsOverAt(Time time) const { return until && time > *until && !IsInNamedSecond(time, *until); }
  // Returns whether something that happened `when` may lie in the period.
  [[nodiscard]] bool Overlaps(const When& when) const {
    return (!since || when.latest >= *since) && (!when.earliest || !IsOverAt(*when.earliest));
  }
};

struct Creation {};

struct Commit {
  iceberg::Snapshot snapshot;
  std::optional<std::string> branch;  // The branch is nullopt if it is unknown, or if the snapshot was only staged.
  bool staged = false;                // `staged` is true if the snapshot is known to have been added to no branch.
};

struct SchemaUpdate {
  std::int64_t schema_id = 0;
  std::vector<iceberg::SchemaChange> changes;
};

// A PartitioningUpdate has the old and the new partition fields, as iceberg::PartitionTerms spells them.
struct PartitioningUpdate {
  std::vector<std::string> before;
  std::vector<std::string> after;
};

// A RefUpdate is a change of a branch or a tag, other than by a commit to the branch.
struct RefUpdate {
  // A branch is rolled back if it is moved to an ancestor of its snapshot.
  enum class Kind : std::uint8_t { kCreated, kMoved, kRolledBack, kRemoved };

  Kind kind = Kind::kCreated;
  std::string name;
  std::string type;  // The type is "branch" or "tag".
  // `from` and `to` are snapshot ids. One that does not apply, or is unknown, is nullopt.
  std::optional<std::int64_t> from;
  std::optional<std::int64_t> to;
};

struct Expiry {
  std::int64_t snapshots = 0;
};

struct Event {
  When when;
  std::variant<Creation, Commit, SchemaUpdate, PartitioningUpdate, RefUpdate, Expiry> what;
};

}  // namespace lakehand::history
