#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/instant_time.h"
#include "jobs/cdc/pipeline.h"
#include "jobs/cdc/results.h"

namespace lakehand::cdc {

// IngestOptions are the flags of `cdc ingest` and `cdc reload`. Paths are relative to the source.
struct IngestOptions {
  std::vector<std::string> skip_files;
  std::vector<std::string> unskip_files;
  std::optional<InstantTime> roll_back;  // A dead writer left this instant pending. It is rolled back first.
  bool reload = false;                   // Every row is made again, from the files since the last full load.
  // A reload goes on even if some of those files are gone, and any ingest if captured files of a topic are.
  bool allow_missing = false;
  // If the caller has just listed the source with Depth::kAllFiles, this is that listing. It must outlive the ingest.
  const std::vector<ObjectInfo>* listing = nullptr;
  std::string listed_version;  // ReadBronzeVersion gave this before the listing began.
};

// Applies the waiting change files to bronze in one commit, and then finishes the follow-ups. A bad file fails the run
// before anything is written. After any failure, running it again applies each file exactly once.
Result<IngestResult> Ingest(const Context& context, const IngestOptions& options);

// Reads the first waiting files as an ingest would, and writes nothing. It fails as that ingest would.
Status CheckWaitingFiles(const Context& context);

}  // namespace lakehand::cdc
