#pragma once

// The log does not show every change of a table's rows. Comparing its definition with an earlier one finds the rest.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "capture/postgres/catalog.h"

namespace lakehand::postgres {

struct ShapeColumn {
  int number = 0;
  std::string name;  // This is the name after any rename of the settings.
  std::string type;  // This is the captured type, but for a decimal's precision.
  int digits = 0;    // This is a decimal's precision.
  std::int64_t version = 0;
};
LH_JSON_STRUCT(ShapeColumn, number, name, type, digits, version)

// A TableShape is what a table's captured rows depend on.
struct TableShape {
  Oid oid = 0;
  Oid membership = 0;  // This changes if the table leaves the publication and joins it again.
  Oid file = 0;
  std::vector<std::string> key;
  std::vector<ShapeColumn> columns;  // Only the captured columns are here.
  int last_number = 0;               // This is the greatest number that any column has had.
  std::vector<Partition> partitions;
  std::vector<std::string> dropped;  // Rows have been captured with these columns, which the table no longer has.
  std::vector<std::string> unseen;   // The log has brought these columns since the catalog was last read.
};
LH_JSON_STRUCT(TableShape, oid, membership, file, key, columns, last_number, partitions, dropped, unseen)

TableShape ShapeOfTable(const Table& table, const changes::Source& source, Oid membership);

// Returns why the table needs a new load, such as "the column 'n' has changed its type". If it needs none, the result
// is empty, and `shape` has become the table's present one. It leaves out what HowPartitionsLostRows finds.
std::string AdvanceShape(TableShape& shape, const Table& table, const changes::Source& source, Oid membership);

// Returns how whole partitions may have lost their rows since `shape`, or an empty string.
std::string_view HowPartitionsLostRows(const TableShape& shape, const Table& table);

// Notes that rows were captured with these columns.
void NoteCapturedColumns(TableShape& shape, std::span<const std::string> names, const changes::Source& source);

// Returns the pipeline's name for each of the table's attributes.
std::vector<std::string> RenamedAttributes(const Table& table, const changes::Source& source);

}  // namespace lakehand::postgres
