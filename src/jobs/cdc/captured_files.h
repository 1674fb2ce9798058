#pragma once

#include "jobs/cdc/bronze.h"

namespace lakehand::cdc {

// Returns whether the captured files start with a load that bronze has not taken in, and which replaces all its rows.
// It is false for a pipeline that is not captured. Fails with kConflict if bronze has a later load than the checkpoint.
Result<bool> HasNewLoad(const Pipeline& pipeline, const BronzeState& state);

}  // namespace lakehand::cdc
