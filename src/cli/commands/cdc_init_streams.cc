#include <algorithm>
#include <cctype>
#include <map>
#include <set>

#include <fmt/ranges.h>

#include "base/url_encoding.h"
#include "capture/kafka/stream.h"
#include "capture/postgres/stream.h"
#include "changes/names.h"
#include "cli/commands/cdc_init.h"
#include "config/secret_settings.h"

namespace lakehand::cli {
namespace {

// Returns the variable that stands for a secret, such as ${SHOP_SASL_PASSWORD}.
std::string VariableForSecret(const std::string& pipeline, std::string_view key) {
  std::string name = Upper(changes::FoldedName(fmt::format("{}_{}", pipeline, key)));
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  return "${" + name + "}";
}

// The URI is put together from its options, so that no spelling of a secret can slip through.
std::string PostgresUriToPrint(net::PostgresOptions options, const std::string& pipeline) {
  const net::PostgresOptions defaults = net::ParsePostgresUri("postgresql://").value_or(net::PostgresOptions());
  std::erase_if(options, [&](const auto& option) {
    return defaults.contains(option.first) && defaults.at(option.first) == option.second;
  });
  const auto take = [&](const std::string& key) {
    const std::string value = options.at(key);
    options.erase(key);
    return config::IsSecretKey(key) || key.starts_with("scram_") ? VariableForSecret(pipeline, key) : UrlEncode(value);
  };
  const auto is_plain = [&](const std::string& key) {
    return options.contains(key) && UrlEncode(options.at(key)) == options.at(key);
  };
  std::string uri = "postgresql://";
  if (options.contains("user")) {
    uri += take("user");
    if (options.contains("password")) uri += ":" + take("password");
    uri += '@';
  }
  if (is_plain("host")) {
    uri += take("host");
    if (is_plain("port")) uri += ":" + take("port");
  }
  uri += '/';
  if (options.contains("dbname")) uri += take("dbname");
  for (char separator = '?'; !options.empty(); separator = '&') {
    const std::string key = options.begin()->first;
    uri += fmt::format("{}{}={}", separator, key, take(key));
  }
  return uri;
}

std::string RegistryUrlToPrint(const std::string& url, const std::string& pipeline) {
  const std::size_t slashes = url.find("://");
  const std::size_t user = slashes == std::string::npos ? 0 : slashes + 3;
  const std::size_t at = url.rfind('@');
  if (at == std::string::npos || at < user) return report::LiteralSetting(url);
  // Without a colon, all that comes before the @ is a token.
  const std::size_t colon = url.find(':', user);
  const std::size_t secret = colon < at ? colon + 1 : user;
  return report::LiteralSetting(url.substr(0, secret)) + VariableForSecret(pipeline, "registry_password") +
         report::LiteralSetting(url.substr(at));
}

Result<kafka::Settings> KafkaSettingsOf(const Arguments& arguments) {
  kafka::Settings settings{.pipeline = arguments.Find("--name").value_or("init"),
                           .brokers = arguments.Get("SOURCE").substr(std::string_view("kafka://").size()),
                           .registry = arguments.Get("--schema-registry")};
  if (settings.brokers.ends_with('/')) settings.brokers.pop_back();
  if (settings.brokers.empty() || settings.brokers.find_first_of("@/?") != std::string::npos) {
    return Fail(ErrorKind::kUsage, "expected kafka://host:port, or several with commas between them")
        .WithHint("A login goes in properties, such as --property sasl.username=lake.");
  }
  if (arguments.Has("--topics")) settings.topics.included = arguments.All("--topics");
  for (const std::string& property : arguments.All("--property")) {
    const std::size_t equals = property.find('=');
    if (equals == std::string::npos) return Fail(ErrorKind::kUsage, "--property takes NAME=VALUE");
    config::RememberIfSecret(property.substr(0, equals), property.substr(equals + 1));
    settings.properties[property.substr(0, equals)] = property.substr(equals + 1);
  }
  return settings;
}

// A broker that carries changes has topics of other kinds too, such as those of Kafka Connect itself.
changes::Format FormatOfMostTopics(const std::vector<capture::ListedTable>& topics) {
  const auto count = [&](changes::Format format) {
    return std::ranges::count_if(topics, [&](const capture::ListedTable& topic) { return topic.format == format; });
  };
  if (count(changes::Format::kDms) > count(changes::Format::kDebezium)) return changes::Format::kDms;
  return count(changes::Format::kDebezium) > 0 ? changes::Format::kDebezium : changes::Format::kPlain;
}

// Debezium's topics begin with the name of their connector.
std::string NameAfterTopics(const std::vector<report::DraftTable>& tables) {
  std::set<std::string> starts;
  for (const report::DraftTable& table : tables) {
    if (!table.refusal) starts.insert(table.source.topic.substr(0, table.source.topic.find('.')));
  }
  return starts.size() == 1 && !starts.begin()->empty() ? changes::FoldedName(*starts.begin()) : "topics";
}

// A role that may read no table has yet to get its rights, and `doctor` prints them only for tables that are selected.
// One that may read some is taken to be kept from the others on purpose.
void KeepTablesForNewRole(Events& events, std::vector<report::DraftTable>& tables) {
  if (std::ranges::any_of(tables, [](const report::DraftTable& table) { return !table.refusal; })) return;
  bool lacks_rights = false;
  for (report::DraftTable& table : tables) {
    if (!table.refusal || table.refusal->kind != ErrorKind::kDenied) continue;
    table.refusal.reset();
    lacks_rights = true;
  }
  if (lacks_rights) events.Warn("the role may not read the tables yet; `lakehand doctor` prints the SQL that lets it");
}

constexpr const char* kEncodedSecretComment =
    "Set each variable to its secret, percent-encoded: @ is %40, and % is %25.";

}  // namespace

Status DraftFromPostgres(const Env& env, const Arguments& arguments, report::PipelineDraft& draft) {
  const net::PostgresOptions options = LH_TRY(net::ParsePostgresUri(arguments.Get("SOURCE")).In("SOURCE"));
  if (draft.name.empty())
    draft.name = options.contains("dbname") ? changes::FoldedName(options.at("dbname")) : "database";
  const auto stream = postgres::OpenStream(env, {.pipeline = draft.name, .connection = options});
  const std::vector<capture::ListedTable> listed = LH_TRY(stream->ListTables());
  std::set<std::string> globs;
  for (const capture::ListedTable& table : listed) {
    draft.tables.push_back({table.table, table.refusal});
    globs.insert(report::LiteralSetting(table.table.schema) + ".*");
  }
  KeepTablesForNewRole(env.events, draft.tables);
  if (globs.empty()) globs.insert("public.*");
  const std::string uri = PostgresUriToPrint(options, draft.name);
  draft.source.push_back(
      {"postgres", uri, uri.contains("${") ? kEncodedSecretComment : "A password comes from PGPASSWORD or ~/.pgpass."});
  draft.source.push_back({"tables", globs, "A table that appears later and matches is loaded, and joins in."});
  return {};
}

Status DraftFromKafka(const Env& env, const Arguments& arguments, report::PipelineDraft& draft) {
  const kafka::Settings settings = LH_TRY(KafkaSettingsOf(arguments));
  const auto stream = LH_TRY(kafka::OpenStream(env, settings));
  const std::vector<capture::ListedTable> listed = LH_TRY(stream->ListTables());
  const changes::Format format = FormatOfMostTopics(listed);
  for (const capture::ListedTable& topic : listed) {
    report::DraftTable& table = draft.tables.emplace_back(topic.table, topic.refusal);
    if (table.refusal || topic.format.value_or(format) == format) continue;
    table.refusal = Fail(ErrorKind::kUnsupported, "its messages have another format")
                        .WithHint("If it holds a table, give it a pipeline of its own.");
  }
  if (draft.name.empty()) draft.name = NameAfterTopics(draft.tables);
  draft.source.push_back({"kafka", report::LiteralSetting(settings.brokers)});
  draft.source.push_back({"topics", settings.topics.included, "A topic that appears later and matches joins in."});
  draft.source.push_back(FormatSetting(format));
  if (!settings.registry.empty()) {
    const std::string url = RegistryUrlToPrint(settings.registry, draft.name);
    draft.source.push_back({"schema-registry", url, url.contains('@') ? kEncodedSecretComment : ""});
  }
  Json properties = Json::object();
  for (const auto& [key, value] : settings.properties)
    properties[key] = config::IsSecretKey(key) ? VariableForSecret(draft.name, key) : report::LiteralSetting(value);
  if (!properties.empty()) draft.source.push_back({"properties", properties});
  return {};
}

}  // namespace lakehand::cli
