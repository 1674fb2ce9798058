#pragma once

#include <optional>
#include <string>

#include "iceberg/spec/metadata.h"

namespace lakehand::iceberg {

// A SnapshotWriter says who made a snapshot, as far as its summary tells.
struct SnapshotWriter {
  std::optional<std::string> engine;
  std::optional<std::string> engine_version;
  std::optional<std::string> user;
  std::optional<std::string> application;  // The application is given by its name.
  // The id is that of a query in Trino and Presto, of an application in Spark, and of a job in Flink.
  std::optional<std::string> query_id;
};

SnapshotWriter WriterOfSnapshot(const Snapshot& snapshot);

}  // namespace lakehand::iceberg
