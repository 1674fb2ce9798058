#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "rows/filter.h"

namespace lakehand::inspect {

// A RowSource gives some rows of one version of a table, in parts that can be read at the same time.
class RowSource {
 public:
  virtual ~RowSource() = default;

  // Returns the schema of every batch.
  [[nodiscard]] virtual const SchemaPtr& schema() const = 0;
  [[nodiscard]] virtual std::size_t parts() const = 0;
  // Passes the rows of one part to `sink`, always in the same order. A batch may be empty. It is thread-safe. A failure
  // of `sink` is returned unchanged.
  virtual Status Read(std::size_t part, const BatchSink& sink) = 0;
};

// A RowQuery holds the options that mean the same for every table format, as the user typed them.
struct RowQuery {
  std::optional<std::string> as_of;
  std::optional<std::string> columns;
  std::optional<std::string> where;
};

struct RowSelection {
  std::vector<std::string> columns;  // The columns are top-level ones, spelt as in the schema.
  Filter filter;
};

// Checks the query's columns and condition against `schema`. Without `columns`, it selects all. Fails with kUsage.
Result<RowSelection> SelectRows(const RowQuery& query, const SchemaPtr& schema);

}  // namespace lakehand::inspect
