#include "jobs/history/comparison.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "iceberg/spec/partition_terms.h"

namespace lakehand::history {
namespace {

using iceberg::Snapshot;
using iceberg::SnapshotLogEntry;
using iceberg::SnapshotRef;
using iceberg::TableMetadata;

constexpr const char* kMain = "main";

using SnapshotsById = std::unordered_map<std::int64_t, const Snapshot*>;
using RefsByName = std::map<std::string, SnapshotRef>;

SnapshotsById IndexSnapshots(const TableMetadata* table) {
  SnapshotsById index;
  if (table == nullptr) return index;
  for (const Snapshot& snapshot : table->snapshots()) index.emplace(snapshot.id, &snapshot);
  return index;
}

RefsByName IndexRefs(const TableMetadata* table) {
  RefsByName index;
  if (table == nullptr) return index;
  for (const SnapshotRef& ref : table->Refs()) index.emplace(ref.name, ref);
  return index;
}

// Returns what decides a row's partition. The names do not, so renaming a column is no change of partitioning.
std::vector<std::pair<std::int64_t, std::string>> TransformsOf(const std::vector<iceberg::PartitionField>& fields) {
  std::vector<std::pair<std::int64_t, std::string>> transforms;
  for (const iceberg::PartitionField& field : fields) {
    if (field.transform != "void") transforms.emplace_back(field.source_id, field.transform);
  }
  return transforms;
}

// A Comparison finds the events of one step.
class Comparison {
 public:
  Comparison(const Step& step, const Period& period)
      : step_(step),
        period_(period),
        snapshots_before_(IndexSnapshots(step.earlier)),
        snapshots_after_(IndexSnapshots(&step.later)),
        refs_before_(IndexRefs(step.earlier)),
        refs_after_(IndexRefs(&step.later)) {
    for (const Snapshot& snapshot : step.later.snapshots()) {
      if (IsNew(snapshot.id)) new_snapshots_.push_back(&snapshot);
    }
    std::ranges::stable_sort(new_snapshots_, {},
                             [](const Snapshot* s) { return std::pair(s->sequence_number, s->committed_at); });
  }

  Result<std::vector<Event>> Run() && {
    if (step_.direct && step_.earlier == nullptr) {
      const Time at = new_snapshots_.empty() ? step_.later.updated_at() : new_snapshots_.front()->committed_at;
      Add(When::At(at), Creation{});
    } else {
      LH_TRY(AddSchemaUpdates());
      AddPartitioningUpdate();
    }
    const std::vector<SnapshotLogEntry> log = NewLogEntries();
    AssignBranches(log);
    AddCommits();
    AddMovesOfMain(log);
    AddRefUpdates();
    AddExpiry();
    return std::move(events_);
  }

 private:
  template <typename What>
  void Add(const When& when, What what) {
    if (period_.Overlaps(when)) events_.push_back({when, std::move(what)});
  }

  [[nodiscard]] bool IsNew(std::int64_t id) const {
    return snapshots_after_.contains(id) && !snapshots_before_.contains(id);
  }

  // The earlier file comes first, since an expiry may erase a snapshot's parent id.
  [[nodiscard]] const Snapshot* Find(std::optional<std::int64_t> id) const {
    for (const SnapshotsById* index : {&snapshots_before_, &snapshots_after_}) {
      if (const auto found = id ? index->find(*id) : index->end(); found != index->end()) return found->second;
    }
    return nullptr;
  }

  [[nodiscard]] bool IsAncestor(std::int64_t ancestor_id, std::int64_t id) const {
    const Snapshot* ancestor = Find(ancestor_id);
    const Snapshot* snapshot = Find(id);
    // Counting the steps ends a cycle of parents.
    for (std::size_t left = snapshots_before_.size() + snapshots_after_.size(); snapshot != nullptr && left > 0;
         --left) {
      if (snapshot->parent_id == ancestor_id) return true;
      if (ancestor != nullptr && snapshot->sequence_number < ancestor->sequence_number) break;
      snapshot = Find(snapshot->parent_id);
    }
    return false;
  }

  [[nodiscard]] RefUpdate Move(const std::string& name, const std::string& type, std::optional<std::int64_t> from,
                               std::int64_t to) const {
    const bool back = type == "branch" && from && IsAncestor(to, *from);
    return {back ? RefUpdate::Kind::kRolledBack : RefUpdate::Kind::kMoved, name, type, from, to};
  }

  void AddSchemaUpdate(const When& when, const iceberg::Schema& before, const iceberg::Schema& after) {
    if (&before == &after || !period_.Overlaps(when)) return;
    std::vector<iceberg::SchemaChange> changes = iceberg::CompareSchemas(before, after);
    if (!changes.empty()) Add(when, SchemaUpdate{after.id, std::move(changes)});
  }

  // Each snapshot records the schema that was current when it was committed, so a change lies between two of them.
  Status AddSchemaUpdates() {
    if (step_.direct) {
      AddSchemaUpdate(step_.when(), step_.earlier->schema(), step_.later.schema());
      return {};
    }
    const std::vector<iceberg::Schema> schemas = LH_TRY(step_.later.Schemas());
    if (schemas.empty()) return {};
    const iceberg::Schema* last = step_.earlier == nullptr ? &schemas.front() : &step_.earlier->schema();
    std::optional<Time> last_seen = step_.when().earliest;
    const auto see = [&](const iceberg::Schema& schema, Time time) {
      if (last_seen) time = std::max(time, *last_seen);
      AddSchemaUpdate({last_seen, time}, *last, schema);
      last = &schema;
      last_seen = time;
    };
    for (const Snapshot* snapshot : new_snapshots_) {
      if (!snapshot->schema_id) continue;
      const auto schema = std::ranges::find(schemas, *snapshot->schema_id, &iceberg::Schema::id);
      if (schema != schemas.end()) see(*schema, snapshot->committed_at);
    }
    see(step_.later.schema(), step_.later.updated_at());
    return {};
  }

  void AddPartitioningUpdate() {
    std::vector<iceberg::PartitionField> before;
    if (step_.earlier != nullptr) {
      before = step_.earlier->DefaultPartitionFields();
    } else {
      const std::vector<iceberg::PartitionSpec> specs = step_.later.PartitionSpecs();
      if (specs.empty()) return;
      before = std::ranges::min_element(specs, {}, &iceberg::PartitionSpec::id)->fields;
    }
    const std::vector<iceberg::PartitionField> after = step_.later.DefaultPartitionFields();
    if (TransformsOf(before) == TransformsOf(after)) return;
    const iceberg::Schema& schema_before = (step_.earlier == nullptr ? step_.later : *step_.earlier).schema();
    Add(step_.when(), PartitioningUpdate{iceberg::PartitionTerms(before, schema_before),
                                         iceberg::PartitionTerms(after, step_.later.schema())});
  }

  // Returns the entries that the step has added to the snapshot log.
  [[nodiscard]] std::vector<SnapshotLogEntry> NewLogEntries() const {
    std::vector<SnapshotLogEntry> log = step_.later.SnapshotLog();
    if (step_.earlier == nullptr) return log;
    const std::vector<SnapshotLogEntry> old = step_.earlier->SnapshotLog();
    const auto was_last = [&](const SnapshotLogEntry& entry) {
      return !old.empty() && entry.snapshot_id == old.back().snapshot_id && entry.at == old.back().at;
    };
    if (const auto last = std::ranges::find_if(log, was_last); last != log.end()) {
      log.erase(log.begin(), last + 1);
    } else {
      std::erase_if(log, [&](const SnapshotLogEntry& entry) { return entry.at < step_.earlier->updated_at(); });
    }
    return log;
  }

  // Returns whether the entry may be that of its snapshot's commit, and not of a later move of main to the snapshot.
  // Java and PyIceberg give the two the same time. Other writers may read the clock twice.
  [[nodiscard]] bool IsEntryOfCommit(const SnapshotLogEntry& entry) const {
    if (!IsNew(entry.snapshot_id)) return false;
    const Duration delay = entry.at - Find(entry.snapshot_id)->committed_at;
    return step_.direct || delay == Duration::zero() || (refs_after_.size() == 1 && delay < std::chrono::seconds(1));
  }

  // Gives `branch` the new snapshots from `head` back, up to one that has a branch or is among `others`.
  void Assign(std::int64_t head, const std::string& branch, const std::unordered_set<std::int64_t>& others = {}) {
    std::optional<std::int64_t> id = head;
    while (id && IsNew(*id) && !others.contains(*id) && branches_.emplace(*id, branch).second) id = Find(id)->parent_id;
  }

  // A snapshot does not record its branch. The snapshot log tells which were committed to main, except for those
  // within a transaction, which lead up to one that it has. Any other belongs to the branch that has it after the step.
  void AssignBranches(const std::vector<SnapshotLogEntry>& log) {
    std::unordered_set<std::int64_t> moved_to;
    for (const SnapshotLogEntry& entry : log) {
      if (IsEntryOfCommit(entry)) {
        Assign(entry.snapshot_id, kMain, moved_to);
      } else if (!branches_.contains(entry.snapshot_id)) {
        moved_to.insert(entry.snapshot_id);
      }
    }
    if (const Snapshot* current = step_.later.current_snapshot()) Assign(current->id, kMain, moved_to);
    for (const auto& [name, ref] : refs_after_) {
      if (ref.type == "branch" && name != kMain) Assign(ref.snapshot_id, name);
    }
  }

  [[nodiscard]] std::optional<std::string> BranchOf(std::int64_t id) const {
    const auto found = branches_.find(id);
    return found == branches_.end() ? std::nullopt : std::optional(found->second);
  }

  void AddCommits() {
    for (const Snapshot* snapshot : new_snapshots_) {
      const When when = When::At(snapshot->committed_at);
      if (!period_.Overlaps(when)) continue;
      const std::optional<std::string> branch = BranchOf(snapshot->id);
      Add(when, Commit{*snapshot, branch, step_.direct && !branch});
    }
  }

  // Adds the moves of main that the snapshot log tells. Afterwards `refs_before_` has main where they have left it.
  void AddMovesOfMain(const std::vector<SnapshotLogEntry>& log) {
    std::unordered_set<std::int64_t> seen;
    for (const SnapshotLogEntry& entry : log) {
      const auto head = refs_before_.find(kMain);
      const auto from = head == refs_before_.end() ? std::nullopt : std::optional(head->second.snapshot_id);
      const bool is_first = seen.insert(entry.snapshot_id).second;
      const bool is_commit = is_first && (IsEntryOfCommit(entry) || Find(entry.snapshot_id) == nullptr);
      if (!is_commit && from != entry.snapshot_id && period_.Overlaps(When::At(entry.at)))
        Add(When::At(entry.at), Move(kMain, "branch", from, entry.snapshot_id));
      refs_before_[kMain] = {kMain, "branch", entry.snapshot_id};
    }
  }

  void AddRefUpdates() {
    for (const auto& [name, old] : refs_before_) {
      const auto ref = refs_after_.find(name);
      if (ref == refs_after_.end() || ref->second.type != old.type)
        Add(step_.when(), RefUpdate{RefUpdate::Kind::kRemoved, name, old.type, old.snapshot_id, std::nullopt});
    }
    for (const auto& [name, ref] : refs_after_) {
      const auto old = refs_before_.find(name);
      const bool committed_to = BranchOf(ref.snapshot_id) == name;
      if (old == refs_before_.end() || old->second.type != ref.type) {
        if (name == kMain && committed_to) continue;
        // A branch may have had commits since it was made.
        const bool is_known = step_.direct || ref.type == "tag";
        Add(is_known ? WhenSetTo(ref.snapshot_id) : step_.when(),
            RefUpdate{RefUpdate::Kind::kCreated, name, ref.type, std::nullopt,
                      is_known ? std::optional(ref.snapshot_id) : std::nullopt});
      } else if (old->second.snapshot_id != ref.snapshot_id && !committed_to) {
        Add(WhenSetTo(ref.snapshot_id), Move(name, ref.type, old->second.snapshot_id, ref.snapshot_id));
      }
    }
  }

  // A ref cannot have named a snapshot before that was committed.
  [[nodiscard]] When WhenSetTo(std::int64_t id) const {
    When when = step_.when();
    const Snapshot* snapshot = Find(id);
    if (snapshot != nullptr && when.earliest < snapshot->committed_at && snapshot->committed_at < when.latest)
      when.earliest = snapshot->committed_at;
    return when;
  }

  void AddExpiry() {
    const std::int64_t expired = std::ranges::count_if(
        snapshots_before_, [&](const auto& snapshot) { return !snapshots_after_.contains(snapshot.first); });
    if (expired > 0) Add(step_.when(), Expiry{expired});
  }

  const Step& step_;
  const Period& period_;
  SnapshotsById snapshots_before_;
  SnapshotsById snapshots_after_;
  RefsByName refs_before_;
  RefsByName refs_after_;
  std::vector<const Snapshot*> new_snapshots_;              // The new snapshots are in the order of their commits.
  std::unordered_map<std::int64_t, std::string> branches_;  // `branches_` has the branch of a new snapshot, by its id.
  std::vector<Event> events_;
};

}  // namespace

When Step::when() const {
  if (direct) return When::At(later.updated_at());
  if (earlier == nullptr) return {std::nullopt, later.updated_at()};
  return {std::min(earlier->updated_at(), later.updated_at()), std::max(earlier->updated_at(), later.updated_at())};
}

Result<std::vector<Event>> EventsOf(const Step& step, const Period& period) { return Comparison(step, period).Run(); }

}  // namespace lakehand::history
