#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "changes/change_file.h"

namespace lakehand::changes {

// FeedColumns reads a plain or DMS Parquet file a column at a time. A column is converted a value at a time only where
// a cast will not do, as for most declared types, UUIDs, and infinite or Julian times.
class FeedColumns {
 public:
  // An Origin has these members of a ChangeFile. The source must outlive the FeedColumns.
  struct Origin {
    const Source& source;
    std::string path;
    TypePtr known;
  };

  // Returns the reader for a file with `file_schema`. `type` describes the file's rows. Errors do not name the file.
  static Result<FeedColumns> Of(const SchemaPtr& file_schema, const FeedType& type, const Origin& file);

  // Returns the columns of the file that ToChanges needs.
  [[nodiscard]] const SchemaPtr& wanted() const { return wanted_; }
  // Returns the file's data columns, by their stored names.
  [[nodiscard]] ColumnList list() const;
  // Converts `batch`, which has the wanted columns. `first_row` is the number of its first row in the file, from 0.
  // Errors count rows from 1.
  [[nodiscard]] Result<Changes> ToChanges(const BatchPtr& batch, std::int64_t first_row, Caveats& caveats) const;

 private:
  struct Data {
    int index = 0;  // The index counts among the wanted columns.
    std::string name;
    FeedType feed;
    TypePtr stored;    // The stored type is null if only the declared type can hold the column.
    TypePtr declared;  // The declared type is null unless the configuration gives it.
    bool is_key_or_order = false;
    // With `is_exact`, Source::exact_types may give the column another type than `stored`. `known` is then its type in
    // the table, or null, and `cast` is the type to cast it to, or null if a cast will not do.
    bool is_exact = false;
    TypePtr known;
    TypePtr cast;
  };

  explicit FeedColumns(const Source& source) : source_(&source) {}

  [[nodiscard]] Status ChooseType(const TypePtr& in_file, const TypePtr& known_columns, Data& column) const;
  [[nodiscard]] Result<ArrayPtr> Convert(const ArrayPtr& values, const Data& column, Caveats& caveats) const;
  [[nodiscard]] Result<ArrayPtr> Deletes(const BatchPtr& batch, std::int64_t first_row) const;

  const Source* source_;
  bool is_load_ = false;
  bool op_is_optional_ = false;
  std::optional<int> op_;
  std::optional<int> delete_flag_;
  std::vector<Data> data_;
  SchemaPtr wanted_;
};

}  // namespace lakehand::changes
