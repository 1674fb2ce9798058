#include <algorithm>
#include <ranges>

#include <arrow/type.h>

#include "app/folder_tables.h"
#include "changes/names.h"
#include "changes/text_stream.h"
#include "cli/commands/cdc_init.h"
#include "parquet/reader.h"
#include "storage/path.h"

namespace lakehand::cli {
namespace {

constexpr int kMostLevelsSearched = 5;

// A FolderSurvey holds the full paths of what lies directly in a folder.
struct FolderSurvey {
  std::vector<ObjectInfo> files;
  std::vector<std::string> partitions;  // These folders are named like day=12, or like 2025.
  std::vector<std::string> folders;
};

Result<FolderSurvey> SurveyFolder(ObjectStore& store, const std::string& folder) {
  FolderSurvey survey;
  std::vector<ObjectInfo> children = LH_TRY(store.List(folder, Depth::kChildren));
  for (ObjectInfo& child : children) {
    const std::string name = child.path;
    if (!changes::IsChangeFile(name) || changes::IsDmsControlTable(name)) continue;
    child.path = JoinPath(folder, name);
    if (child.is_folder) {
      const bool is_partition = name.contains('=') || name.find_first_not_of("0123456789-") == std::string::npos;
      (is_partition ? survey.partitions : survey.folders).push_back(child.path);
    } else if (child.size_bytes > 0) {
      survey.files.push_back(std::move(child));
    }
  }
  return survey;
}

// A SampleTable is the first table that was found, with some of its files.
struct SampleTable {
  std::string folder;
  std::vector<ObjectInfo> files;
};

// A table's folder has files or partitions, and no other folder with files. So a stray file beside the tables' folders
// does not count.
Result<std::optional<SampleTable>> FindSampleTable(ObjectStore& store, const std::string& folder, int levels) {
  constexpr int kMostFoldersSearched = 10;
  FolderSurvey survey = LH_TRY(SurveyFolder(store, folder));
  for (const std::string& child : survey.folders | std::views::take(levels > 0 ? kMostFoldersSearched : 0)) {
    std::optional<SampleTable> found = LH_TRY(FindSampleTable(store, child, levels - 1));
    if (found) return found;
  }
  for (int level = 0; level < kMostLevelsSearched && survey.files.empty() && !survey.partitions.empty(); ++level) {
    const std::string newest = survey.partitions.back();
    survey = LH_TRY(SurveyFolder(store, newest));
  }
  if (survey.files.empty()) return std::nullopt;
  return SampleTable{folder, std::move(survey.files)};
}

Result<std::optional<SampleTable>> FindSampleInPattern(ObjectStore& store, const std::string& pattern) {
  const std::vector<capture::SourceTable> tables = LH_TRY(app::FindFolderTables(store, pattern));
  for (const capture::SourceTable& table : tables) {
    std::optional<SampleTable> found =
        LH_TRY(FindSampleTable(store, app::FolderInPattern(pattern, table), kMostLevelsSearched));
    if (found) return found;
  }
  return std::nullopt;
}

// Returns text in which the names of a file's columns or members stand in double quotes.
Result<std::string> QuotedNamesIn(ObjectStore& store, const ObjectInfo& file) {
  if (const auto reader = parquet::Reader::Open(store, file.path, file.size_bytes))
    return DumpJson(Json((*reader)->schema()->field_names()));
  const changes::TextStream stream = LH_TRY(changes::TextStream::Open(store, file));
  return std::string(stream.text());
}

Result<changes::Format> GuessFormatOfFiles(ObjectStore& store, const std::vector<ObjectInfo>& files) {
  const changes::Source dms{.format = changes::Format::kDms};
  for (const ObjectInfo& file : files) {
    if (changes::IsLoadFile(dms, file.path) || changes::TimeInName(dms, file.path)) return changes::Format::kDms;
  }
  const std::string names = LH_TRY(QuotedNamesIn(store, files.back()));
  const auto has = [&](std::string_view name) { return names.contains(fmt::format("\"{}\"", name)); };
  if ((has("op") && (has("after") || has("before"))) || has("__op") || has("__deleted"))
    return changes::Format::kDebezium;
  return has("Op") || (has("metadata") && has("operation")) ? changes::Format::kDms : changes::Format::kPlain;
}

// Returns `root` with {schema} and {table} for the last levels on the way to `table`, which lies in it.
std::string PatternOfTableFolders(const std::string& root, const std::string& table) {
  if (table == root) return root;
  const std::string_view parent = ParentOf(table);
  return parent == root ? JoinPath(root, "{table}") : JoinPath(ParentOf(parent), "{schema}/{table}");
}

}  // namespace

Status DraftFromFolder(ObjectStore& store, const std::string& folder, report::PipelineDraft& draft) {
  const bool is_pattern = folder.contains(app::kTablePlaceholder);
  const std::optional<SampleTable> sample =
      LH_TRY(is_pattern ? FindSampleInPattern(store, folder) : FindSampleTable(store, folder, kMostLevelsSearched));
  if (!sample) {
    return Fail(ErrorKind::kNotFound, "found no change file under {}", folder)
        .WithHint("Name the folder of one table, or one above the folders of many.");
  }
  if (draft.name.empty()) draft.name = changes::FoldedName(BaseName(app::RootOfPattern(folder)));
  const std::string pattern = is_pattern ? folder : PatternOfTableFolders(folder, sample->folder);
  draft.needs_key = true;
  draft.has_many_tables = pattern.contains(app::kTablePlaceholder);
  std::vector<capture::SourceTable> tables{capture::SourceTable{.table = std::string(BaseName(folder))}};
  if (draft.has_many_tables) tables = LH_TRY(app::FindFolderTables(store, pattern));
  for (const capture::SourceTable& table : tables) draft.tables.push_back({table});
  const changes::Format format = LH_TRY(GuessFormatOfFiles(store, sample->files));
  draft.source.push_back({"location", report::LiteralSetting(pattern)});
  draft.source.push_back(FormatSetting(format));
  if (format == changes::Format::kDms && sample->files.back().path.contains(".csv"))
    draft.source.back().comment += "\nCSV files without a header also need source.columns, for each table.";
  return {};
}

}  // namespace lakehand::cli
