#pragma once

#include "report/terminal/text_table.h"

namespace lakehand::cli {

// The colour and width of what is written to a file descriptor.
Style StyleOf(int descriptor);

}  // namespace lakehand::cli
