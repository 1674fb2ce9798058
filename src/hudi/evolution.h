#pragma once

#include "rows/batches.h"

namespace lakehand::hudi {

// The schema that holds the rows of both. Names match ignoring case, and new columns and struct members go last.
// int widens to long, float to double, and a decimal to as many digits as both need; the null type yields to any. Other
// differences are kUnsupported, by column. `table` may be null.
Result<SchemaPtr> Evolve(const SchemaPtr& table, const SchemaPtr& incoming);

// Whether files of the `stored` schema must be written again before engines can read them with the `wanted` one. They
// need not for new columns, nor for an int or a float that has widened.
bool NeedsRewriting(const SchemaPtr& stored, const SchemaPtr& wanted);

// Gives whatever has the null type in `schema` the type that it has in `stand_ins`.
SchemaPtr WithStandIns(const SchemaPtr& schema, const SchemaPtr& stand_ins);
// Without the null type: a column or member that has it, at any depth, is left out until it has a value.
SchemaPtr WithoutUntyped(const SchemaPtr& schema);

}  // namespace lakehand::hudi
