#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "capture/checkpoint.h"
#include "catalog/catalog.h"
#include "changes/source.h"
#include "jobs/cdc/target/table_format.h"
#include "jobs/job.h"
#include "parquet/writer.h"

namespace lakehand::cdc {

// A Cut says which moment today's silver day shows: bronze as it is at the time of the run, or the start of the day.
enum class Cut : std::uint8_t { kRunTime, kStartOfDay };
// OnReload says what an ingest does with a new full load. By default a reload of DMS stops the run, and a second
// snapshot of Debezium gets a warning.
enum class OnReload : std::uint8_t { kDefault, kStop, kReplace };
enum class OnTruncate : std::uint8_t { kStop, kApply, kIgnore };

enum class Tier : std::uint8_t { kBronze, kSilver };

// A PartitionTerm says what one field of an Iceberg table's partition is made of.
struct PartitionTerm {
  std::string transform;            // The transform is spelt as in table metadata, such as identity or bucket[16].
  std::vector<std::string> column;  // This is a column's name, and then those of any struct members inside it.
};
LH_JSON_STRUCT(PartitionTerm, transform, column)

using TableProperties = std::map<std::string, std::string>;

// IcebergOptions holds the settings that only an Iceberg pipeline has.
struct IcebergOptions {
  // This is bronze.partition. If it is unset, a table keeps the partitioning that it has, and a new one is partitioned
  // by the day of its event time, if the pipeline names one and it is a timestamp or a date.
  std::optional<std::vector<PartitionTerm>> partition;
  TableProperties bronze_properties;  // A new table gets these.
  TableProperties silver_properties;
  // If this is set, it takes the place of bronze's history.expire.min-snapshots-to-keep.
  std::optional<std::int64_t> keep_snapshots;
  bool maintains = true;
  bool assume_owner = false;  // This has the meaning that it has in catalog::OwnerCheck.
  // `catalogs` returns every catalog that may have another entry of the tables, their own too. It may be unset.
  std::function<Result<std::vector<std::shared_ptr<catalog::Catalog>>>()> catalogs;
};

// Bronze holds the settings of the bronze table, which has the current row of each key.
struct Bronze {
  std::string location;
  bool by_event_day = true;
  int keep_versions = 3;
  Duration remember_deletes = std::chrono::days(30);
  // `table` names its entry. An Iceberg table has one. A Hudi table may have one, in a PartitionCatalog.
  std::optional<catalog::TableRef> table;
};

// Silver holds the settings of the silver table, which has a snapshot of bronze for each day.
struct Silver {
  std::string location;
  // If `retain` is nullopt, days are kept for ever.
  std::optional<std::chrono::days> retain = std::chrono::days(3);
  Cut cut = Cut::kRunTime;
  bool as_tags = false;  // The days are tags on bronze, whose `location` and `table` these settings then have.
  // `table` names its entry. An Iceberg table has one. A Hudi table may have one, in a PartitionCatalog.
  std::optional<catalog::TableRef> table;
};

// Captured says which of the files in a pipeline's source count, if a capture writes them.
struct Captured {
  std::shared_ptr<const capture::Checkpoint> checkpoint;
  std::string table;  // The checkpoint has a table of this name.
  // If `keep` is nullopt, applied files are kept for ever.
  std::optional<Duration> keep = std::chrono::days(7);

  [[nodiscard]] const capture::CapturedTable& entry() const { return *checkpoint->Find(table); }
};

// A Pipeline is one entry under `pipelines:` in the settings, or one of its many tables, with its defaults filled in.
struct Pipeline {
  std::string name;
  TableFormat format = TableFormat::kHudi;
  std::string source_location;
  changes::Source source;  // `source` has the key, the ordering columns, the event time and the time zone too.
  bool skip_bad_files = false;
  OnReload on_reload = OnReload::kDefault;
  OnTruncate on_truncate = OnTruncate::kStop;
  parquet::Codec codec = parquet::Codec::kSnappy;
  bool delta_encodings = true;
  bool pad_partitions = false;
  std::int64_t file_bytes = 64 << 20;
  // The files that would gain from key indexes get them once they have this size together. Only tests change it.
  std::int64_t least_indexed_bytes = 32 << 20;
  Duration keep_superseded{};
  Bronze bronze;
  std::optional<Silver> silver;
  IcebergOptions iceberg_options;
  std::optional<Captured> captured;
  // For one table of many, this folder holds the sources of them all, and so no table may lie in it.
  std::string shared_source;

  [[nodiscard]] const std::string& whole_source() const {
    return shared_source.empty() ? source_location : shared_source;
  }
};

inline bool HasSilverTable(const Pipeline& pipeline) { return pipeline.silver && !pipeline.silver->as_tags; }
inline const char* NameOf(Tier tier) { return tier == Tier::kBronze ? "bronze" : "silver"; }
inline const TableProperties& NewTablePropertiesOf(const Pipeline& pipeline, Tier tier) {
  const IcebergOptions& options = pipeline.iceberg_options;
  return tier == Tier::kBronze ? options.bronze_properties : options.silver_properties;
}

// For these two, the pipeline must have the tier.
inline const std::string& LocationOf(const Pipeline& pipeline, Tier tier) {
  return tier == Tier::kBronze ? pipeline.bronze.location : pipeline.silver.value().location;
}
inline const std::optional<catalog::TableRef>& EntryNameOf(const Pipeline& pipeline, Tier tier) {
  return tier == Tier::kBronze ? pipeline.bronze.table : pipeline.silver.value().table;
}

// A Context holds what each of the pipeline's jobs works with. It owns none of it.
struct Context {
  const jobs::JobEnv& job;
  ObjectStore& store;
  const Pipeline& pipeline;
  // `widen` is set if the table runs beside others, with a share of the limits.
  std::function<Status(std::int64_t size_bytes)> widen = nullptr;

  [[nodiscard]] const Env& env() const { return job.env; }
  // Widens the limits to suit work on files of this size, which may wait for other tables. Call it before StartWorkers.
  [[nodiscard]] Status MakeRoomFor(std::int64_t size_bytes) const { return widen ? widen(size_bytes) : Status(); }
};

}  // namespace lakehand::cdc
