#pragma once

#include "changes/change_file.h"

namespace lakehand::changes {

// ReadChanges for a Parquet file, whose parts are runs of whole row groups.
Result<Observations> ReadParquetChanges(const ChangeFile& file, Part part, const ChangeSink& sink);

}  // namespace lakehand::changes
