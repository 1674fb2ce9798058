#pragma once

#include <string>
#include <vector>

#include "jobs/cdc/target/row_format.h"
#include "rows/batches.h"

namespace lakehand::cdc {

// Returns the schema that holds the rows of both `table`, which may be null, and `incoming` (see merge::Evolve). If a
// column's types clash, the hint suggests source.columns.
Result<SchemaPtr> EvolveSchema(const SchemaPtr& table, const SchemaPtr& incoming);

// A SchemaFitter grows a table's schema by the batches of one file.
class SchemaFitter {
 public:
  // Starts from the schema `table`, which may be null. `key` names the key columns. The references must outlive
  // the fitter.
  SchemaFitter(SchemaPtr table, const std::vector<std::string>& key, const RowFormat& format)
      : schema_(std::move(table)), key_(key), format_(format) {}

  // Grows the schema to hold `rows`, and returns them. If the table's type cannot widen to that of a column of numbers,
  // but holds its values exactly, the returned column is cast to the table's type. So is a timestamp that differs in
  // its zone. A column without a value does not affect a type. Any other difference fails with kUnsupported, naming the
  // column.
  Result<BatchPtr> Fit(const BatchPtr& rows);

  [[nodiscard]] const SchemaPtr& schema() const { return schema_; }
  // Returns the types that the file gave to columns or members that had no value, or null if there were none. The table
  // uses such a type only if no value ever gives it another (see merge::WithFallbackTypes).
  [[nodiscard]] const SchemaPtr& fallback_types() const { return fallback_types_; }

 private:
  // `valued` has the null type wherever `values` has no value. `stored` is the table's column.
  Result<ArrayPtr> FitColumn(const ArrayPtr& values, const std::shared_ptr<arrow::Field>& valued,
                             const std::shared_ptr<arrow::Field>& stored) const;

  SchemaPtr schema_;
  const std::vector<std::string>& key_;
  const RowFormat& format_;
  SchemaPtr fallback_types_;
  // `fitted_` has the types that the last batch had values for. It is empty if that batch needed a cast.
  std::vector<std::shared_ptr<arrow::Field>> fitted_;
};

// Fails with kUnsupported if key column `name` is a decimal of one scale in `table` and of another in `other`. A key's
// text has as many digits behind the point as its type, so that number can never change.
Status CheckSameKeyScale(const std::string& name, const TypePtr& table, const TypePtr& other);

}  // namespace lakehand::cdc
