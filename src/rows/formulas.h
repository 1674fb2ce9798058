#pragma once

#include <string>
#include <string_view>

// A spreadsheet runs a CSV cell that starts as a formula does. These functions take whole rows of CSV.

namespace lakehand {

bool HasFormulas(std::string_view csv);
// Returns `csv` with an apostrophe before each formula, which makes it text.
std::string EscapeFormulas(std::string_view csv);

}  // namespace lakehand
