#pragma once

// This header interprets the columns and file names by which a feed says what a row is: an insert, update or delete,
// part of a full load, and of which table.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "changes/source.h"

namespace lakehand::changes {

// kDeleteFlag names the column that marks a row as a delete when it is true. The column is not stored.
inline constexpr std::string_view kDeleteFlag = "_hoodie_is_deleted";

// Returns the name of the op column, or an empty string if the feed has none.
std::string_view OpColumn(const Source& source);
// Returns whether `op` is D. Fails with kCorrupt unless it is I, U or D in either case, or is empty and `may_be_empty`.
Result<bool> IsDeleteOp(std::string_view op, bool may_be_empty);
// Returns the error for a file that lacks its op column. Reading on without it would turn every delete into an update.
Error MissingOp(const Source& source);

// Returns whether `path` is named like a file of a DMS full load. DMS calls those LOAD00000001 and so on, counting in
// hexadecimal. A copy may have a prefix, as in orders_LOAD00000001.
bool HasLoadName(std::string_view path);

// Returns the index of the op column among a file's column `names`, or nullopt if it has none. A table may have a
// column `op` of its own beside DMS's `Op`.
std::optional<std::size_t> FindOp(std::span<const std::string> names, const Source& source, std::string_view path);
// Returns whether the rows of the file at `path` may have no op.
bool IsOpOptional(const Source& source, std::string_view path);

// With a before image, DMS puts the old value of a column in another column, whose name starts with kBeforePrefix.
inline constexpr std::string_view kBeforePrefix = "BI_";
// Returns, for each column of a DMS file, the index of the column whose old value it holds, or nullopt.
std::vector<std::optional<std::size_t>> FindBeforeImages(std::span<const std::string> names, const Source& source);
// Returns whether the before image column `name`, which must start with kBeforePrefix, is stored. It is stored only if
// the pipeline names it or it is among the table's `known` columns, and never if its original column is excluded or
// hashed.
bool StoresBeforeImage(std::string_view name, const Source& source, const TypePtr& known);

// Adds a kUnreadDeletes caveat for each column of `rows` that seems to mark deletes but will be stored as data: `op`,
// `__op` or `__deleted`, in a feed that is not Debezium's and has no op column.
void NoteUnreadDeletes(const arrow::RecordBatch& rows, const Source& source, Caveats& caveats);

// A FeedTable is a table as a feed names it. A part of the name is empty if the feed does not give it.
struct FeedTable {
  std::string database;
  std::string schema;
  std::string table;
};
LH_JSON_STRUCT(FeedTable, database, schema, table)

// A TableFilter picks the rows of one table out of a file that names the table of each row.
class TableFilter {
 public:
  explicit TableFilter(const Source& source) : wanted_(source.table) {}

  // Returns whether the rows of the named table are kept. A part of the name is empty if the feed does not give it.
  // Fails with kUsage on meeting a second table that matches `source.table`, as all do if that is empty.
  Result<bool> Keeps(std::string_view database, std::string_view schema, std::string_view table);
  // Returns the table whose rows have been kept, if any row has named it.
  [[nodiscard]] const std::optional<FeedTable>& kept() const { return kept_; }

 private:
  [[nodiscard]] bool IsWanted(std::string_view database, std::string_view schema, std::string_view table) const;

  std::string wanted_;
  std::optional<FeedTable> kept_;
};

}  // namespace lakehand::changes
