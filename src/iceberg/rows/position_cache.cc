#include "iceberg/rows/position_cache.h"

#include <algorithm>
#include <vector>

#include "iceberg/rows/delete_reading.h"

namespace lakehand::iceberg {
namespace {

// A vector's one data file has the empty path here, since the entry and not the file says which that is.
Result<PositionsByPath> ReadWholeFile(ObjectStore& store, const ManifestEntry& file) {
  if (file.format != FileFormat::kPuffin) return ReadPositionFile(store, file);
  PositionSet positions = LH_TRY(ReadDeletionVector(store, file));
  PositionsByPath contents;
  contents.emplace("", std::move(positions));
  return contents;
}

std::int64_t ExpectedBytes(const ManifestEntry& file) {
  constexpr std::int64_t kFileBytes = 1024;
  constexpr std::int64_t kPositionBytes = 2;
  return kFileBytes + (kPositionBytes * std::clamp<std::int64_t>(file.rows, 0, std::int64_t{1} << 40U));
}

}  // namespace

Result<PositionSet> PositionCache::DeletedIn(const ScanTask& task) {
  PositionSet deleted;
  std::mutex merging;
  const auto merge = [&](const ManifestEntry& file, const PositionsByPath& contents) {
    const auto found = contents.find(file.format == FileFormat::kPuffin ? std::string_view() : task.file->path);
    const std::scoped_lock lock(merging);
    if (found != contents.end()) deleted.Add(found->second);
  };
  // If one task's files did not fit together, each would push out another before the next task could use it. So those
  // past the limit are not kept, and only this data file's part of them is read.
  std::vector<const ManifestEntry*> missing;
  std::size_t fitting = 0;
  std::int64_t room_bytes = memory_bytes_;
  for (const auto& file : task.deletes) {
    if (file->content != FileContent::kPositionDeletes) continue;
    const Contents contents = Find({file->path, file->content_offset.value_or(0)});
    const bool fits = ExpectedBytes(*file) <= room_bytes;
    if (fits) room_bytes -= ExpectedBytes(*file);
    if (contents) {
      merge(*file, *contents);
      continue;
    }
    missing.push_back(file.get());
    if (fits || file->format == FileFormat::kPuffin) std::swap(missing[fitting++], missing.back());
  }
  LH_TRY(ReadDeleteFiles(env_, missing, [&](std::size_t i) -> Status {
    const ManifestEntry& file = *missing[i];
    if (i < fitting) {
      const Contents contents = LH_TRY(Load(file));
      merge(file, *contents);
    } else {
      merge(file, LH_TRY(ReadPositionFile(store_, file, task.file->path)));
    }
    return {};
  }));
  return deleted;
}

PositionCache::Contents PositionCache::Find(const Key& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = slots_.find(key);
  if (found == slots_.end() || !found->second->contents) return nullptr;
  recent_.splice(recent_.begin(), recent_, found->second->place);
  return found->second->contents;
}

Result<PositionCache::Contents> PositionCache::Load(const ManifestEntry& file) {
  const Key key{file.path, file.content_offset.value_or(0)};
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Slot> slot = slots_.try_emplace(key, std::make_shared<Slot>()).first->second;
  lock.unlock();
  const std::scoped_lock loading(slot->loading);
  lock.lock();
  if (slot->contents) return slot->contents;
  lock.unlock();
  PositionsByPath read = LH_TRY(ReadWholeFile(store_, file));
  Contents contents = std::make_shared<const PositionsByPath>(std::move(read));
  Keep(key, *slot, contents);
  return contents;
}

void PositionCache::Keep(const Key& key, Slot& slot, Contents contents) {
  std::int64_t bytes = 2 * std::ssize(key.first);
  for (const auto& [path, positions] : *contents) bytes += std::ssize(path) + positions.MemoryBytes();
  const std::scoped_lock lock(mutex_);
  slot.contents = std::move(contents);
  slot.bytes = bytes;
  slot.place = recent_.insert(recent_.begin(), key);
  held_bytes_ += bytes;
  while (held_bytes_ > memory_bytes_ && recent_.size() > 1) {
    held_bytes_ -= slots_.extract(recent_.back()).mapped()->bytes;
    recent_.pop_back();
  }
}

}  // namespace lakehand::iceberg
