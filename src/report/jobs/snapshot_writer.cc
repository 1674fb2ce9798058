#include "report/jobs/snapshot_writer.h"

#include <vector>

#include <fmt/ranges.h>

#include "iceberg/spec/snapshot_writer.h"
#include "report/tally.h"

namespace lakehand::report {

std::string SnapshotWriterText(const iceberg::Snapshot& snapshot) {
  const iceberg::SnapshotWriter writer = iceberg::WriterOfSnapshot(snapshot);
  std::vector<std::string> parts;
  if (writer.engine) parts.push_back(*writer.engine + (writer.engine_version ? " " + *writer.engine_version : ""));
  if (writer.user) parts.push_back("user " + *writer.user);
  if (writer.application) parts.push_back("app " + *writer.application);
  if (writer.query_id) parts.push_back(*writer.query_id);
  return fmt::format("{}", fmt::join(parts, ", "));
}

Json SnapshotWriterJson(const iceberg::Snapshot& snapshot) {
  const iceberg::SnapshotWriter writer = iceberg::WriterOfSnapshot(snapshot);
  return {{"engine", JsonOrNull(writer.engine)},
          {"engine_version", JsonOrNull(writer.engine_version)},
          {"user", JsonOrNull(writer.user)},
          {"application", JsonOrNull(writer.application)},
          {"query_id", JsonOrNull(writer.query_id)}};
}

}  // namespace lakehand::report
