#pragma once

#include <string>
#include <vector>

#include "capture/tables.h"
#include "storage/object_store.h"

namespace lakehand::app {

// Returns the tables whose folders match `pattern`, sorted by name. In it, {table} and perhaps {schema} each stand for
// a whole level, as in s3://raw/{schema}/{table}. Hidden folders and DMS's own tables are left out.
Result<std::vector<capture::SourceTable>> FindFolderTables(ObjectStore& store, const std::string& pattern);

}  // namespace lakehand::app
