#include "iceberg/spec/snapshot_writer.h"

namespace lakehand::iceberg {

SnapshotWriter WriterOfSnapshot(const Snapshot& snapshot) {
  const auto first_of = [&](std::initializer_list<const char*> keys) -> std::optional<std::string> {
    for (const char* key : keys) {
      if (auto value = snapshot.SummaryText(key)) return value;
    }
    return std::nullopt;
  };
  return {.engine = snapshot.Engine(),
          .engine_version = snapshot.SummaryText("engine-version"),
          .user = first_of({"trino_user", "user"}),
          .application = snapshot.SummaryText("app-name"),
          .query_id = first_of({"trino_query_id", "presto_query_id", "spark.app.id", "flink.job-id", "app-id"})};
}

}  // namespace lakehand::iceberg
