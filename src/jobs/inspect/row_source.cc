#include "jobs/inspect/row_source.h"

#include <arrow/api.h>

#include "base/text.h"
#include "rows/column_names.h"

namespace lakehand::inspect {

Result<RowSelection> SelectRows(const RowQuery& query, const SchemaPtr& schema) {
  RowSelection selection;
  if (query.where) selection.filter = LH_TRY(ParseFilter(*query.where, schema).In("--where"));
  if (!query.columns || Trim(*query.columns) == "*") {
    selection.columns = schema->field_names();
    return selection;
  }
  for (const ColumnPath& column : LH_TRY(ParseColumnList(*query.columns, schema).In("--columns"))) {
    if (column.size() > 1) {
      return Fail(ErrorKind::kUsage, "--columns takes whole columns, but {} is a member of one", ColumnText(column))
          .WithHint(fmt::format("Name {} instead.", ColumnText({column.front()})));
    }
    selection.columns.push_back(column.front());
  }
  return selection;
}

}  // namespace lakehand::inspect
