#include "app/catalogs/catalogs.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "app/catalogs/catalog_config.h"
#include "app/catalogs/glue_config.h"
#include "app/catalogs/hive_config.h"
#include "app/catalogs/rest_config.h"
#include "app/catalogs/snowflake_config.h"
#include "app/folder_tables.h"
#include "base/text.h"
#include "catalog/hive/hive_catalog.h"
#include "catalog/sql/postgres.h"
#include "catalog/sql/sql_catalog.h"
#include "catalog/sql/sqlite.h"
#include "storage/path.h"

namespace lakehand::app {
namespace {

// Returns the warehouse as a URI, so that tables get one too: an engine may read a bare path as one on HDFS.
std::string WarehouseOf(const Session& session, const CatalogConfig& config) {
  if (config.Get("warehouse").empty()) return "";
  const std::string path = config.Resolve(session, "warehouse", config.Get("warehouse"));
  return path.starts_with('/') ? "file://" + path : path;
}

// The uri is SQLAlchemy's. No error quotes it, since it may hold a password.
Result<std::unique_ptr<sql::Connection>> Connect(const Session& session, const CatalogConfig& config) {
  constexpr std::string_view kBeforePath = ":///";
  const std::string uri = config.Get("uri");
  const std::size_t colon = uri.find(':');
  const std::string dialect = uri.substr(0, uri.find_first_of("+:"));
  if (dialect == "postgresql" || dialect == "postgres") {
    auto connection = sql::ConnectPostgres(session.env(), uri);
    if (!connection) return config.Invalid("uri", connection.error().message).WithHint(connection.error().hint);
    return connection;
  }
  if (dialect != "sqlite" || colon != uri.find(kBeforePath) || !uri.contains(':')) {
    return config.Invalid("uri", "expected sqlite:///relative/path.db, sqlite:////absolute/path.db or postgresql://");
  }
  std::string path = uri.substr(colon + kBeforePath.size());
  if (!config.is_built_in) path = path.substr(0, path.find('?'));
  const auto file = LocalPath(config.Resolve(session, "uri", path));
  if (path.empty() || path == ":memory:" || !file) {
    return config.Invalid("uri", "a SQLite catalog must be a file on this machine");
  }
  return sql::ConnectSqlite(*file);
}

Result<std::shared_ptr<catalog::Catalog>> OpenSql(Session& session, const CatalogConfig& config) {
  auto connection = LH_TRY(Connect(session, config));
  return sql::MakeCatalog(config.name, std::move(connection), WarehouseOf(session, config),
                          session.OpenStore(config.properties));
}

Result<std::shared_ptr<catalog::Catalog>> OpenGlue(Session& session, const CatalogConfig& config) {
  glue::Options options = LH_TRY(ReadGlueOptions(config));
  options.warehouse = WarehouseOf(session, config);
  return glue::MakeCatalog(session.env(), config.name, std::move(options), session.OpenStore(config.properties));
}

Result<std::shared_ptr<catalog::Catalog>> OpenHive(Session& session, const CatalogConfig& config) {
  hive::Options options = LH_TRY(ReadHiveOptions(session, config));
  options.warehouse = WarehouseOf(session, config);
  return hive::MakeCatalog(session.env(), config.name, std::move(options), session.OpenStore(config.properties));
}

struct Adapter {
  std::string type;
  // The keys are globs, beside those that every catalog has. They include the keys that only PyIceberg acts on.
  std::vector<std::string> keys;
  Result<std::shared_ptr<catalog::Catalog>> (*open)(Session& session, const CatalogConfig& config);
};

std::vector<Adapter> Adapters() {
  return {
      {"glue", GlueKeys(), OpenGlue},
      {"hive", HiveKeys(), OpenHive},
      {"rest", RestKeys(), OpenRest},
      {"snowflake", SnowflakeKeys(), OpenSnowflake},
      {"sql", {"init_catalog_tables", "echo", "pool_pre_ping", "schema_version"}, OpenSql},
  };
}

// Without `type`, PyIceberg goes by the uri.
Result<std::string> TypeOf(const CatalogConfig& config) {
  if (!config.Get("type").empty()) return Lower(config.Get("type"));
  const std::string uri = config.Get("uri");
  if (uri.starts_with("sqlite") || uri.starts_with("postgres")) return "sql";
  if (uri.starts_with("thrift")) return "hive";
  if (uri.starts_with("http")) return "rest";
  return config.Invalid("type", "a value is required")
      .WithHint("For example: {type: sql, uri: \"sqlite:///catalog.db\"}");
}

bool IsKnown(std::string_view key, const std::vector<std::string>& globs) {
  return std::ranges::any_of(globs, [key](const std::string& glob) { return MatchesGlob(glob, key); });
}

void WarnOfUnknownKeys(Events& events, const CatalogConfig& config, std::vector<std::string> keys) {
  keys.insert(keys.end(), {"type", "uri", "warehouse", "s3.*", "client.*", "gcs.*", "adls.*", "hdfs.*", "py-io-impl"});
  for (const auto& [key, setting] : config.written) {
    if (IsKnown(key, keys)) continue;
    const auto nearest = Nearest(key, keys);
    events.Warn(
        setting.Invalid(nearest ? fmt::format("unknown setting; did you mean '{}'?", *nearest) : "unknown setting")
            .message);
  }
}

}  // namespace

Result<std::shared_ptr<catalog::Catalog>> Catalogs::Open(const std::string& name) {
  if (const auto found = open_.find(name); found != open_.end()) return found->second;
  const CatalogConfig config = LH_TRY(ReadCatalogConfig(session_, name));
  const std::string type = LH_TRY(TypeOf(config));
  std::vector<std::string> types;
  for (const Adapter& adapter : Adapters()) {
    types.push_back(adapter.type);
    if (adapter.type != type) continue;
    WarnOfUnknownKeys(session_.env().events, config, adapter.keys);
    return open_[name] = LH_TRY(adapter.open(session_, config));
  }
  return config.Invalid("type", fmt::format("catalogs of type '{}' are not supported", type))
      .WithHint(fmt::format("The types are: {}.", fmt::join(types, ", ")));
}

Result<catalog::Pattern> ParseTablePattern(const Session& session, std::string_view text) {
  Result<catalog::Pattern> pattern = catalog::Pattern::Parse(text);
  if (pattern) return pattern;
  const config::Setting own = session.config()["pipelines"][text];
  if (!own.present()) return pattern;
  const Result<std::string> table = own.Over(session.config()["pipeline-defaults"], text)["bronze"]["table"].Text();
  if (!table) return pattern;
  const char* naming = table->contains(kTablePlaceholder) ? "tables are named like" : "table is";
  return pattern.error().WithHint(
      fmt::format("That is a pipeline, and this command takes a table. Its bronze {} {}.", naming, ShellWord(*table)));
}

Result<catalog::TableRef> ResolveTable(Catalogs& catalogs, std::string_view text) {
  const catalog::Pattern pattern = LH_TRY(ParseTablePattern(catalogs.session(), text));
  auto catalog = LH_TRY(catalogs.Open(pattern.catalog()));
  catalog::TableName name = LH_TRY(pattern.ExactName(catalog->traits().name_case));
  return catalog::TableRef{std::move(catalog), std::move(name)};
}

}  // namespace lakehand::app
