#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "capture/database.h"
#include "capture/stream.h"
#include "config/setting.h"

// These functions read the settings that belong to a pipeline as a whole, and not to one of its tables. `entry` is the
// pipeline's settings laid over `pipeline-defaults:`, and `source` is that member of it. None makes a request.

namespace lakehand::app {

// kFiles is one table's folder. Each other kind has many tables.
enum class SourceKind : std::uint8_t { kFiles, kFolders, kPostgres, kKafka };

inline bool IsCaptured(SourceKind kind) { return kind == SourceKind::kPostgres || kind == SourceKind::kKafka; }

// Fails if `entry` or its `source` has a key that no pipeline has.
Status CheckPipelineKeys(const config::Setting& entry);
// Fails if `table`, a member of `tables:`, has a setting that only the whole pipeline can have.
Status CheckTableKeys(const config::Setting& table, SourceKind kind);

struct SharedSource {
  SourceKind kind = SourceKind::kFiles;
  std::string location;          // For kFolders, this is the pattern.
  capture::Selection tables;     // For kKafka, these are the topics.
  std::optional<Duration> keep;  // This is as in cdc::Captured.
  std::int64_t max_held_log_bytes = std::int64_t{10} << 30U;
};

// `own` is the part of `entry` that does not come from the defaults. A setting for another kind of source is refused
// there, and ignored among the defaults.
Result<SharedSource> ReadSharedSource(const config::Setting& entry, const config::Setting& own);

// These two open the stream of the pipeline `name`. `env` must outlive it.
Result<std::unique_ptr<capture::Stream>> OpenPostgresSource(const Env& env, const std::string& name,
                                                            const config::Setting& source, const SharedSource& shared,
                                                            capture::RulesFinder find_rules);
Result<std::unique_ptr<capture::Stream>> OpenKafkaSource(const Env& env, const std::string& name,
                                                         const config::Setting& source, capture::Selection topics,
                                                         changes::Format format, capture::RulesFinder find_rules);

// Opens the database that `cdc verify --against-source` reads. `env` must outlive it.
Result<std::unique_ptr<capture::Database>> OpenSourceDatabase(const Env& env, const config::Setting& source,
                                                              SourceKind kind);

}  // namespace lakehand::app
