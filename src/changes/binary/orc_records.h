#pragma once

#include "changes/change_file.h"

namespace lakehand::changes {

// The RecordFormat of ORC files, which are read in one part. Errors name the row but not the file.
Status ReadOrcRecords(const ChangeFile& file, Part part, Caveats& caveats, const RecordSink& sink);

}  // namespace lakehand::changes
