#include "jobs/diff/comparison.h"

#include <algorithm>
#include <iterator>
#include <list>
#include <map>
#include <mutex>
#include <optional>

#include <arrow/api.h>

#include "base/parallel.h"
#include "jobs/task_memory.h"
#include "merge/sorted_runs.h"

// There are three steps. The parts are read in parallel, and their rows sorted within hash buckets. The buckets are
// merged in parallel, and equal rows cancel. What is left of all buckets is merged into one order, and paired by key.
// A quarter of the memory holds scratch, a quarter is for sorting or merging, and the rest is left to the readers.

namespace lakehand::diff {
namespace {

using merge::BucketSorter;
using merge::MergeRuns;
using merge::RunEntry;
using merge::RunWriter;
using merge::SortedRun;
using Buckets = std::vector<std::vector<SortedRun>>;

std::int64_t SortingBytes(const Env& env) { return env.limits.memory_bytes / 4; }

// An entry's count is positive for rows of the `to` side, and negative for those of `from`.

// A Canceller takes entries in order, and passes on those that no equal row of the other side cancels.
class Canceller {
 public:
  explicit Canceller(RunWriter& rest) : rest_(rest) {}

  Status Add(const RunEntry& entry) {
    if (entry.bytes != bytes_) {
      LH_TRY(EndRow());
      bytes_ = entry.bytes;
      key_size_ = entry.key_size;
    }
    counts_[entry.partition] += entry.count;
    return {};
  }

  // Rows have cancelled within each partition first, as those of a skipped file would have. So the partitions in which
  // the others are counted do not depend on which files were read.
  Status EndRow() {
    std::int64_t left = 0;
    for (const auto& [partition, count] : counts_) left += count;
    for (const auto& [partition, count] : counts_) {
      const std::int64_t kept = std::clamp(count, std::min<std::int64_t>(left, 0), std::max<std::int64_t>(left, 0));
      if (kept != 0) LH_TRY(rest_.Add({bytes_, key_size_, partition, kept}));
      left -= kept;
    }
    counts_.clear();
    return {};
  }

 private:
  RunWriter& rest_;
  std::string bytes_;
  std::uint32_t key_size_ = 0;
  std::map<std::uint32_t, std::int64_t> counts_;  // The current row has a count for each partition.
};

// A Pairer takes the entries that did not cancel, in order, and counts and writes them as changes. It holds at most two
// of them, since a key with a third is no update.
class Pairer {
 public:
  Pairer(std::vector<Counts>& counts, ChangeBatcher* batcher) : counts_(counts), batcher_(batcher) {}

  Status Add(const RunEntry& entry) {
    if (entry.key_size == 0) return AddUnpaired(entry.row(), entry.partition, entry.count);
    if (entry.key() != key_) {
      LH_TRY(EndKey());
      key_ = entry.key();
    }
    (entry.count < 0 ? rows_before_ : rows_after_) += std::abs(entry.count);
    if (rows_before_ > 1 || rows_after_ > 1) {
      LH_TRY(ReleaseHeld());
      return AddUnpaired(entry.row(), entry.partition, entry.count);
    }
    held_.push_back({std::string(entry.row()), entry.partition, entry.count});
    return {};
  }

  Status EndKey() {
    if (held_.size() == 2) {
      if (held_[0].count > 0) std::swap(held_[0], held_[1]);
      ++counts_[held_[1].partition].updated;
      if (batcher_ != nullptr) LH_TRY(batcher_->Add(Change::kUpdate, held_[0].row, held_[1].row));
      held_.clear();
    } else if (rows_before_ > 0 && rows_after_ > 0) {
      ++ambiguous_keys_;
    }
    rows_before_ = rows_after_ = 0;
    return ReleaseHeld();
  }

  [[nodiscard]] std::int64_t ambiguous_keys() const { return ambiguous_keys_; }

 private:
  struct Held {
    std::string row;
    std::uint32_t partition = 0;
    std::int64_t count = 0;
  };

  Status ReleaseHeld() {
    for (const Held& held : held_) LH_TRY(AddUnpaired(held.row, held.partition, held.count));
    held_.clear();
    return {};
  }

  Status AddUnpaired(std::string_view row, std::uint32_t partition, std::int64_t count) {
    (count < 0 ? counts_[partition].deleted : counts_[partition].inserted) += std::abs(count);
    for (std::int64_t i = 0; batcher_ != nullptr && i < std::abs(count); ++i) {
      LH_TRY(count < 0 ? batcher_->Add(Change::kDelete, row, "") : batcher_->Add(Change::kInsert, "", row));
    }
    return {};
  }

  std::vector<Counts>& counts_;
  ChangeBatcher* batcher_;
  std::string key_;
  std::int64_t rows_before_ = 0;
  std::int64_t rows_after_ = 0;
  std::vector<Held> held_;
  std::int64_t ambiguous_keys_ = 0;
};

class Comparer {
 public:
  Comparer(const Env& env, const Comparison& comparison, RowCodec codec)
      : env_(env),
        comparison_(comparison),
        codec_(std::move(codec)),
        scratch_(MakeSpillingScratch(jobs::ScratchBytes(env), env.limits.spill_folder)) {
    for (const Part& part : comparison.parts) partitions_.emplace_back(part.partition);
    std::ranges::sort(partitions_);
    partitions_.erase(std::ranges::unique(partitions_).begin(), partitions_.end());
    counts_.resize(partitions_.size());
  }

  Result<RowChanges> Compare(const ChangeSink& sink) {
    RowChanges changes;
    const auto has = [&](Side side) { return std::ranges::contains(comparison_.parts, side, &Part::side); };
    if (sink || (has(Side::kFrom) && has(Side::kTo))) {
      changes.ambiguous_keys = LH_TRY(Pair(LH_TRY(Cancel(LH_TRY(Sort()))), sink));
    } else {
      LH_TRY(CountOneSide());
    }
    for (std::size_t i = 0; i < partitions_.size(); ++i) {
      if (counts_[i].sum() > 0) changes.partitions.push_back({std::string(partitions_[i]), counts_[i]});
      changes.total += counts_[i];
    }
    return changes;
  }

 private:
  [[nodiscard]] std::uint32_t PartitionOf(const Part& part) const {
    return std::ranges::lower_bound(partitions_, std::string_view(part.partition)) - partitions_.begin();
  }

  Status ForEachPart(const std::function<Status(const Part&)>& visit) const {
    env_.events.BeginStep("reading the files that differ", std::ssize(comparison_.parts), Unit::kItems);
    return ParallelForSharingCores(env_, comparison_.parts.size(), jobs::TasksInFlight(env_),
                                   [&](std::size_t i) -> Status {
                                     LH_TRY(visit(comparison_.parts[i]));
                                     env_.events.Advance(1);
                                     return {};
                                   });
  }

  // Where rows have only come or only gone, as after appends, none can cancel, so none needs to be kept.
  Status CountOneSide() {
    std::mutex mutex;
    return ForEachPart([&](const Part& part) {
      Counts& counts = counts_[PartitionOf(part)];
      return part.read([&](const BatchPtr& rows) {
        const std::scoped_lock lock(mutex);
        (part.side == Side::kFrom ? counts.deleted : counts.inserted) += rows->num_rows();
        return env_.cancellation.Check();
      });
    });
  }

  Status SortPart(const Part& part, BucketSorter& sorter) const {
    RunEntry entry{.partition = PartitionOf(part), .count = part.side == Side::kFrom ? -1 : 1};
    std::string bytes;
    return part.read([&](const BatchPtr& rows) -> Status {
      const std::vector<ArrayPtr>& columns = rows->columns();
      for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
        bytes.clear();
        for (const FieldPath& path : comparison_.key) codec_.AppendValue(columns, path, row, bytes);
        entry.key_size = bytes.size();
        codec_.AppendRow(columns, row, bytes);
        entry.bytes = bytes;
        LH_TRY(sorter.Add(entry));
      }
      return env_.cancellation.Check();
    });
  }

  Result<Buckets> Sort() const {
    constexpr std::int64_t kLongestBufferBytes = 64 << 20;
    constexpr std::int64_t kShortestRunBytes = 64 << 10;
    const std::int64_t buffer_bytes = std::min(SortingBytes(env_) / jobs::TasksInFlight(env_), kLongestBufferBytes);
    Buckets buckets(std::clamp<std::int64_t>(buffer_bytes / kShortestRunBytes, 1, env_.limits.threads));

    // A part borrows a sorter and gives it back, so that many small files make one run.
    std::mutex mutex;
    std::list<BucketSorter> idle;
    LH_TRY(ForEachPart([&](const Part& part) -> Status {
      std::list<BucketSorter> borrowed;
      std::unique_lock lock(mutex);
      if (idle.empty()) idle.emplace_back(*scratch_, static_cast<int>(buckets.size()), buffer_bytes);
      borrowed.splice(borrowed.end(), idle, idle.begin());
      lock.unlock();
      LH_TRY(SortPart(part, borrowed.front()));
      lock.lock();
      idle.splice(idle.begin(), borrowed);
      return {};
    }));
    LH_TRY(ParallelFor(env_, idle.size(), env_.limits.threads, [&](std::size_t i) -> Status {
      Buckets sorted = LH_TRY(std::move(*std::next(idle.begin(), static_cast<std::ptrdiff_t>(i))).Finish());
      const std::scoped_lock lock(mutex);
      for (std::size_t bucket = 0; bucket < buckets.size(); ++bucket) {
        std::ranges::move(sorted[bucket], std::back_inserter(buckets[bucket]));
      }
      return {};
    }));
    return buckets;
  }

  // Returns a run for each bucket, with its rows that do not cancel.
  Result<std::vector<SortedRun>> Cancel(Buckets buckets) const {
    env_.events.BeginStep("comparing rows", std::ssize(buckets), Unit::kItems);
    std::vector<SortedRun> rest(buckets.size());
    LH_TRY(ParallelFor(env_, buckets.size(), env_.limits.threads, [&](std::size_t i) -> Status {
      RunWriter writer(*scratch_);
      Canceller canceller(writer);
      LH_TRY(MergeRuns(env_, *scratch_, std::move(buckets[i]), SortingBytes(env_) / std::ssize(buckets),
                       [&](const RunEntry& entry) { return canceller.Add(entry); }));
      LH_TRY(canceller.EndRow());
      rest[i] = LH_TRY(std::move(writer).Finish());
      env_.events.Advance(1);
      return {};
    }));
    return rest;
  }

  // Returns the number of ambiguous keys.
  Result<std::int64_t> Pair(std::vector<SortedRun> rest, const ChangeSink& sink) {
    env_.events.BeginStep("listing the changes", 0, Unit::kItems);
    ChangeBatcher batcher(codec_, sink);
    Pairer pairer(counts_, sink ? &batcher : nullptr);
    LH_TRY(MergeRuns(env_, *scratch_, std::move(rest), SortingBytes(env_),
                     [&](const RunEntry& entry) { return pairer.Add(entry); }));
    LH_TRY(pairer.EndKey());
    LH_TRY(batcher.Flush());
    return pairer.ambiguous_keys();
  }

  const Env& env_;
  const Comparison& comparison_;
  RowCodec codec_;
  std::unique_ptr<Scratch> scratch_;
  std::vector<std::string_view> partitions_;  // The names are sorted, and an entry's partition is an index into them.
  std::vector<Counts> counts_;                // Each partition has its counts.
};

}  // namespace

Counts& Counts::operator+=(const Counts& other) {
  inserted += other.inserted;
  updated += other.updated;
  deleted += other.deleted;
  return *this;
}

Result<RowChanges> FindChanges(const Env& env, const Comparison& comparison, const ChangeSink& sink) {
  RowCodec codec = LH_TRY(RowCodec::For(comparison.schema));
  return Comparer(env, comparison, std::move(codec)).Compare(sink);
}

Result<RowChanges> CompareRows(const Env& env, const Comparison& comparison, const LineSink& lines) {
  RowChanges changes = LH_TRY(FindChanges(env, comparison, AsLines(lines)));
  if (changes.ambiguous_keys > 0) {
    env.events.Warn(fmt::format(
        "the key is not unique: several rows differ for {} of its values, and count as deletes and inserts. To pair "
        "them, give --key more columns",
        changes.ambiguous_keys));
  }
  return changes;
}

}  // namespace lakehand::diff
