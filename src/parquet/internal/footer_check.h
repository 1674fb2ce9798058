#pragma once

#include <string_view>

#include "base/result.h"

namespace lakehand::pq {

// libparquet believes a footer: it allocates each list at the size claimed, and recurses as deep as the schema nests.
// This walks the footer first, holding nothing, and refuses one that is cut short or past a limit.
Status CheckFooter(std::string_view footer);

}  // namespace lakehand::pq
