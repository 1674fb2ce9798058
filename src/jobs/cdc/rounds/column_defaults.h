#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "changes/names.h"
#include "rows/literal.h"

// A column's default is the value of the rows that were made before the column. In the merge's schemas it lies in the
// field's metadata, as changes::DefaultText spells it, and so it reaches every round.

namespace lakehand::cdc {

std::shared_ptr<arrow::Field> WithColumnDefault(const std::shared_ptr<arrow::Field>& column, const std::string& text);
std::optional<std::string> ColumnDefaultOf(const arrow::Field& column);
// Returns the defaults of a schema, which may be null, by the names of their columns.
std::map<std::string, std::string> ColumnDefaultsOf(const SchemaPtr& schema);
// Reads a default as a value of `type`, which is one of the merge's.
Result<Literal> ParseColumnDefault(std::string_view text, const TypePtr& type);

// Returns `schema` with its defaults. A column that `stored` has in the same type keeps its own, and one that `stored`
// lacks gets that of the first of `lists` that names it.
SchemaPtr WithColumnDefaults(const SchemaPtr& schema, const SchemaPtr& stored,
                             std::span<const changes::ColumnList> lists);
// Returns `rows` with those columns of `schema`, which may be null, that they lack and that have a default.
Result<BatchPtr> WithDefaultedColumns(const BatchPtr& rows, const SchemaPtr& schema);

}  // namespace lakehand::cdc
