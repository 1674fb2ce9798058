#include "cli/commands/hudi_place.h"

#include "app/pipeline_group.h"
#include "app/pipeline_store.h"
#include "base/text.h"
#include "catalog/misspelling.h"
#include "jobs/cdc/target/hudi/hive_entry.h"
#include "jobs/inspect/hudi_facts.h"

namespace lakehand::cli {
namespace {

Result<std::optional<HudiPlace>> FindInCatalog(const catalog::TableRef& table) {
  catalog::PartitionCatalog* catalog = table.catalog->partitions();
  if (catalog == nullptr) return std::nullopt;
  const Result<catalog::HiveTable> found = catalog->LoadHiveTable(table.name);
  if (!found) return catalog::WithNearestName(found.error(), table);
  const catalog::HiveTable& entry = *found;
  if (!cdc::IsHudiEntry(entry) || entry.location.empty()) return std::nullopt;
  auto store = LH_TRY(table.catalog->StoreOf(table.name));
  return HudiPlace{cdc::EntryLocation(entry.location), std::move(store)};
}

std::string HintForBareName(std::string name, const std::vector<std::string>& pipelines) {
  if (const auto nearest = Nearest(name, pipelines)) return fmt::format("Did you mean the pipeline '{}'?", *nearest);
  std::string of_path = fmt::format("A path starts with / or ./, as in {}.", ShellWord("./" + name));
  if (!name.contains('.') || name.contains('/')) return of_path;
  // Spark and Trino put a dot after the catalog.
  if (std::ranges::count(name, '.') > 1) {
    name[name.find('.')] = ':';
  } else {
    name.insert(0, "CATALOG:");
  }
  return fmt::format("A table's name starts with its catalog and a colon, as in {}. {}", ShellWord(name), of_path);
}

Result<catalog::LoadedTable> LoadIcebergBronze(const cdc::Pipeline& pipeline) {
  const catalog::TableRef& table = pipeline.bronze.table.value();
  Result<catalog::LoadedTable> loaded = catalog::LoadTable(table).In(table.Describe());
  if (!loaded.Is(ErrorKind::kNotFound)) return loaded;
  return Fail(ErrorKind::kNotFound, "the pipeline {} has no bronze table {} yet", pipeline.name, table.Describe())
      .WithHint(fmt::format("`lakehand cdc ingest {}` makes it.", ShellWord(pipeline.name)));
}

Result<FoundTable> FindPipeline(app::Catalogs& catalogs, const std::string& name) {
  const auto group = LH_TRY(app::PipelineGroup::OpenOwnerOf(catalogs, name));
  if (!group) {
    const std::vector<std::string> names = LH_TRY(catalogs.session().config()["pipelines"].Keys());
    return Fail(ErrorKind::kUsage, "'{}' is not a pipeline, and is not of the form catalog:namespace.table", name)
        .WithHint(HintForBareName(name, names));
  }
  cdc::Pipeline pipeline = LH_TRY(group->FindTable(name));
  if (pipeline.format == cdc::TableFormat::kIceberg) {
    catalog::LoadedTable loaded = LH_TRY(LoadIcebergBronze(pipeline));
    return FoundTable{.name = name, .iceberg = std::move(loaded), .pipeline = std::move(pipeline)};
  }
  auto store = LH_TRY(app::OpenPipelineStore(catalogs.session(), pipeline, app::PipelineUse::kRead));
  HudiPlace bronze{pipeline.bronze.location, std::move(store)};
  return FoundTable{.name = name, .hudi = std::move(bronze), .pipeline = std::move(pipeline)};
}

}  // namespace

Result<std::optional<HudiPlace>> FindHudiTable(app::Session& session, const Place& place) {
  if (place.table) return FindInCatalog(*place.table).In(place.Describe());
  HudiPlace found{place.location, session.OpenStore({})};
  if (!LH_TRY(inspect::IsHudiTable(*found.store, found.location))) return std::nullopt;
  return found;
}

Result<FoundTable> FindTable(app::Catalogs& catalogs, std::string_view text) {
  if (!catalog::IsLocation(text) && !text.contains(':')) return FindPipeline(catalogs, std::string(text));
  const Place place = LH_TRY(ResolvePlace(catalogs, text));
  FoundTable found{.name = place.Describe()};
  found.hudi = LH_TRY(FindHudiTable(catalogs.session(), place));
  if (!found.hudi) found.iceberg = LH_TRY(LoadPlace(catalogs.session(), place));
  return found;
}

}  // namespace lakehand::cli
