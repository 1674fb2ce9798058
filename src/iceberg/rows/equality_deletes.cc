#include "iceberg/rows/equality_deletes.h"

#include <algorithm>
#include <unordered_set>

#include <arrow/api.h>
#include <fmt/ranges.h>

#include "iceberg/rows/delete_reading.h"

namespace lakehand::iceberg {

StoredColumns EqualityMatcher::Columns() const {
  StoredColumns columns;
  for (const Group& group : groups_) columns.Add(group.key.columns());
  return columns;
}

Status EqualityMatcher::Mark(const StoredRows& rows, std::span<std::uint8_t> flags) const {
  for (const Group& group : groups_) {
    const BatchPtr batch = LH_TRY(group.key.Apply(rows));
    const EncodedKeys keys = LH_TRY(EncodeKeys(*batch, group.seed));
    LH_TRY(index_->MarkHeld(keys, group.files, flags));
  }
  return {};
}

Result<EqualityMatcher> EqualityDeletes::MatcherFor(std::span<const ManifestEntry* const> files,
                                                    const ManifestEntry& data_file, const arrow::Schema& stored) {
  Groups groups;
  std::vector<const ManifestEntry*> missing = GroupIndexed(files, groups);
  if (!missing.empty()) {
    const std::scoped_lock lock(adding_);
    missing = GroupIndexed(missing, groups);  // Another thread may have added some while this one waited.
    LH_TRY(AddToIndex(missing));
    GroupIndexed(missing, groups);
  }
  EqualityMatcher matcher;
  matcher.index_ = &index_;
  for (auto& [group, numbers] : groups) {
    Projection key = LH_TRY(Projection::Create(rules_, *group.second, data_file, stored));
    matcher.groups_.push_back({std::move(key), group.first, std::move(numbers)});
  }
  return matcher;
}

std::vector<const ManifestEntry*> EqualityDeletes::GroupIndexed(std::span<const ManifestEntry* const> files,
                                                                Groups& groups) {
  std::vector<const ManifestEntry*> missing;
  std::unordered_set<std::string_view> missing_paths;
  const std::scoped_lock lock(mutex_);
  for (const ManifestEntry* file : files) {
    if (const auto found = indexed_.find(file->path); found != indexed_.end()) {
      const Indexed& indexed = found->second;
      groups[{indexed.seed, indexed.key}].Add(indexed.number, indexed.sequence_number);
    } else if (missing_paths.insert(file->path).second) {
      missing.push_back(file);
    }
  }
  return missing;
}

Status EqualityDeletes::AddToIndex(std::span<const ManifestEntry* const> files) {
  if (files.empty()) return {};
  std::vector<Indexed> described;
  for (const ManifestEntry* file : files) described.push_back(LH_TRY(Describe(*file).In(file->path)));
  LH_TRY(index_.Add([&](const KeyIndex::KeySink& sink) {
    return ReadDeleteFiles(env_, files, [&](std::size_t i) { return ReadKeys(*files[i], described[i], sink); });
  }));
  const std::scoped_lock lock(mutex_);
  for (std::size_t i = 0; i < files.size(); ++i) indexed_.emplace(files[i]->path, described[i]);
  return {};
}

Result<EqualityDeletes::Indexed> EqualityDeletes::Describe(const ManifestEntry& file) {
  std::vector<std::int64_t> ids = file.equality_ids;
  std::ranges::sort(ids);
  auto key = keys_.find(ids);
  if (key == keys_.end()) key = keys_.emplace(ids, LH_TRY(KeyColumns(ids, schemas_))).first;
  const std::string group = fmt::format("{} {}", fmt::join(ids, ","), PartitionKey(file.spec_id, file.partition));
  return Indexed{next_number_++, file.sequence_number, &key->second, std::hash<std::string>()(group)};
}

Status EqualityDeletes::ReadKeys(const ManifestEntry& file, const Indexed& indexed,
                                 const KeyIndex::KeySink& sink) const {
  constexpr std::int64_t kRowsAtOnce = 4096;  // The index exceeds its memory by at most this many keys.
  const auto stored = LH_TRY(RowFile::Open(store_, file));
  const Projection key = LH_TRY(Projection::Create(rules_, *indexed.key, file, *stored->schema()));
  // A null or a default in place of a key would delete other rows than the writer meant.
  if (key.lacking_field()) {
    return Fail(ErrorKind::kCorrupt, "{}: it deletes by the column '{}', but has no column with that field id",
                file.path, *key.lacking_field());
  }
  const auto add = [&](const StoredRows& rows) -> Status {
    LH_TRY(env_.cancellation.Check());
    const BatchPtr batch = LH_TRY(key.Apply(rows));
    for (std::int64_t first = 0; first < rows.rows; first += kRowsAtOnce) {
      const EncodedKeys keys = LH_TRY(EncodeKeys(*batch->Slice(first, kRowsAtOnce), indexed.seed));
      LH_TRY(sink(keys, indexed.number, indexed.sequence_number));
    }
    return {};
  };
  const auto parts = static_cast<int>(stored->Parts().size());
  for (int part = 0; part < parts; ++part) LH_TRY(stored->Scan(part, key.columns(), add));
  return {};
}

}  // namespace lakehand::iceberg
