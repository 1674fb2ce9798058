#pragma once

#include <functional>
#include <string>

#include "rows/batches.h"

namespace lakehand::orc {

// Returns the bytes of an ORC file that holds the rows that `fill` passes to its sink. Each field's metadata becomes
// its ORC attributes.
Result<std::string> WriteAll(const SchemaPtr& schema, const std::function<Status(const BatchSink&)>& fill);

}  // namespace lakehand::orc
