#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace lakehand::report {

// Returns how many columns of a terminal the printable `text` takes.
std::size_t DisplayWidth(std::string_view text);
// Returns the longest start of the printable `text` that takes at most `width` columns.
std::string_view StartWithin(std::string_view text, std::size_t width);
// Breaks one line at spaces. A word wider than `width` stays whole, so that a path or a name can still be copied.
// The parts point into `line`, and there is at least one.
std::vector<std::string_view> WrapLine(std::string_view line, std::size_t width);

}  // namespace lakehand::report
