#pragma once

#include <string>
#include <vector>

#include "base/json.h"
#include "rows/batches.h"

namespace lakehand::hudi {

// How a table spells its record keys. Spelling one differently turns each update into a duplicate.
struct KeyFormat {
  std::vector<std::string> fields;
  bool labelled = false;  // `id:5` and not `5`; a key of several fields always is
};
LH_JSON_STRUCT(KeyFormat, fields, labelled)

// The record key of each row, as utf8; null where the row has no key. `columns` follow `format.fields`.
Result<ArrayPtr> RecordKeys(const KeyFormat& format, const std::vector<ArrayPtr>& columns);

}  // namespace lakehand::hudi
