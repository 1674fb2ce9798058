#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "base/env.h"
#include "cli/commands/cdc_folder_watch.h"

namespace lakehand::cli {

// A FailurePause keeps a watch from repeating, in every pass, work that no retry mends.
class FailurePause {
 public:
  // Calls `work`, or returns its last failure during the pause after that. The first pause is `shortest`, and each
  // further one is twice as long, up to five minutes.
  Status Run(const Env& env, Duration shortest, const std::function<Status()>& work);

 private:
  Error error_;
  Duration length_{};
  Time until_;
};

// A TableMemory is what one pass tells the next about a table.
struct TableMemory {
  // The next three are those of the checkpoint. The rest holds only while the first two stay the same.
  std::string capture_id;
  std::int64_t since = 0;
  std::optional<std::int64_t> applied_files;  // The last good ingest began with this many.
  FolderWatch folder;                         // Only a table that is not captured uses it.
  std::optional<Date> silver_day;
  Time next_expiry;
  FailurePause ingest_pause;
  FailurePause silver_pause;
};

}  // namespace lakehand::cli
