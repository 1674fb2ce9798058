#include "cli/commands/whole_config.h"

#include "app/catalogs/catalog_config.h"
#include "app/catalogs/glue_config.h"
#include "app/freshness_config.h"
#include "app/maintenance_config.h"
#include "app/stores.h"
#include "base/text.h"
#include "storage/path.h"

namespace lakehand::cli {
namespace {

using doctor::Access;

// Returns the deepest folder that holds `location` for every table of a pipeline, or an empty string if there is none.
std::string FolderOfEveryTable(const std::string& location) {
  const std::size_t any = location.find(capture::kAnyTable);
  if (any == std::string::npos) return location;
  const std::string_view folder = ParentOf(std::string_view(location).substr(0, any));
  return folder.ends_with('/') ? "" : std::string(folder);
}

class Reader {
 public:
  explicit Reader(app::Catalogs& catalogs) : session_(catalogs.session()), catalogs_(catalogs) {}

  Result<WholeConfig> Read() && {
    const config::Setting& config = session_.config();
    whole_.setup.config_file = session_.config_file();
    for (const std::string& name : LH_TRY(app::ConfiguredCatalogs(session_))) Note(AddCatalog(name));
    for (const std::string& name : LH_TRY(config["pipelines"].Keys())) Note(AddPipeline(name));
    for (const std::string& prefix : session_.stores().prefixes()) Note(AddPrefix(prefix));
    Note(AddMaintenance());
    Note(AddMonitoring());
    if (const auto rules = app::ReadFreshness(config["freshness"]); !rules) Note(rules.error());
    return std::move(whole_);
  }

 private:
  void Note(const Status& status) {
    if (status || std::ranges::contains(whole_.mistakes, status.error().message, &Error::message)) return;
    whole_.mistakes.push_back(status.error());
  }

  Status AddPlace(std::string setting, const std::string& location, Access access, std::shared_ptr<ObjectStore> store) {
    auto s3 = LH_TRY(session_.stores().S3SettingsOf(*store, location).In(setting));
    whole_.setup.places.push_back({std::move(setting), location, access, std::move(store), std::move(s3)});
    return {};
  }

  Status AddCatalog(const std::string& name) {
    doctor::CatalogUse use;
    use.catalog = LH_TRY(catalogs_.Open(name));
    const app::CatalogConfig config = LH_TRY(app::ReadCatalogConfig(session_, name));
    if (EqualsIgnoringCase(config.Get("type"), "glue")) {
      const glue::ConnectionSettings connection = LH_TRY(app::ReadGlueOptions(config)).connection;
      use.glue = {connection.aws, connection.catalog_id};
    }
    use.signs = LH_TRY(config.Boolean("rest.sigv4-enabled"));
    use.files_role_arn = net::AwsSettingsFrom(config.properties, "s3").role_arn;
    whole_.setup.catalogs.push_back(std::move(use));
    // For REST and Snowflake catalogs a warehouse is a name, not a location.
    const std::string warehouse = config.Get("warehouse");
    if (!catalog::IsLocation(warehouse)) return {};
    with_warehouse_.insert(name);
    return AddPlace(fmt::format("catalog.{}.warehouse", name), config.Resolve(session_, "warehouse", warehouse),
                    Access::kPerhapsWrite, session_.OpenStore(config.properties));
  }

  Status AddPipeline(const std::string& name) {
    std::unique_ptr<app::PipelineGroup> group = LH_TRY(app::PipelineGroup::Open(catalogs_, name));
    const cdc::Pipeline& pipeline = group->common();
    const bool is_captured = group->stream() != nullptr;
    LH_TRY(AddPlace(fmt::format("pipelines.{}.source", name), group->source_location(),
                    is_captured ? Access::kCapture : Access::kRead, session_.OpenStore({})));
    LH_TRY(AddTier(name, pipeline, cdc::Tier::kBronze));
    if (cdc::HasSilverTable(pipeline)) LH_TRY(AddTier(name, pipeline, cdc::Tier::kSilver));
    if (group->has_many_tables()) whole_.groups.push_back(std::move(group));
    return {};
  }

  Status AddTier(const std::string& name, const cdc::Pipeline& pipeline, cdc::Tier tier) {
    const std::optional<catalog::TableRef>& table = cdc::EntryNameOf(pipeline, tier);
    const std::string location = FolderOfEveryTable(cdc::LocationOf(pipeline, tier));
    const bool is_hudi = pipeline.format == cdc::TableFormat::kHudi;
    // The catalog `local` is used without being configured.
    if (table && !std::ranges::contains(whole_.setup.catalogs, table->catalog, &doctor::CatalogUse::catalog))
      LH_TRY(AddCatalog(table->catalog->name()));
    const auto& properties = cdc::NewTablePropertiesOf(pipeline, tier);
    for (doctor::CatalogUse& use : whole_.setup.catalogs) {
      if (!table || use.catalog != table->catalog) continue;
      if (is_hudi) use.hudi_tables.push_back(table->name);
      if (!is_hudi) use.iceberg_tables.push_back({table->name, !location.empty(), properties});
      use.holds_iceberg = with_warehouse_.contains(use.catalog->name());
    }
    // Only a REST server can tell with which credentials its tables are reached.
    if (location.empty() || (table && table->catalog->traits().writes_metadata)) return {};
    std::shared_ptr<ObjectStore> store = session_.OpenStore({});
    if (table) store = LH_TRY(table->catalog->StoreOf(table->name));
    return AddPlace(fmt::format("pipelines.{}.{}", name, cdc::NameOf(tier)), location,
                    is_hudi ? Access::kWrite : Access::kWriteIceberg, std::move(store));
  }

  // Adds a prefix of `storage:` as a location to check. A prefix that holds a pipeline's or a catalog's location is
  // left out, since it is taken to be configured for that location's sake.
  Status AddPrefix(const std::string& prefix) {
    const auto lies_inside = [&](const doctor::Place& place) {
      return place.setting != "storage" && RelativeTo(prefix, place.location);
    };
    if (std::ranges::any_of(whole_.setup.places, lies_inside)) return {};
    return AddPlace("storage", CanonicalPath(prefix), Access::kPerhapsWrite, session_.OpenStore({}));
  }

  // Call it after AddPipeline, which takes a catalog without a warehouse to hold only the pipelines' tables.
  Status AddMaintenance() {
    for (const maintain::Rule& rule : LH_TRY(app::ReadMaintenanceRules(session_))) {
      std::shared_ptr<catalog::Catalog> ruled = LH_TRY(catalogs_.Open(rule.tables.catalog()));
      whole_.setup.rules.push_back(catalog::Selection{std::move(ruled), rule.tables, {}, /*allow_empty=*/false});
      for (doctor::CatalogUse& use : whole_.setup.catalogs) {
        if (EqualsIgnoringCase(use.catalog->name(), rule.tables.catalog())) use.holds_iceberg = true;
      }
    }
    return {};
  }

  Status AddMonitoring() {
    whole_.monitoring = LH_TRY(Monitoring::Read(session_.config()));
    whole_.setup.sns_topic = whole_.monitoring.sns_topic.value_or(monitor::SnsTopic()).arn;
    whole_.setup.cloudwatch_namespace = whole_.monitoring.cloudwatch_namespace;
    return {};
  }

  app::Session& session_;
  app::Catalogs& catalogs_;
  std::set<std::string> with_warehouse_;
  WholeConfig whole_;
};

}  // namespace

Result<WholeConfig> ReadWholeConfig(app::Catalogs& catalogs) { return Reader(catalogs).Read(); }

}  // namespace lakehand::cli
