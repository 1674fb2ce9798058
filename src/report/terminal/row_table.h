#pragma once

#include <memory>

#include "jobs/inspect/cat.h"
#include "report/terminal/text_table.h"

namespace lakehand::report {

// Returns an output that lays rows out for a person, and passes whole lines to `write`. Unlike a TextTable it holds
// only one page of rows, and shows every column under its exact name.
//
// A null is NULL, and text that could be taken for something else is in double quotes. On a terminal, long text is cut
// to make the table fit; if it still does not, each value gets a line of its own. Elsewhere nothing is cut.
std::unique_ptr<inspect::RowOutput> MakeRowTable(const Style& style, inspect::WriteBytes write);

}  // namespace lakehand::report
