#pragma once

#include <functional>
#include <string>
#include <vector>

#include "capture/tables.h"

namespace lakehand::capture {

// A TableSnapshot is a table of a database at one point. The database keeps that point until the last part is
// destroyed.
struct TableSnapshot {
  std::string position;  // The rows hold exactly the changes below this. It is empty unless it was asked for.
  SchemaPtr schema;      // The columns are as in changes::CapturedRows::rows.
  // These columns have a type that is kept as the database's text, and that other producers spell in their own ways.
  std::vector<std::string> opaque_columns;
  // Each part passes some of the rows to a sink. Parts may run side by side, and each only once.
  std::vector<std::function<Status(const BatchSink&)>> parts;
};

// A Database gives the rows that a pipeline's tables are compared with. It is thread-safe.
class Database {
 public:
  virtual ~Database() = default;
  // Fails with kNotFound if there is no such table. A table without a schema is looked for in every schema. Only
  // `with_position` needs the right to replicate, and a free slot.
  virtual Result<TableSnapshot> Read(const SourceTable& table, const changes::Source& source, bool with_position) = 0;
};

}  // namespace lakehand::capture
