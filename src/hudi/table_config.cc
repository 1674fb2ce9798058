#include "hudi/table_config.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>
#include <zlib.h>

#include "base/text.h"
#include "storage/path.h"

namespace lakehand::hudi {
namespace {

constexpr std::string_view kPropertiesFile = ".hoodie/hoodie.properties";
constexpr std::size_t kMostFileBytes = 16 << 20;
constexpr std::string_view kChecksum = "hoodie.table.checksum";
constexpr std::string_view kMetadataPartitions = "hoodie.table.metadata.partitions";
constexpr std::string_view kMetadataInflight = "hoodie.table.metadata.partitions.inflight";

std::vector<std::string> FieldNames(std::string_view list) {
  std::vector<std::string> names;
  for (const std::string_view field : Split(list, ',')) names.emplace_back(Trim(field.substr(0, field.find(':'))));
  return names;
}

std::string_view ClassName(std::string_view qualified) { return qualified.substr(qualified.rfind('.') + 1); }

Error Refused(std::string_view what) { return Fail(ErrorKind::kUnsupported, "{}", what); }

}  // namespace

Result<TableConfig> TableConfig::Load(ObjectStore& store, const std::string& location) {
  // Hudi changes the file by way of a backup, which is the true one while the original is missing or cut short.
  bool found = false;
  for (const std::string_view suffix : {"", ".backup"}) {
    const auto text = store.Get(JoinPath(location, kPropertiesFile).append(suffix));
    if (text.Is(ErrorKind::kNotFound)) continue;
    if (!text) return text.error();
    if (text->size() > kMostFileBytes) {
      return Fail(ErrorKind::kUnsupported, "{}{} is larger than {} MB", JoinPath(location, kPropertiesFile), suffix,
                  kMostFileBytes >> 20U);
    }
    TableConfig config;
    config.properties_ = ParseProperties(*text);
    if (!config.name().empty() && config.version() > 0) return config;
    found = true;
  }
  if (!found) return Fail(ErrorKind::kNotFound, "there is no Hudi table at {}", location);
  return Fail(ErrorKind::kCorrupt, "{} lacks the table's name or version", JoinPath(location, kPropertiesFile));
}

TableConfig TableConfig::For(const TableDefinition& definition) {
  const auto& partitions = definition.partition_fields;
  TableConfig config;
  config.properties_ = {
      {"hoodie.table.name", definition.name},
      {"hoodie.table.type", "COPY_ON_WRITE"},
      {"hoodie.table.version", "6"},
      {"hoodie.timeline.layout.version", "1"},
      {"hoodie.archivelog.folder", "archived"},
      {"hoodie.table.base.file.format", "PARQUET"},
      {"hoodie.table.timeline.timezone", "UTC"},
      {"hoodie.populate.meta.fields", "true"},
      {"hoodie.table.recordkey.fields", fmt::to_string(fmt::join(definition.key.fields, ","))},
      {"hoodie.table.precombine.field", definition.ordering_field},
      {"hoodie.datasource.write.hive_style_partitioning", "true"},
      {"hoodie.datasource.write.partitionpath.urlencode", "false"},
      {"hoodie.datasource.write.drop.partition.columns", "false"},
      {"hoodie.index.type", definition.global_key ? "GLOBAL_SIMPLE" : "SIMPLE"},
      {"hoodie.simple.index.update.partition.path", "true"},
      {"hoodie.compaction.payload.class", "org.apache.hudi.common.model.DefaultHoodieRecordPayload"},
      {"hoodie.metadata.enable", "false"},
      {"hoodie.write.table.version", "6"},
      {"hoodie.write.auto.upgrade", "false"},
      {"hoodie.spark.sql.insert.into.operation", "upsert"},
  };
  std::string_view generator = "NonpartitionedKeyGenerator";
  if (!partitions.empty()) {
    config.properties_["hoodie.table.partition.fields"] = fmt::to_string(fmt::join(partitions, ","));
    generator = "ComplexKeyGenerator";
  }
  if (!partitions.empty() && definition.key.fields.size() == 1 && !definition.key.labelled) {
    // Hudi's releases disagree on how the complex generator spells a key of one field. They agree on this one.
    generator = "CustomKeyGenerator";
    config.properties_["hoodie.datasource.write.partitionpath.field"] =
        fmt::format("{}:SIMPLE", fmt::join(partitions, ":SIMPLE,"));
  }
  config.properties_["hoodie.table.keygenerator.class"] = fmt::format("org.apache.hudi.keygen.{}", generator);
  return config;
}

Status TableConfig::Save(ObjectStore& store, const std::string& location) const {
  std::string text;
  for (const auto& [key, value] : properties_) {
    if (key != kChecksum) text += FormatProperty(key, value);
  }
  const std::string qualified_name = Get("hoodie.database.name") + "." + name();
  const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(qualified_name.data()), qualified_name.size());
  text += FormatProperty(kChecksum, std::to_string(checksum));
  // Hadoop refuses a local file whose side checksum is stale.
  if (LocalPath(location)) LH_TRY(store.Delete(JoinPath(location, ".hoodie/.hoodie.properties.crc")));
  LH_TRY(store.Put(JoinPath(location, kPropertiesFile), text));
  // A role may be allowed to write but not to delete.
  const std::string backup = JoinPath(location, kPropertiesFile).append(".backup");
  return LH_TRY(Exists(store, backup)) ? store.Delete(backup) : Status();
}

Status TableConfig::CheckReadable() const {
  if (const std::string type = Get("hoodie.table.type", "COPY_ON_WRITE"); type != "COPY_ON_WRITE") {
    return Refused(fmt::format("the table is merge-on-read ({}); only copy-on-write tables are supported", type));
  }
  if (version() < 5 || version() > 9) {
    return Refused(fmt::format("Hudi table version {} is not supported, only 5 to 9", version()));
  }
  if (const std::string format = Get("hoodie.table.base.file.format", "PARQUET"); format != "PARQUET") {
    return Refused(fmt::format("the table's base files are {}; only Parquet is supported", format));
  }
  if (!Get("hoodie.bootstrap.base.path").empty()) return Refused("bootstrapped tables are not supported");
  return {};
}

Status TableConfig::CheckWritable() const {
  static constexpr std::array<std::string_view, 5> kGenerators{"", "SimpleKeyGenerator", "ComplexKeyGenerator",
                                                               "NonpartitionedKeyGenerator", "CustomKeyGenerator"};
  static constexpr std::array<std::string_view, 4> kPayloads{"", "DefaultHoodieRecordPayload",
                                                             "OverwriteWithLatestAvroPayload", "AWSDmsAvroPayload"};
  LH_TRY(CheckReadable());
  if (version() > 6) {
    return Refused(fmt::format("writing Hudi table version {} is not supported, only 5 and 6", version()))
        .WithHint("Downgrade the table with Hudi's own tools, or give the pipeline a new location.");
  }
  if (!IsTrue("hoodie.populate.meta.fields", true)) return Refused("the table has its meta fields turned off");
  if (IsTrue("hoodie.datasource.write.drop.partition.columns")) return Refused("the table drops its partition columns");
  if (IsTrue("hoodie.table.cdc.enabled")) return Refused("the table has CDC logging turned on");
  if (Get("hoodie.index.type") == "BUCKET") return Refused("the table has a bucket index");
  if (const auto name = Get("hoodie.table.keygenerator.class"); !std::ranges::contains(kGenerators, ClassName(name))) {
    return Refused(fmt::format("the key generator {} is not supported", name));
  }
  if (const auto name = Get("hoodie.compaction.payload.class"); !std::ranges::contains(kPayloads, ClassName(name))) {
    return Refused(fmt::format("the payload class {} is not supported", name));
  }
  return {};
}

std::string TableConfig::Get(std::string_view key, std::string_view fallback) const {
  const auto found = properties_.find(key);
  return found == properties_.end() ? std::string(fallback) : found->second;
}

bool TableConfig::IsTrue(std::string_view key, bool fallback) const {
  return EqualsIgnoringCase(Get(key, fallback ? "true" : "false"), "true");
}

int TableConfig::version() const { return static_cast<int>(ParseInt(Get("hoodie.table.version")).value_or(0)); }

std::vector<std::string> TableConfig::key_fields() const { return FieldNames(Get("hoodie.table.recordkey.fields")); }

std::vector<std::string> TableConfig::partition_fields() const {
  return FieldNames(Get("hoodie.table.partition.fields"));
}

std::string TableConfig::ordering_field() const {
  return Get("hoodie.table.ordering.fields", Get("hoodie.table.precombine.field"));
}

bool TableConfig::hive_style() const { return IsTrue("hoodie.datasource.write.hive_style_partitioning"); }

bool TableConfig::needs_bloom_filters() const { return !Get("hoodie.index.type").ends_with("SIMPLE"); }

std::string TableConfig::timeline_folder() const {
  const std::string folder = Get("hoodie.timeline.path", "timeline");
  return version() >= 8 && StaysInside(folder) ? JoinPath(".hoodie", folder) : ".hoodie";
}

bool TableConfig::has_metadata_table() const {
  return !Get(kMetadataPartitions).empty() || !Get(kMetadataInflight).empty();
}

TableConfig TableConfig::WithoutMetadataTable() const {
  TableConfig config = *this;
  config.properties_[std::string(kMetadataPartitions)] = "";
  config.properties_[std::string(kMetadataInflight)] = "";
  return config;
}

TableConfig TableConfig::CompletedFrom(const TableConfig& other) const {
  TableConfig config = *this;
  config.properties_.insert(other.properties_.begin(), other.properties_.end());
  return config;
}

}  // namespace lakehand::hudi
