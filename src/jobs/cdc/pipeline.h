#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "changes/source.h"
#include "jobs/job.h"
#include "parquet/writer.h"

namespace lakehand::cdc {

enum class Cut : std::uint8_t { kRunTime, kStartOfDay };
// By default a reload of DMS stops the run, and a second snapshot of Debezium gets a warning.
enum class OnReload : std::uint8_t { kDefault, kStop, kReplace };
enum class OnTruncate : std::uint8_t { kStop, kApply, kIgnore };

struct Bronze {
  std::string location;
  bool by_event_day = true;
  int keep_versions = 3;
  Duration remember_deletes = std::chrono::days(30);
  std::optional<TableRef> table;  // its entry, in a PartitionCatalog
};

struct Silver {
  std::string location;
  std::optional<std::chrono::days> retain = std::chrono::days(3);  // nothing: for ever
  Cut cut = Cut::kRunTime;
  std::optional<TableRef> table;  // its entry, in a PartitionCatalog
};

// One entry under `pipelines:`, with its defaults filled in.
struct Pipeline {
  std::string name;
  std::string source_location;
  changes::Source source;  // has the key, the order, the event time and the time zone too
  bool skip_bad_files = false;
  OnReload on_reload = OnReload::kDefault;
  OnTruncate on_truncate = OnTruncate::kStop;
  pq::Codec codec = pq::Codec::kSnappy;
  bool delta_encodings = true;
  bool pad_partitions = false;
  std::int64_t file_bytes = 64 << 20;
  Duration keep_superseded{};
  Bronze bronze;
  std::optional<Silver> silver;
};

// What each of the pipeline's jobs works with.
struct Context {
  const JobEnv& job;
  ObjectStore& store;
  const Pipeline& pipeline;

  [[nodiscard]] const Env& env() const { return job.env; }
};

}  // namespace lakehand::cdc
