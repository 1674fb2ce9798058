#pragma once

#include <string>
#include <vector>

#include "rows/batches.h"

namespace lakehand::cdc {

// A SchemaFitter grows a table's schema by the batches of one file.
class SchemaFitter {
 public:
  // `table` may be null. `key` outlives the fitter.
  SchemaFitter(SchemaPtr table, const std::vector<std::string>& key) : schema_(std::move(table)), key_(key) {}

  // Returns the rows, with each column of numbers that the table cannot widen to, but holds exactly, in the table's
  // type. A column without a value has no say in a type. Any other difference is kUnsupported, by column.
  Result<BatchPtr> Fit(BatchPtr rows);

  [[nodiscard]] const SchemaPtr& schema() const { return schema_; }
  // The types that columns had while they had no value. Null if there was none.
  [[nodiscard]] const SchemaPtr& stand_ins() const { return stand_ins_; }

 private:
  Result<ArrayPtr> FitColumn(const std::string& name, const ArrayPtr& values, const TypePtr& valued) const;

  SchemaPtr schema_;
  const std::vector<std::string>& key_;
  SchemaPtr stand_ins_;
  SchemaPtr fitted_;  // what the last batch that needed no cast had values for
};

// A key's text has as many digits behind the point as its type, so that number can never change.
Status CheckSameKeyScale(const std::string& name, const TypePtr& table, const TypePtr& other);

}  // namespace lakehand::cdc
