#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "changes/csv/rows.h"
#include "changes/source.h"

namespace lakehand::changes {

// Where the rows of a CSV file begin, and what their fields are.
struct CsvLayout {
  CsvDialect dialect;
  std::size_t skipped_bytes = 0;  // the header, and any title above it
  std::int64_t first_line = 1;
  bool has_header = false;
  bool is_op_optional = false;     // the first field, the op, is absent if the first row is one field short
  bool is_mixed = false;           // the second and third fields are the row's table and schema
  std::vector<std::string> names;  // of all fields; empty for one that is no column
};

// Judges by the start of the file, which is not blank.
Result<CsvLayout> FindCsvLayout(std::string_view head, std::string_view path, const Source& source);

}  // namespace lakehand::changes
