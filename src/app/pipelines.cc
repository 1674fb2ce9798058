#include "app/pipelines.h"

#include <algorithm>

#include "app/iceberg_settings.h"
#include "base/text.h"
#include "catalog/partition_catalog.h"
#include "changes/names.h"
#include "jobs/cdc/calendar.h"
#include "storage/path.h"

namespace lakehand::app {
namespace {

constexpr const char* kEntryNameHint =
    "Write it as catalog:namespace.table. The catalog `local` holds Iceberg tables, and needs no configuration. A "
    "folder goes in `location`.";

Result<std::string> ReadTimeZone(const config::Setting& setting) {
  std::string name = LH_TRY(setting.Text("UTC"));
  if (const auto calendar = cdc::Calendar::In(name); !calendar) return setting.Invalid(calendar.error().message);
  return name;
}

Result<changes::CsvOptions> ReadCsv(const config::Setting& csv) {
  LH_TRY(csv.AllowOnly({"header", "delimiter", "null-text", "date-order", "decimal-mark", "quote"}));
  changes::CsvOptions options;
  if (csv["header"].present())
    options.header = LH_TRY(csv["header"].Boolean()) ? changes::HeaderRow::kPresent : changes::HeaderRow::kAbsent;
  options.delimiter = LH_TRY(csv["delimiter"].Text(""));
  if (options.delimiter == "\\t" || EqualsIgnoringCase(options.delimiter, "tab")) options.delimiter = "\t";
  if (options.delimiter.size() > 1) return csv["delimiter"].Invalid("must be one character, or `tab`");
  if (csv["null-text"].present()) options.null_texts = LH_TRY(csv["null-text"].Texts());
  if (csv["date-order"].present()) options.date_order = LH_TRY(csv["date-order"].OneOf({"dmy", "mdy"}));
  if (csv["decimal-mark"].present()) options.decimal_mark = LH_TRY(csv["decimal-mark"].OneOf({".", ","}));
  options.has_quotes = LH_TRY(csv["quote"].OneOf({"\"", "none"})) != "none";
  return options;
}

Result<changes::Format> ReadFeedFormat(const config::Setting& setting, SourceKind kind) {
  if (kind == SourceKind::kPostgres) return changes::Format::kPostgres;
  const std::string format = LH_TRY(setting.OneOf({"plain", "dms", "debezium"}));
  if (format == "plain") return changes::Format::kPlain;
  return format == "dms" ? changes::Format::kDms : changes::Format::kDebezium;
}

Result<cdc::OnTruncate> ReadOnTruncate(const config::Setting& setting, SourceKind kind) {
  if (!setting.present() && kind == SourceKind::kPostgres) return cdc::OnTruncate::kApply;
  const std::string choice = LH_TRY(setting.OneOf({"stop", "apply", "ignore"}));
  if (choice == "stop") return cdc::OnTruncate::kStop;
  return choice == "apply" ? cdc::OnTruncate::kApply : cdc::OnTruncate::kIgnore;
}

Status ReadSource(const config::Setting& source, SourceKind kind, cdc::Pipeline& pipeline) {
  pipeline.source.format = LH_TRY(ReadFeedFormat(source["format"], kind));
  const bool is_dms = pipeline.source.format == changes::Format::kDms;
  pipeline.source.op_column = LH_TRY(source["op-column"].Text(is_dms ? "Op" : ""));
  pipeline.source.op_is_optional = is_dms && pipeline.source.op_column.empty();
  pipeline.source.table = LH_TRY(source["table"].Text(""));
  pipeline.source.csv = LH_TRY(ReadCsv(source["csv"]));
  pipeline.skip_bad_files = LH_TRY(source["on-bad-file"].OneOf({"stop", "skip"})) == "skip";
  if (source["on-reload"].present()) {
    const bool stops = LH_TRY(source["on-reload"].OneOf({"stop", "replace"})) == "stop";
    pipeline.on_reload = stops ? cdc::OnReload::kStop : cdc::OnReload::kReplace;
  }
  pipeline.on_truncate = LH_TRY(ReadOnTruncate(source["on-truncate"], kind));
  if (source["timezone"].present()) pipeline.source.text_timezone = LH_TRY(ReadTimeZone(source["timezone"]));
  if (source["bytes"].present()) pipeline.source.bytes = LH_TRY(source["bytes"].OneOf({"base64", "hex"}));
  pipeline.source.placeholder = LH_TRY(source["placeholder"].Text(pipeline.source.placeholder));
  if (pipeline.source.placeholder.empty()) return source["placeholder"].Invalid("must not be empty");
  const auto columns = LH_TRY(source["columns"].Items());
  for (const config::Setting& column : columns) {
    LH_TRY(column.AllowOnly({"name", "type"}));
    changes::DeclaredColumn& declared = pipeline.source.columns.emplace_back();
    declared.name = LH_TRY(column["name"].Text());
    declared.type = LH_TRY(column["type"].Text());
  }
  return {};
}

// Reads column names from a list, or from one text with commas, as in Hudi's own options.
Result<std::vector<std::string>> ReadColumnNames(const config::Setting& setting) {
  const auto items = LH_TRY(setting.Texts());
  std::vector<std::string> names;
  for (const std::string& item : items) {
    for (const std::string_view name : Split(item, ',')) names.emplace_back(Trim(name));
  }
  if (names.empty() || std::ranges::contains(names, "")) return setting.Invalid("must name at least one column");
  return names;
}

// The renames must have been read.
Status ReadOrder(const TableSettings& settings, changes::Source& source) {
  const config::Setting& entry = settings.all;
  if (entry["key"].present() || settings.kind == SourceKind::kFiles) {
    source.key = LH_TRY(ReadColumnNames(entry["key"]));
  } else {
    for (const std::string& name : settings.source_key)
      source.key.push_back(changes::StoredName(changes::Renamed(name, source), source));
  }
  source.event_time = LH_TRY(entry["event-time"].Text(std::string(changes::kSourceTime)));
  const bool has_positions = source.is_captured || source.format == changes::Format::kDebezium;
  source.order_by = {has_positions ? std::string(changes::kSourcePosition) : source.event_time};
  if (entry["order-by"].present()) source.order_by = LH_TRY(ReadColumnNames(entry["order-by"]));
  source.timezone = LH_TRY(ReadTimeZone(entry["timezone"]));
  return {};
}

// An empty list is allowed, so that a pipeline can undo what pipeline-defaults says.
Result<std::vector<std::string>> ReadColumnList(const config::Setting& setting) {
  if (LH_TRY(setting.Items()).empty()) return std::vector<std::string>();
  return ReadColumnNames(setting);
}

Status ReadRenames(const config::Setting& renames, changes::Source& source) {
  const std::vector<std::string> names = LH_TRY(renames.Keys());
  for (const std::string& from : names) {
    std::string to = LH_TRY(renames[from].Text());
    if (Trim(to).empty()) return renames[from].Invalid("must be the name to store the column under");
    source.renames.push_back({from, std::move(to)});
  }
  return {};
}

// Fails if `names` has a renamed column under the name that the source gives it. Such a secret column would otherwise
// be stored as it is.
Status CheckStoredNames(const config::Setting& setting, const std::vector<std::string>& names,
                        const changes::Source& source) {
  for (const std::string& name : names) {
    const auto is_target = [&](const changes::Rename& rename) { return changes::HasName({&rename.to, 1}, name); };
    const std::string_view stored = changes::Renamed(name, source);
    if (stored == name || std::ranges::any_of(source.renames, is_target)) continue;
    return setting.Invalid(fmt::format("'{}' is renamed, so call it '{}' here", name, stored));
  }
  return {};
}

Status ReadColumnRules(const config::Setting& settings, changes::Source& source) {
  source.excluded = LH_TRY(ReadColumnList(settings["exclude-columns"]));
  source.hashed = LH_TRY(ReadColumnList(settings["hash-columns"]));
  LH_TRY(CheckStoredNames(settings["exclude-columns"], source.excluded, source));
  LH_TRY(CheckStoredNames(settings["hash-columns"], source.hashed, source));
  for (const std::string& name : source.excluded) {
    if (!changes::AsConfigured(name, source)) continue;
    return settings["exclude-columns"].Invalid(
        fmt::format("'{}' is the key, the order or the event time, and cannot be excluded", name));
  }
  for (const std::string& name : source.hashed) {
    if (!changes::HasName(source.order_by, name) && !changes::HasName({&source.event_time, 1}, name)) continue;
    return settings["hash-columns"].Invalid(
        fmt::format("'{}' is the order or the event time, and cannot be hashed", name));
  }
  if (source.hashed.empty()) return {};
  source.hash_key = LH_TRY(settings["hash-key"].Text(""));
  if (!source.hash_key.empty()) return {};
  return settings["hash-key"]
      .Invalid("hash-columns needs a secret key")
      .WithHint("Write it as ${PII_KEY}, and set that variable.");
}

Result<std::optional<catalog::TableRef>> ReadEntryName(Catalogs& catalogs, const config::Setting& setting,
                                                       cdc::TableFormat format) {
  const bool is_hudi = format == cdc::TableFormat::kHudi;
  if (!setting.present() && is_hudi) return std::nullopt;
  if (!setting.present()) return setting.Invalid("an Iceberg table needs a name in a catalog").WithHint(kEntryNameHint);
  const std::string text = LH_TRY(setting.Text());
  // The parser's own hints offer patterns and paths, which this setting does not take.
  if (const auto parsed = catalog::Pattern::Parse(text); !parsed)
    return setting.Invalid(parsed.error().message).WithHint(kEntryNameHint);
  const auto invalid = [&](const Error& error) { return setting.Invalid(error.message).WithHint(error.hint); };
  const Result<catalog::TableRef> table = ResolveTable(catalogs, text);
  if (!table) return invalid(table.error());
  if (is_hudi && table->catalog->partitions() == nullptr) {
    return setting.Invalid(fmt::format("the catalog '{}' holds only Iceberg tables", table->catalog->name()))
        .WithHint("Name a table in a catalog of type glue or hive, leave `table` out, or set `table-format: iceberg`.");
  }
  if (const Status writable = catalog::CheckWritable(*table); !writable) return invalid(writable.error());
  return *table;
}

// Returns an empty text where the table's catalog decides.
Result<std::string> ReadTableLocation(const config::Setting& setting, cdc::TableFormat format) {
  if (setting.present()) return setting.Location();
  if (format == cdc::TableFormat::kIceberg) return std::string();
  return setting.Invalid("a value is required")
      .WithHint("A Hudi table needs a folder. For an Iceberg table, set `table-format: iceberg`.");
}

Result<cdc::Bronze> ReadBronze(Catalogs& catalogs, const config::Setting& setting, cdc::TableFormat format) {
  LH_TRY(setting.AllowOnly({"location", "table", "partition", "properties", "keep-versions", "remember-deletes"}));
  cdc::Bronze bronze;
  bronze.table = LH_TRY(ReadEntryName(catalogs, setting["table"], format));
  bronze.location = LH_TRY(ReadTableLocation(setting["location"], format));
  if (format == cdc::TableFormat::kHudi)
    bronze.by_event_day = LH_TRY(setting["partition"].OneOf({"event-day", "none"})) == "event-day";
  const std::int64_t versions = LH_TRY(setting["keep-versions"].Integer(bronze.keep_versions));
  if (versions < 1 || versions > 1'000'000) return setting["keep-versions"].Invalid("must be from 1 to 1000000");
  bronze.keep_versions = static_cast<int>(versions);
  bronze.remember_deletes = LH_TRY(setting["remember-deletes"].AsDuration(bronze.remember_deletes));
  return bronze;
}

// `own` is the part of `setting` that does not come from pipeline-defaults, which may describe other pipelines' tables.
Result<cdc::Silver> ReadSilver(Catalogs& catalogs, const config::Setting& setting, const config::Setting& own,
                               const cdc::Pipeline& pipeline) {
  LH_TRY(setting.AllowOnly({"location", "table", "mode", "properties", "retain", "cut"}));
  cdc::Silver silver;
  if (pipeline.format == cdc::TableFormat::kIceberg)
    silver.as_tags = LH_TRY(setting["mode"].OneOf({"table", "tag"})) == "tag";
  if (silver.as_tags) {
    for (const char* key : {"table", "location", "properties"}) {
      if (!own[key].present()) continue;
      return own[key]
          .Invalid("with `mode: tag` the days are tags on bronze, and have no table of their own")
          .WithHint("Leave this setting out, or set `mode: table`.");
    }
    silver.table = pipeline.bronze.table;
    silver.location = pipeline.bronze.location;
  } else {
    if (pipeline.format == cdc::TableFormat::kIceberg && !setting["table"].present()) {
      return setting["table"]
          .Invalid("silver needs a table of its own, or `mode: tag`")
          .WithHint("Name the table as catalog:namespace.table. With `mode: tag`, the days are tags on bronze.");
    }
    silver.table = LH_TRY(ReadEntryName(catalogs, setting["table"], pipeline.format));
    silver.location = LH_TRY(ReadTableLocation(setting["location"], pipeline.format));
  }
  if (LH_TRY(setting["cut"].OneOf({"run-time", "start-of-day"})) == "start-of-day") silver.cut = cdc::Cut::kStartOfDay;
  if (EqualsIgnoringCase(LH_TRY(setting["retain"].Text("")), "forever")) {
    silver.retain.reset();
  } else if (setting["retain"].present()) {
    const Duration span = LH_TRY(setting["retain"].AsDuration());
    if (span % std::chrono::days(1) != Duration::zero())
      return setting["retain"].Invalid("must be whole days, such as 3d, or `forever`");
    silver.retain = std::chrono::floor<std::chrono::days>(span);
  }
  return silver;
}

// Fails unless the source, bronze and silver have folders and table names of their own. A folder inside another would
// be read as change files, or cleaned as old versions.
Status CheckApart(const config::Setting& entry, const cdc::Pipeline& pipeline) {
  std::vector<std::pair<std::string, std::string>> places{{"source", pipeline.whole_source()},
                                                          {"bronze", pipeline.bronze.location}};
  const bool has_silver_table = cdc::HasSilverTable(pipeline);
  if (has_silver_table) places.emplace_back("silver", pipeline.silver->location);
  std::erase_if(places, [](const auto& place) { return place.second.empty(); });
  for (const auto& [inner, inner_location] : places) {
    for (const auto& [outer, outer_location] : places) {
      if (inner == outer || !RelativeTo(outer_location, inner_location)) continue;
      return entry[inner]["location"].Invalid(
          fmt::format("lies inside {}.location; each needs a folder of its own", outer));
    }
  }
  if (pipeline.bronze.table && has_silver_table && pipeline.silver->table &&
      pipeline.bronze.table->Describe() == pipeline.silver->table->Describe()) {
    return entry["silver"]["table"].Invalid("is bronze.table too; each needs a name of its own");
  }
  return {};
}

}  // namespace

Result<cdc::Pipeline> ReadPipelineFeed(const TableSettings& settings) {
  cdc::Pipeline pipeline{
      .name = settings.name, .source_location = settings.source_location, .shared_source = settings.shared_source};
  const bool is_iceberg = LH_TRY(settings.all["table-format"].OneOf({"hudi", "iceberg"})) == "iceberg";
  if (is_iceberg) pipeline.format = cdc::TableFormat::kIceberg;
  if (!is_iceberg) LH_TRY(CheckNoIcebergSettings(settings.all, settings.own));
  pipeline.source.exact_types = is_iceberg;
  pipeline.source.is_captured = IsCaptured(settings.kind);
  const config::Setting source = settings.all["source"];
  LH_TRY(ReadSource(source, settings.kind, pipeline));
  LH_TRY(ReadRenames(source["rename"], pipeline.source));
  LH_TRY(ReadOrder(settings, pipeline.source));
  LH_TRY(ReadColumnRules(source, pipeline.source));
  return pipeline;
}

Result<cdc::Pipeline> ReadPipeline(Catalogs& catalogs, const TableSettings& settings) {
  const config::Setting& entry = settings.all;
  const config::Setting& own = settings.own;
  cdc::Pipeline pipeline = LH_TRY(ReadPipelineFeed(settings));
  const bool is_iceberg = pipeline.format == cdc::TableFormat::kIceberg;
  // The setting concerns messages. A captured file that is bad has been damaged, and holds good rows.
  if (pipeline.source.is_captured) pipeline.skip_bad_files = false;
  const std::string codec = LH_TRY(entry["compression"].OneOf({"snappy", "zstd", "gzip"}));
  if (codec != "snappy") pipeline.codec = codec == "zstd" ? parquet::Codec::kZstd : parquet::Codec::kGzip;
  pipeline.delta_encodings = LH_TRY(entry["encodings"].OneOf({"delta", "plain"})) == "delta" && !is_iceberg;
  pipeline.pad_partitions = LH_TRY(entry["pad-partitions"].Boolean(false));
  pipeline.file_bytes = LH_TRY(entry["file-size"].SizeBytes(pipeline.file_bytes));
  if (pipeline.file_bytes < 64 << 10) return entry["file-size"].Invalid("must be at least 64KB");
  pipeline.keep_superseded = LH_TRY(entry["keep-superseded"].AsDuration(pipeline.keep_superseded));
  pipeline.bronze = LH_TRY(ReadBronze(catalogs, entry["bronze"], pipeline.format));
  if (entry["silver"].present())
    pipeline.silver = LH_TRY(ReadSilver(catalogs, entry["silver"], own["silver"], pipeline));
  if (is_iceberg) pipeline.iceberg_options = LH_TRY(ReadIcebergOptions(entry, own, pipeline));
  LH_TRY(CheckApart(entry, pipeline));
  return pipeline;
}

}  // namespace lakehand::app
