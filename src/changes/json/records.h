#pragma once

#include "changes/change_file.h"
#include "changes/text_stream.h"

namespace lakehand::changes {

// Reads a part of a JSON file in the source's format. `stream` is that file, just opened. Only JSON Lines that are not
// compressed can be split. Errors name the line but not the file.
Status ReadJsonRecords(const ChangeFile& input, TextStream stream, Part part, Caveats& caveats, const RecordSink& sink);

}  // namespace lakehand::changes
