#include "app/source_settings.h"

#include <algorithm>
#include <vector>

#include <fmt/ranges.h>

#include "app/folder_tables.h"
#include "base/text.h"
#include "capture/kafka/stream.h"
#include "capture/postgres/load.h"
#include "capture/postgres/stream.h"
#include "changes/names.h"

namespace lakehand::app {
namespace {

// SharedKeys are settings under `source` that only some kinds of source have, and that no table has for itself.
struct SharedKeys {
  std::vector<std::string> keys;
  std::vector<SourceKind> kinds;
  std::string_view owners;  // This describes the kinds, for a message.
};

std::vector<SharedKeys> AllSharedKeys() {
  using enum SourceKind;
  return {
      {{"postgres", "slot", "publication", "max-held-log"}, {kPostgres}, "with `source.postgres`"},
      {{"kafka", "topics", "properties", "schema-registry"}, {kKafka}, "with `source.kafka`"},
      {{"keep"}, {kPostgres, kKafka}, "with `source.postgres` or `source.kafka`"},
      {{"tables"}, {kPostgres, kFolders}, "with `source.postgres`, or with {table} in `source.location`"},
      {{"exclude-tables"}, {kPostgres, kKafka, kFolders}, "that stands for many tables"},
      {{"database"}, {kFiles, kFolders, kKafka}, "that is fed by files or by Kafka"},
  };
}

Result<SourceKind> ReadSourceKind(const config::Setting& source, const std::string& location) {
  const bool has_postgres = source["postgres"].present();
  if (has_postgres && source["kafka"].present())
    return source["kafka"].Invalid("a source cannot have both `postgres` and `kafka`").WithHint("Make two pipelines.");
  if (has_postgres || source["kafka"].present()) {
    if (!location.contains(kTablePlaceholder) && !location.contains(kSchemaPlaceholder))
      return has_postgres ? SourceKind::kPostgres : SourceKind::kKafka;
    return source["location"]
        .Invalid("captured files have one location for all tables")
        .WithHint("Leave out {schema} and {table}. Each table gets a folder of its own there.");
  }
  if (!location.contains(kTablePlaceholder)) return SourceKind::kFiles;
  if (const Status valid = CheckFolderPattern(location); !valid)
    return source["location"].Invalid(valid.error().message).WithHint(valid.error().hint);
  return SourceKind::kFolders;
}

Status CheckKeysFitSource(const config::Setting& own, SourceKind kind) {
  const config::Setting source = own["source"];
  for (const SharedKeys& shared : AllSharedKeys()) {
    if (std::ranges::contains(shared.kinds, kind)) continue;
    for (const std::string& key : shared.keys) {
      if (source[key].present()) return source[key].Invalid(fmt::format("is for a pipeline {}", shared.owners));
    }
  }
  if (kind == SourceKind::kPostgres && source["format"].present())
    return source["format"].Invalid("is for files and messages").WithHint("Leave it out with `source.postgres`.");
  if (kind != SourceKind::kFiles || !own["tables"].present()) return {};
  return own["tables"]
      .Invalid("is for a pipeline that stands for many tables")
      .WithHint("Such a pipeline has `source.postgres`, `source.kafka`, or {table} in `source.location`.");
}

// A pattern that can match nothing would take every table out of the publication, or let in one that is to stay out.
Result<std::vector<std::string>> ReadTablePatterns(const config::Setting& setting, bool has_schemas) {
  std::vector<std::string> globs = LH_TRY(setting.Texts());
  for (const std::string& glob : globs) {
    if (glob.contains(',') && std::ranges::count(glob, '.') != 1) {
      return setting.Invalid(fmt::format("'{}' is one pattern, and no list", glob))
          .WithHint(fmt::format("Write [{}]. For a comma within a name, write ?.", glob));
    }
    if (has_schemas && !glob.contains('.') && !glob.starts_with('*')) {
      return setting.Invalid(fmt::format("'{}' is not of the form schema.table", glob))
          .WithHint(fmt::format(R"(Write "public.{0}" for a table, or "{0}.*" for a schema.)", glob));
    }
  }
  return globs;
}

Result<capture::Selection> ReadSourceSelection(const config::Setting& source, SourceKind kind,
                                               const std::string& location) {
  const bool has_schemas = kind == SourceKind::kPostgres || location.contains(kSchemaPlaceholder);
  const bool is_kafka = kind == SourceKind::kKafka;
  const config::Setting included = source[is_kafka ? "topics" : "tables"];
  capture::Selection selection;
  if (is_kafka || included.present()) selection.included = LH_TRY(ReadTablePatterns(included, has_schemas));
  if (selection.included.empty()) {
    return included.Invalid("needs at least one name or pattern")
        .WithHint(is_kafka ? R"(For example: ["shop.public.*"])" : R"(For example: ["public.*"])");
  }
  selection.excluded = LH_TRY(ReadTablePatterns(source["exclude-tables"], has_schemas));
  return selection;
}

Result<net::PostgresOptions> ReadDatabaseUri(const config::Setting& setting) {
  const std::string uri = LH_TRY(setting.Text());
  Result<net::PostgresOptions> options = net::ParsePostgresUri(uri);
  if (!options) return setting.Invalid(options.error().message).WithHint(options.error().hint);
  return options;
}

// The server would cut a longer name short, and allows no other characters in that of a slot.
Result<std::string> ReadServerName(const config::Setting& setting, const std::string& pipeline, bool is_slot) {
  constexpr std::size_t kMostBytes = 63;
  std::string name = LH_TRY(setting.Text("lakehand_" + changes::FoldedName(pipeline)));
  const bool is_plain = name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
  if (!name.empty() && name.size() <= kMostBytes && (is_plain || !is_slot)) return name;
  return setting.Invalid(fmt::format("PostgreSQL does not allow the name '{}'", name))
      .WithHint(fmt::format("Set one of at most {} lower-case letters, digits and underscores.", kMostBytes));
}

}  // namespace

Status CheckPipelineKeys(const config::Setting& entry) {
  const std::vector<std::string> own_keys = {
      "source",       "key",       "event-time",     "order-by",  "timezone",
      "compression",  "encodings", "pad-partitions", "file-size", "keep-superseded",
      "table-format", "maintain",  "bronze",         "silver",    "tables"};
  std::vector<std::string> keys = {"location", "format",      "op-column", "table",           "columns",
                                   "csv",      "on-bad-file", "on-reload", "on-truncate",     "timezone",
                                   "bytes",    "placeholder", "rename",    "exclude-columns", "hash-columns",
                                   "hash-key"};
  for (const SharedKeys& shared : AllSharedKeys()) keys.insert(keys.end(), shared.keys.begin(), shared.keys.end());
  const std::vector<std::string> written = LH_TRY(entry.Keys());
  for (const std::string& key : written) {
    // Messages and the manual write `source.slot` for `slot` under `source`.
    const std::string last = key.starts_with("source.") ? key.substr(key.find('.') + 1) : key;
    if (!std::ranges::contains(own_keys, key) && std::ranges::contains(keys, last))
      return entry[key].Invalid(fmt::format("unknown setting; did you mean '{}' under `source:`?", last));
  }
  LH_TRY(entry.AllowOnly(own_keys));
  return entry["source"].AllowOnly(keys);
}

Status CheckTableKeys(const config::Setting& table, SourceKind kind) {
  LH_TRY(CheckPipelineKeys(table));
  const config::Setting source = table["source"];
  std::vector<config::Setting> shared_settings = {table["tables"], source["location"]};
  if (IsCaptured(kind)) shared_settings.push_back(source["format"]);
  for (const SharedKeys& shared : AllSharedKeys()) {
    for (const std::string& key : shared.keys) shared_settings.push_back(source[key]);
  }
  const auto found = std::ranges::find_if(shared_settings, &config::Setting::present);
  if (found == shared_settings.end()) return {};
  return found->Invalid("is a setting of the whole pipeline, and cannot differ from table to table");
}

Result<SharedSource> ReadSharedSource(const config::Setting& entry, const config::Setting& own) {
  const config::Setting source = entry["source"];
  SharedSource shared;
  shared.location = LH_TRY(source["location"].Location());
  shared.kind = LH_TRY(ReadSourceKind(source, shared.location));
  LH_TRY(CheckKeysFitSource(own, shared.kind));
  if (shared.kind == SourceKind::kKafka && source["table"].present()) {
    return source["table"]
        .Invalid("would pass over the messages of every other table")
        .WithHint("Set it for one topic, as in `tables: {TOPIC: {source: {table: public.orders}}}`.");
  }
  if (shared.kind != SourceKind::kFiles)
    shared.tables = LH_TRY(ReadSourceSelection(source, shared.kind, shared.location));
  if (IsCaptured(shared.kind) && !EqualsIgnoringCase(LH_TRY(source["keep"].Text("")), "forever"))
    shared.keep = LH_TRY(source["keep"].AsDuration(Duration(std::chrono::days(7))));
  if (shared.kind == SourceKind::kPostgres)
    shared.max_held_log_bytes = LH_TRY(source["max-held-log"].SizeBytes(shared.max_held_log_bytes));
  return shared;
}

Result<std::unique_ptr<capture::Stream>> OpenPostgresSource(const Env& env, const std::string& name,
                                                            const config::Setting& source, const SharedSource& shared,
                                                            capture::RulesFinder find_rules) {
  postgres::Settings settings;
  settings.pipeline = name;
  settings.connection = LH_TRY(ReadDatabaseUri(source["postgres"]));
  settings.slot = LH_TRY(ReadServerName(source["slot"], name, /*is_slot=*/true));
  settings.names_slot = source["slot"].present();
  settings.publication = LH_TRY(ReadServerName(source["publication"], name, /*is_slot=*/false));
  settings.max_held_log_bytes = shared.max_held_log_bytes;
  settings.tables = shared.tables;
  settings.find_rules = std::move(find_rules);
  return postgres::OpenStream(env, std::move(settings));
}

Result<std::unique_ptr<capture::Stream>> OpenKafkaSource(const Env& env, const std::string& name,
                                                         const config::Setting& source, capture::Selection topics,
                                                         changes::Format format, capture::RulesFinder find_rules) {
  const std::vector<std::string> brokers = LH_TRY(source["kafka"].Texts());
  kafka::Settings settings;
  settings.pipeline = name;
  settings.brokers = fmt::format("{}", fmt::join(brokers, ","));
  if (settings.brokers.empty()) return source["kafka"].Invalid("needs at least one broker, as host:port");
  settings.properties = LH_TRY(source["properties"].Properties());
  settings.topics = std::move(topics);
  settings.format = format;
  settings.registry = LH_TRY(source["schema-registry"].Text(""));
  settings.find_rules = std::move(find_rules);
  Result<std::unique_ptr<capture::Stream>> stream = kafka::OpenStream(env, std::move(settings));
  if (stream.Is(ErrorKind::kUsage)) return source.Invalid(stream.error().message).WithHint(stream.error().hint);
  return stream;
}

Result<std::unique_ptr<capture::Database>> OpenSourceDatabase(const Env& env, const config::Setting& source,
                                                              SourceKind kind) {
  const config::Setting uri = source[kind == SourceKind::kPostgres ? "postgres" : "database"];
  if (!uri.present()) {
    return uri.Invalid("--against-source needs the database that the changes come from")
        .WithHint("Set it to a URI such as postgresql://user@host/database.");
  }
  net::PostgresOptions options = LH_TRY(ReadDatabaseUri(uri));
  return postgres::OpenDatabase(env, std::move(options));
}

}  // namespace lakehand::app
