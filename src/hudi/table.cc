#include "hudi/table.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "hudi/schema.h"
#include "storage/path.h"

namespace lakehand::hudi {
namespace {

using GroupId = std::pair<std::string, std::string>;  // A GroupId is a partition and a file id.

}  // namespace

const BaseFile* FileGroup::At(const InstantTime& instant) const {
  if (!replaced_at.empty() && replaced_at <= instant) return nullptr;
  const auto after = std::ranges::upper_bound(versions, instant, {}, &BaseFile::instant);
  return after == versions.begin() ? nullptr : &*std::prev(after);
}

std::vector<BaseFile> FileView::At(const InstantTime& instant) const {
  std::vector<BaseFile> files;
  for (const FileGroup& group : groups) {
    if (const BaseFile* file = group.At(instant)) files.push_back(*file);
  }
  return files;
}

std::vector<BaseFile> FileView::Live() const { return At(InstantTime::Max()); }

void FileView::Add(const std::vector<WriteStat>& written) {
  const auto id_of = [](const FileGroup& group) {
    return std::tie(group.versions.front().partition, group.versions.front().file_id);
  };
  const std::ptrdiff_t known = std::ssize(groups);
  for (const WriteStat& stat : written) {
    BaseFile file = BaseFile::Parse(stat.path).value();
    file.size_bytes = stat.size_bytes;
    partitions.insert(file.partition);
    const auto id = std::tie(stat.partition, stat.file_id);
    const auto found = std::ranges::equal_range(groups.begin(), groups.begin() + known, id, {}, id_of);
    FileGroup& group = found.empty() ? groups.emplace_back() : found.front();
    group.versions.push_back(std::move(file));
  }
  std::ranges::sort(groups, {}, id_of);
}

Result<Table> Table::Open(ObjectStore& store, std::string location) {
  Table table;
  table.store_ = &store;
  table.location_ = std::move(location);
  table.config_ = LH_TRY(TableConfig::Load(store, table.location_));
  LH_TRY(table.config_.CheckReadable().In(table.location_));
  table.timeline_ = LH_TRY(Timeline::Load(store, table.TimelinePath("")));
  return table;
}

std::string Table::Path(std::string_view relative) const { return JoinPath(location_, relative); }

std::string Table::TimelinePath(std::string_view name) const { return JoinPath(Path(config_.timeline_folder()), name); }

Result<CommitMetadata> Table::ReadCommit(const Instant& instant) const {
  const std::string path = TimelinePath(instant.files.at(State::kCompleted));
  const auto bytes = store_->Get(path);
  if (bytes.Is(ErrorKind::kNotFound)) return Fail(ErrorKind::kConflict, "{} was archived while it was needed", path);
  if (!bytes) return bytes.error();
  return CommitMetadata::Parse(*bytes).In(path);
}

Result<FileView> Table::ListFiles() const {
  std::map<GroupId, InstantTime> replaced_at;
  for (const Instant& instant : timeline_.commits()) {
    if (instant.action != kReplaceCommit) continue;
    const CommitMetadata commit = LH_TRY(ReadCommit(instant));
    for (const auto& [partition, ids] : commit.replaced) {
      for (const std::string& id : ids) replaced_at.try_emplace({partition, id}, instant.time);
    }
  }
  FileListing listing = LH_TRY(FileListing::Load(*store_, location_));
  FileView view{.partitions = std::move(listing.partitions)};
  GroupId current;
  for (BaseFile& file : listing.files) {
    if (!timeline_.IsCommitted(file.instant)) {
      view.uncommitted.push_back(std::move(file));
      continue;
    }
    if (GroupId id{file.partition, file.file_id}; view.groups.empty() || id != current) {
      current = std::move(id);
      const auto replaced = replaced_at.find(current);
      view.groups.push_back({{}, replaced == replaced_at.end() ? InstantTime() : replaced->second});
    }
    view.groups.back().versions.push_back(std::move(file));
  }
  return view;
}

Result<SchemaPtr> Table::ReadSchema(const std::optional<InstantTime>& instant) const {
  const auto commits = timeline_.commits();
  for (const Instant& commit : std::views::reverse(commits)) {
    if (instant && commit.time > *instant) continue;
    CommitMetadata body = LH_TRY(ReadCommit(commit));
    if (body.extra.contains("latest_schema")) {
      return Fail(ErrorKind::kUnsupported, "{} uses schema-on-read, which is not supported", location_);
    }
    const std::string& schema = body.extra["schema"];
    if (schema.starts_with('{'))
      return ParseAvroSchema(schema).In(fmt::format("{}, commit {}", location_, commit.time));
  }
  const std::string created = config_.Get("hoodie.table.create.schema");
  if (created.empty()) return nullptr;
  return ParseAvroSchema(created).In(location_);
}

Status Table::CheckHistoryReaches(const FileView& view, const InstantTime& instant) const {
  const Error gone =
      Fail(ErrorKind::kFailed, "{} no longer has all its files of instant {}", location_, instant)
          .WithHint(
              "The cleaner or the retention of days has removed them. Choose a later instant, or keep more versions.")
          .Permanent();
  if (instant < timeline_.start()) {
    return Fail(ErrorKind::kFailed, "the timeline of {} starts at {}, after {}", location_, timeline_.start(), instant)
        .WithHint(
            "An instant is a time in UTC, written yyyyMMddHHmmssSSS. A silver day is not an instant but a partition: "
            "`cat --partition` prints one, and `diff PIPELINE` compares two.")
        .Permanent();
  }
  std::set<GroupId> accounted_for;
  for (const BaseFile& file : view.At(instant)) accounted_for.emplace(file.partition, file.file_id);
  // A group that a later commit changes or replaces must be there at `instant`, unless it is younger than that.
  for (const Instant& later : timeline_.commits()) {
    if (later.time <= instant) continue;
    const CommitMetadata commit = LH_TRY(ReadCommit(later));
    for (const WriteStat& file : commit.files) {
      if (accounted_for.emplace(file.partition, file.file_id).second && !file.previous_instant.empty()) return gone;
    }
    for (const auto& [partition, ids] : commit.replaced) {
      for (const std::string& id : ids) {
        if (!accounted_for.contains({partition, id})) return gone;
      }
    }
  }
  return {};
}

}  // namespace lakehand::hudi
