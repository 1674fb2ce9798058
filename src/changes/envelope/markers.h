#pragma once

// How a feed says what a row is: an insert, update or delete, part of a full load, and of which table.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "changes/source.h"

namespace lakehand::changes {

inline constexpr std::string_view kDeleteFlag = "_hoodie_is_deleted";

// Empty if the feed has none.
std::string_view OpColumn(const Source& source);
Result<bool> IsDeleteOp(std::string_view op, bool may_be_empty);
// Reading on without the op would turn every delete into an update.
Error MissingOp(const Source& source);

// DMS calls the files of a full load LOAD00000001 and so on, counting in hexadecimal. A copy may have a prefix, as
// in orders_LOAD00000001.
bool HasLoadName(std::string_view path);

// The op's place among the columns of a file. A table may have a column `op` of its own beside DMS's `Op`.
std::optional<std::size_t> FindOp(std::span<const std::string> names, const Source& source, std::string_view path);
// Whether the rows of this file may have no op.
bool IsOpOptional(const Source& source, std::string_view path);

// With a before image, DMS puts the old value of a column in another one, whose name starts so.
inline constexpr std::string_view kBeforePrefix = "BI_";
// For each of the columns of a DMS file, the place of the one whose old value it holds, if any.
std::vector<std::optional<std::size_t>> FindBeforeImages(std::span<const std::string> names, const Source& source);
// A before image is stored only if the pipeline names it or the table has it, and never that of a secret column.
bool StoresBeforeImage(std::string_view name, const Source& source, const TypePtr& known);

// Notes a column that marks deletes in another format than the source's.
void NoteUnreadDeletes(const arrow::RecordBatch& rows, const Source& source, Caveats& caveats);

// Picks the rows of one table out of a file that names the table of each.
class TableFilter {
 public:
  explicit TableFilter(const Source& source) : wanted_(source.table) {}

  // A part is empty where the feed does not give it. A second table that the setting lets through is an error.
  Result<bool> Keeps(std::string_view database, std::string_view schema, std::string_view table);

 private:
  struct Name {
    std::string database;
    std::string schema;
    std::string table;
  };

  [[nodiscard]] bool IsWanted(std::string_view database, std::string_view schema, std::string_view table) const;

  std::string wanted_;
  std::optional<Name> kept_;
};

}  // namespace lakehand::changes
