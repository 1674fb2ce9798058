#include "app/folder_tables.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "changes/source.h"
#include "storage/path.h"

namespace lakehand::app {
namespace {

// The levels point into `pattern`.
std::vector<std::string_view> LevelsBelowRoot(const std::string& pattern) {
  const std::size_t start = std::min(RootOfPattern(pattern).size() + 1, pattern.size());
  return Split(std::string_view(pattern).substr(start), '/');
}

// Adds each table whose folder `levels` lead to from `folder`. `table` has the names that the way to `folder` gave.
Status AddFolderTables(ObjectStore& store, const std::string& folder, std::span<const std::string_view> levels,
                       capture::SourceTable table, const UnlistedSink& unlisted,
                       std::vector<capture::SourceTable>& found) {
  if (levels.empty()) {
    if (!changes::IsDmsControlTable(table.table)) found.push_back(std::move(table));
    return {};
  }
  const std::string_view level = levels.front();
  const bool is_placeholder = level == kSchemaPlaceholder || level == kTablePlaceholder;
  const std::vector<ObjectInfo> children = LH_TRY(store.List(folder, Depth::kChildren));
  for (const ObjectInfo& child : children) {
    const bool matches = is_placeholder ? changes::IsChangeFile(child.path) : child.path == level;
    if (!child.is_folder || !matches) continue;
    if (is_placeholder) (level == kSchemaPlaceholder ? table.schema : table.table) = child.path;
    Status added = AddFolderTables(store, JoinPath(folder, child.path), levels.subspan(1), table, unlisted, found);
    if (added) continue;
    if (!unlisted || added.Is(ErrorKind::kInterrupted)) return added;
    unlisted({.schema = table.schema, .table = table.table.empty() ? "*" : table.table}, added.error());
  }
  return {};
}

}  // namespace

Status CheckFolderPattern(const std::string& pattern) {
  const std::vector<std::string_view> levels = Split(pattern, '/');
  const auto has_part = [](std::string_view level) {
    return level != kSchemaPlaceholder && level != kTablePlaceholder &&
           (level.contains(kSchemaPlaceholder) || level.contains(kTablePlaceholder));
  };
  const std::string root = RootOfPattern(pattern);
  if (std::ranges::count(levels, kTablePlaceholder) == 1 && std::ranges::count(levels, kSchemaPlaceholder) <= 1 &&
      std::ranges::none_of(levels, has_part) && !root.empty() && !root.ends_with('/')) {
    return {};
  }
  return Fail(ErrorKind::kUsage, "{} and {} may each stand once, for a whole level within a folder or a bucket",
              kSchemaPlaceholder, kTablePlaceholder)
      .WithHint("For example: s3://raw/{schema}/{table}");
}

std::string RootOfPattern(const std::string& pattern) {
  const std::size_t first = std::min(pattern.find(kSchemaPlaceholder), pattern.find(kTablePlaceholder));
  return first == std::string::npos ? pattern : pattern.substr(0, pattern.rfind('/', first));
}

std::string FolderInPattern(const std::string& pattern, const capture::SourceTable& table) {
  std::string folder = RootOfPattern(pattern);
  for (std::string_view level : LevelsBelowRoot(pattern)) {
    if (level == kSchemaPlaceholder) {
      level = table.schema;
    } else if (level == kTablePlaceholder) {
      level = table.table;
    }
    folder = JoinPath(folder, level);
  }
  return folder;
}

Result<std::vector<capture::SourceTable>> FindFolderTables(ObjectStore& store, const std::string& pattern,
                                                           const UnlistedSink& unlisted) {
  LH_TRY(CheckFolderPattern(pattern));
  const std::vector<std::string_view> levels = LevelsBelowRoot(pattern);
  std::vector<capture::SourceTable> found;
  LH_TRY(AddFolderTables(store, RootOfPattern(pattern), levels, {}, unlisted, found));
  std::ranges::sort(found, {}, &capture::SourceTable::name);
  return found;
}

}  // namespace lakehand::app
