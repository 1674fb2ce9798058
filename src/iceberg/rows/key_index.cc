#include "iceberg/rows/key_index.h"

#include <algorithm>
#include <deque>
#include <queue>

namespace lakehand::iceberg {
namespace {

// Of the index's memory, runs take three eighths, and as much again while they are merged. An eighth holds keys that
// are not yet sorted, and an eighth the directories of spilled runs.
constexpr std::int64_t kEighthsForRuns = 3;
constexpr std::int64_t kRunSizeRatio = 4;  // A run is at least this many times as large as the next.
constexpr std::int64_t kEntriesPerBucket = 2;
constexpr std::int64_t kDirectoryEntryBytes = sizeof(std::int64_t);
constexpr std::int64_t kLeastSpilledBucketBytes = 256;
constexpr std::int64_t kMostSpilledBucketBytes = 1024;
constexpr std::int64_t kPageBytes = 4 << 10;
constexpr std::int64_t kSequentialReadBytes = 256 << 10;

using KeyRuns = std::vector<std::shared_ptr<const KeyRun>>;

// A KeySorter turns keys into sorted runs without directories. All but the last go to scratch.
class KeySorter {
 public:
  KeySorter(std::int64_t memory_bytes, const std::string& spill_folder)
      : memory_bytes_(std::max(memory_bytes, kSequentialReadBytes)), scratch_(MakeSpillingScratch(0, spill_folder)) {}

  Status Add(const EncodedKeys& keys, std::uint32_t file, std::int64_t sequence_number) {
    const std::scoped_lock lock(mutex_);
    const EncodedKeys& kept = keys_.emplace_back(keys);
    for (std::size_t row = 0; row < kept.size(); ++row) {
      entries_.push_back({kept.hashes[row], file, sequence_number, kept.Key(row)});
      run_bytes_ += KeyRun::BytesOf(entries_.back());
    }
    const auto held_bytes = run_bytes_ + static_cast<std::int64_t>(entries_.size() * sizeof(DeletedKey));
    return held_bytes < memory_bytes_ ? Status() : EndRun(scratch_);
  }

  Result<KeyRuns> Finish() {
    if (!entries_.empty()) LH_TRY(EndRun(nullptr));
    return std::move(runs_);
  }

 private:
  Status EndRun(const std::shared_ptr<Scratch>& scratch) {
    std::ranges::sort(entries_, [](const DeletedKey& a, const DeletedKey& b) { return a.Precedes(b); });
    const auto run = std::make_shared<KeyRun>(scratch, run_bytes_, 1);
    for (const DeletedKey& entry : entries_) LH_TRY(run->Append(entry));
    LH_TRY(run->Finish());
    runs_.push_back(run);
    entries_.clear();
    keys_.clear();
    run_bytes_ = 0;
    return {};
  }

  std::int64_t memory_bytes_;
  std::shared_ptr<Scratch> scratch_;
  std::mutex mutex_;
  std::deque<EncodedKeys> keys_;  // A deque keeps the keys in place, since the entries point into them.
  std::vector<DeletedKey> entries_;
  std::int64_t run_bytes_ = 0;
  KeyRuns runs_;
};

Status MergeRuns(const Env& env, const KeyRuns& inputs, std::int64_t memory_bytes, KeyRun& merged) {
  constexpr std::int64_t kEntriesPerCheck = 1 << 16;
  struct Head {
    DeletedKey entry;
    KeyRun::Cursor* cursor = nullptr;
    bool operator<(const Head& other) const { return other.entry.Precedes(entry); }
  };
  const std::int64_t read_bytes = std::clamp(memory_bytes / std::ssize(inputs), kPageBytes, kSequentialReadBytes);
  std::deque<KeyRun::Cursor> cursors;
  std::priority_queue<Head> heads;
  for (const auto& run : inputs) {
    Head head{.cursor = &cursors.emplace_back(*run, read_bytes)};
    if (head.cursor->Next(head.entry)) heads.push(head);
  }
  while (!heads.empty()) {
    Head head = heads.top();
    heads.pop();
    LH_TRY(merged.Append(head.entry));
    if (head.cursor->Next(head.entry)) heads.push(head);
    if (merged.entries() % kEntriesPerCheck == 0) LH_TRY(env.cancellation.Check());
  }
  for (const KeyRun::Cursor& cursor : cursors) LH_TRY(cursor.status());
  return merged.Finish();
}

// A key that is updated often has an entry from every commit. The newest come first, so one or two decide.
bool HoldsKey(KeyRun::Cursor& cursor, std::uint32_t hash, std::string_view key, const NumberedFiles& files) {
  cursor.Seek(hash);
  for (DeletedKey entry;
       cursor.Next(entry) && entry.hash == hash && entry.sequence_number >= files.least_sequence_number;) {
    if (entry.key == key && files.Has(entry.file)) return true;
  }
  return false;
}

// Returns each row whose flag is not set, below its hash, so that a spilled run is read from its start to its end.
std::vector<std::uint64_t> RowsByHash(const EncodedKeys& keys, std::span<const std::uint8_t> flags) {
  std::vector<std::uint64_t> rows;
  for (std::size_t row = 0; row < keys.size(); ++row) {
    if (flags[row] == 0) rows.push_back((std::uint64_t{keys.hashes[row]} << 32U) | row);
  }
  std::ranges::sort(rows);
  return rows;
}

}  // namespace

void NumberedFiles::Add(std::uint32_t file, std::int64_t sequence_number) {
  if (file >= members.size()) members.resize(std::size_t{file} + 1);
  members[file] = true;
  first = std::min(first, file);
  least_sequence_number = std::min(least_sequence_number, sequence_number);
}

Status KeyIndex::Add(const std::function<Status(const KeySink&)>& fill) {
  Runs inputs;
  {
    KeySorter sorter(memory_bytes_ / 8, env_.limits.spill_folder);
    LH_TRY(fill(std::bind_front(&KeySorter::Add, &sorter)));
    inputs = LH_TRY(sorter.Finish());
  }
  if (inputs.empty()) return {};
  std::int64_t size_bytes = 0;
  std::int64_t entries = 0;
  const auto count = [&](const KeyRun& run) {
    size_bytes += run.size_bytes();
    entries += run.entries();
  };
  for (const auto& run : inputs) count(*run);
  Runs runs = CurrentRuns();
  for (; !runs.empty() && runs.back()->size_bytes() < kRunSizeRatio * size_bytes; runs.pop_back()) {
    count(*runs.back());
    inputs.push_back(runs.back());
  }
  const std::shared_ptr<KeyRun> merged = NewRun(size_bytes, entries, runs);
  LH_TRY(MergeRuns(env_, inputs, memory_bytes_ / 8, *merged));
  runs.push_back(merged);
  const std::scoped_lock lock(mutex_);
  runs_ = std::move(runs);
  return {};
}

Status KeyIndex::MarkHeld(const EncodedKeys& keys, const NumberedFiles& files, std::span<std::uint8_t> flags) const {
  std::vector<std::uint64_t> by_hash;
  for (const auto& run : CurrentRuns()) {
    if (run->last_file() < files.first || run->first_file() >= files.members.size()) continue;
    // One more read costs about as much as copying a page.
    const bool needs_most_pages = run->size_bytes() / kPageBytes < std::ssize(keys.hashes);
    KeyRun::Cursor cursor(*run, needs_most_pages ? kSequentialReadBytes : 2 * run->size_bytes() / run->buckets());
    const auto mark = [&](std::size_t row) {
      if (flags[row] == 0 && HoldsKey(cursor, keys.hashes[row], keys.Key(row), files)) flags[row] = 1;
    };
    if (run->is_spilled()) {
      if (by_hash.empty()) by_hash = RowsByHash(keys, flags);
      for (const std::uint64_t hash_and_row : by_hash) mark(static_cast<std::uint32_t>(hash_and_row));
    } else {
      for (std::size_t row = 0; row < keys.size(); ++row) mark(row);
    }
    LH_TRY(cursor.status());
  }
  return {};
}

KeyIndex::Runs KeyIndex::CurrentRuns() const {
  const std::scoped_lock lock(mutex_);
  return runs_;
}

std::shared_ptr<KeyRun> KeyIndex::NewRun(std::int64_t size_bytes, std::int64_t entries, const Runs& others) const {
  const std::int64_t eighth = memory_bytes_ / 8;
  std::int64_t held_bytes = size_bytes + (entries / kEntriesPerBucket * kDirectoryEntryBytes);
  for (const auto& run : others) {
    if (!run->is_spilled()) held_bytes += run->size_bytes() + (run->buckets() * kDirectoryEntryBytes);
  }
  if (held_bytes <= kEighthsForRuns * eighth)
    return std::make_shared<KeyRun>(nullptr, size_bytes, entries / kEntriesPerBucket);
  // A bucket never grows past its limit, even if the directory then exceeds its share: look-ups would slow down with
  // size.
  const std::int64_t buckets = std::clamp(eighth / 2 / kDirectoryEntryBytes, size_bytes / kMostSpilledBucketBytes,
                                          size_bytes / kLeastSpilledBucketBytes);
  // Each run has its own scratch, so that its space on disk is freed once it has been merged.
  return std::make_shared<KeyRun>(MakeSpillingScratch(0, env_.limits.spill_folder), size_bytes,
                                  std::min(buckets, entries));
}

}  // namespace lakehand::iceberg
