#pragma once

#include <cstdint>

#include "jobs/cdc/pipeline.h"

namespace lakehand::cdc {

struct ExpiredFiles {
  std::int64_t files = 0;
  std::int64_t size_bytes = 0;
  std::int64_t kept_from = 0;  // This is the next capture::CapturedTable::kept_from.
};

// Deletes the captured files that were discarded, and those that were applied more than Captured::keep ago and that no
// silver day needs. Skipped and waiting files stay. The pipeline must be a captured one.
Result<ExpiredFiles> ExpireCaptured(const Context& context);

}  // namespace lakehand::cdc
