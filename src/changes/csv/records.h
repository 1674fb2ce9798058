#pragma once

#include <string_view>

#include "changes/record.h"
#include "changes/source.h"
#include "changes/text_stream.h"

namespace lakehand::changes {

// Reads a plain or DMS CSV file from its start. Errors name the line but not the file.
Status ReadCsvRecords(TextStream stream, std::string_view path, const Source& source, const RecordSink& sink);

}  // namespace lakehand::changes
