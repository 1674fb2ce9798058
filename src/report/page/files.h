#pragma once

#include <string_view>

// The text of the files in this folder. cmake/embedded_files.cmake defines these.

namespace lakehand::page {

std::string_view Html();  // a format string, with named arguments
std::string_view Css();
std::string_view Script();

}  // namespace lakehand::page
