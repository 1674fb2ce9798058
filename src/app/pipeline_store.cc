#include "app/pipeline_store.h"

#include <string>
#include <utility>
#include <vector>

#include "iceberg/update/metadata_names.h"
#include "jobs/inspect/hudi_facts.h"
#include "storage/confined_store.h"
#include "storage/forwarding_store.h"
#include "storage/path.h"

namespace lakehand::app {
namespace {

constexpr std::string_view kConvertHint =
    "To go on from a Hudi pipeline, keep that one as it is, describe a new one, and run `lakehand cdc convert OLD "
    "NEW`.";

// A TableFolders says where one table's files lie, and how they are reached.
struct TableFolders {
  std::string location;
  std::vector<std::string> others;     // The table's properties send files to these.
  std::shared_ptr<ObjectStore> store;  // The store is null if the table has no catalog.
};

Result<std::string> LocationOfNewTable(const catalog::TableRef& table, const std::string& configured, PipelineUse use) {
  if (use == PipelineUse::kRead && table.catalog->traits().writes_metadata) return configured;
  if (configured.empty()) return table.catalog->DefaultLocation(table.name);
  // An engine may read a bare path as one on HDFS.
  std::string location = configured.starts_with('/') ? "file://" + configured : configured;
  LH_TRY(table.catalog->PrepareLocation(table.name, location));
  return location;
}

// Hudi would take the new files for its own, and orphan removal would delete Hudi's.
Status CheckHoldsNoHudiTable(const TableFolders& folders) {
  const Result<bool> is_taken = inspect::IsHudiTable(*folders.store, folders.location);
  // If a role may not list, S3 reports a missing file as access denied.
  if (is_taken.Is(ErrorKind::kDenied) || !LH_TRY(is_taken)) return {};
  return Fail(ErrorKind::kUsage, "it would be made in {}, where a Hudi table lies", folders.location)
      .WithHint(fmt::format("Give it another `location`. {}", kConvertHint));
}

Result<TableFolders> FindIcebergFolders(const cdc::Pipeline& pipeline, cdc::Tier tier, PipelineUse use) {
  const catalog::TableRef& table = cdc::EntryNameOf(pipeline, tier).value();
  const std::string& configured = cdc::LocationOf(pipeline, tier);
  const std::optional<catalog::Entry> entry = LH_TRY(catalog::FindEntry(*table.catalog, table.name));
  TableFolders folders;
  if (!entry) {
    folders.location = LH_TRY(LocationOfNewTable(table, configured, use));
    folders.others = iceberg::FoldersInProperties(cdc::NewTablePropertiesOf(pipeline, tier));
    folders.store = LH_TRY(table.catalog->StoreOf(table.name));
    if (use == PipelineUse::kWrite) LH_TRY(CheckHoldsNoHudiTable(folders));
    return folders;
  }
  if (!entry->skip_reason.empty()) {
    return Fail(ErrorKind::kUnsupported, "it is {}", entry->skip_reason)
        .WithHint(fmt::format("Give the table another name. {}", kConvertHint));
  }
  const catalog::LoadedTable loaded = LH_TRY(catalog::LoadTable(*table.catalog, *entry));
  folders.location = loaded.file.metadata.location();
  if (!configured.empty() && CanonicalPath(configured) != CanonicalPath(folders.location)) {
    return Fail(ErrorKind::kUsage, "it lies at {} rather than {}", folders.location, configured)
        .WithHint(fmt::format("Leave out {}.location, or name another table.", cdc::NameOf(tier)));
  }
  folders.others = iceberg::FoldersInProperties(loaded.file.metadata.Properties());
  folders.store = loaded.store;
  return folders;
}

// Returns the folders of bronze and then, if it is a table of its own, those of silver.
Result<std::vector<TableFolders>> FindTableFolders(const cdc::Pipeline& pipeline, PipelineUse use) {
  std::vector<TableFolders> tables;
  for (const cdc::Tier tier : {cdc::Tier::kBronze, cdc::Tier::kSilver}) {
    if (tier == cdc::Tier::kSilver && !cdc::HasSilverTable(pipeline)) break;
    const std::optional<catalog::TableRef>& name = cdc::EntryNameOf(pipeline, tier);
    TableFolders folders{.location = cdc::LocationOf(pipeline, tier)};
    if (pipeline.format == cdc::TableFormat::kIceberg) {
      folders = LH_TRY(FindIcebergFolders(pipeline, tier, use).In(name->Describe()));
    } else if (name) {
      folders.store = LH_TRY(name->catalog->StoreOf(name->name));
    }
    tables.push_back(std::move(folders));
  }
  return tables;
}

// A folder inside another would be read as change files, or cleaned as orphans.
Status CheckFoldersApart(const cdc::Pipeline& pipeline, const std::vector<TableFolders>& tables,
                         const std::vector<TableFolders>& old_tables) {
  std::vector<std::pair<std::string, std::string>> places;
  places.emplace_back("the source", pipeline.whole_source());
  for (std::size_t i = 0; i < tables.size(); ++i) {
    const char* tier = i == 0 ? "bronze" : "silver";
    if (!tables[i].location.empty()) places.emplace_back(tier, tables[i].location);
    // Tables may share a data folder with each other, but not with the change files.
    for (const std::string& folder : tables[i].others) {
      if (!RelativeTo(pipeline.whole_source(), folder)) continue;
      return Fail(ErrorKind::kUsage, "{} writes files to {}, which lies inside the source", tier, folder)
          .WithHint("Give the source a folder of its own, or change the table's write.*.path properties.");
    }
  }
  for (std::size_t i = 0; i < old_tables.size(); ++i)
    places.emplace_back(i == 0 ? "the old bronze" : "the old silver", old_tables[i].location);
  for (const auto& [inner, inner_location] : places) {
    for (const auto& [outer, outer_location] : places) {
      if (inner == outer || !RelativeTo(outer_location, inner_location)) continue;
      return Fail(ErrorKind::kUsage, "{} ({}) lies inside {} ({})", inner, inner_location, outer, outer_location)
          .WithHint("Each needs a folder of its own. Move the source, or give a new table a `location`.");
    }
  }
  return {};
}

std::vector<std::string> AllFoldersOf(const TableFolders& table) {
  std::vector<std::string> folders = table.others;
  if (!table.location.empty()) folders.push_back(table.location);
  return folders;
}

}  // namespace

Result<std::shared_ptr<ObjectStore>> OpenPipelineStore(Session& session, cdc::Pipeline& pipeline, PipelineUse use,
                                                       const cdc::Pipeline* old) {
  const std::vector<TableFolders> tables = LH_TRY(FindTableFolders(pipeline, use));
  std::vector<TableFolders> old_tables;
  if (old != nullptr) old_tables = LH_TRY(FindTableFolders(*old, PipelineUse::kRead));
  LH_TRY(CheckFoldersApart(pipeline, tables, old_tables));
  pipeline.bronze.location = tables.front().location;
  if (pipeline.silver) pipeline.silver->location = tables.back().location;

  const std::shared_ptr<ObjectStore> plain = session.OpenStore({});
  PrefixMap<std::shared_ptr<ObjectStore>> stores;
  const auto route = [&](const TableFolders& table) {
    for (const std::string& folder : AllFoldersOf(table))
      stores[FolderPrefix(folder)] = table.store ? table.store : plain;
  };
  std::vector<std::string> writable;
  for (const TableFolders& table : old_tables) route(table);
  for (const TableFolders& table : tables) {
    route(table);
    for (const std::string& folder : AllFoldersOf(table)) writable.push_back(folder);
  }
  if (pipeline.captured) writable.push_back(pipeline.source_location);
  // The source may lie inside a data folder that many tables share.
  stores[FolderPrefix(pipeline.source_location)] = plain;
  return Confine(MakePrefixRouter(std::move(stores), plain), std::move(writable));
}

}  // namespace lakehand::app
