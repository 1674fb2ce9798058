#include "jobs/diff/key.h"

#include <algorithm>

#include <arrow/api.h>

#include "base/text.h"
#include "rows/column_names.h"

namespace lakehand::diff {
namespace {

// `schema` must have `column`.
FieldPath PlaceOfColumn(const ColumnPath& column, const SchemaPtr& schema) {
  FieldPath path;
  const arrow::FieldVector* fields = &schema->fields();
  for (const std::string& name : column) {
    const auto field = std::ranges::find(*fields, name, &arrow::Field::name);
    path.push_back(static_cast<int>(field - fields->begin()));
    fields = &(*field)->type()->fields();
  }
  return path;
}

}  // namespace

Result<std::vector<FieldPath>> ParseKey(std::string_view text, const SchemaPtr& schema) {
  const std::vector<ColumnPath> columns = LH_TRY(ParseColumnList(text, schema).In("--key"));
  std::vector<FieldPath> key;
  for (const ColumnPath& column : columns) key.push_back(PlaceOfColumn(column, schema));
  return key;
}

std::vector<FieldPath> FindKey(const std::vector<std::string>& names, const SchemaPtr& schema) {
  std::vector<FieldPath> key;
  for (const std::string& name : names) {
    const std::vector<std::string_view> parts = Split(name, '.');
    const Result<NamedColumn> column = ResolveColumn(ColumnPath(parts.begin(), parts.end()), schema);
    if (!column || column->path.empty()) return {};
    key.push_back(PlaceOfColumn(column->path, schema));
  }
  return key;
}

std::vector<std::string> KeyNames(const std::vector<FieldPath>& key, const SchemaPtr& schema) {
  std::vector<std::string> names;
  for (const FieldPath& path : key) {
    ColumnPath column;
    const arrow::FieldVector* fields = &schema->fields();
    for (const int index : path) {
      column.push_back((*fields)[index]->name());
      fields = &(*fields)[index]->type()->fields();
    }
    names.push_back(ColumnText(column));
  }
  return names;
}

}  // namespace lakehand::diff
