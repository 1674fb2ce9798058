#pragma once

#include "changes/change_file.h"

namespace lakehand::changes {

// The RecordFormat of the files that are read from start to end: CSV, JSON and Avro. It refuses other forms by name.
Status ReadStreamRecords(const ChangeFile& file, Part part, Caveats& caveats, const RecordSink& sink);

}  // namespace lakehand::changes
