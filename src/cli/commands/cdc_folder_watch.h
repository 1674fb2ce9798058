#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/commands/cdc_groups.h"
#include "jobs/cdc/ingest.h"

namespace lakehand::cli {

// A FolderWatch spares a watch the opening of a table while neither it nor its folder of change files has changed.
class FolderWatch {
 public:
  // Works like cdc::Ingest. It does nothing if the source's listing and the table's version are as the last ingest left
  // them, and that one gave no warning and is under an hour old. `store` must reach the source.
  Result<cdc::IngestResult> Ingest(PipelineTurn& turn, ObjectStore& store, cdc::IngestOptions options);

 private:
  Time until_;  // The other members describe the last ingest, and count only before this time.
  std::uint64_t listing_digest_ = 0;
  std::string table_version_;
  std::optional<std::int64_t> stored_bytes_;
};

}  // namespace lakehand::cli
