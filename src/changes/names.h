#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "changes/source.h"
#include "rows/batches.h"

namespace arrow {
class Field;
}

namespace lakehand::changes {

// The name that a column is stored under, which Avro's rules limit: no spaces around it, an underscore for each other
// space or punctuation mark, and one before a leading digit.
std::string StoredName(std::string_view name);
// Equal for names that mean the same column.
std::string FoldedName(std::string_view name);
// Whether one of `names` means this column.
bool HasName(std::span<const std::string> names, std::string_view name);
// What the pipeline calls a column of the feed: its name under `rename`, or else its own. A rename that spells
// one of `siblings` exactly is that one's alone, so that two names which differ only in letter case can be told apart.
std::string_view Renamed(std::string_view name, const Source& source, std::span<const std::string> siblings = {});
// Null unless source.columns has this column.
const DeclaredColumn* FindDeclared(const Source& source, std::string_view name);
// How the pipeline spells this column, if it is a key, an order or the event time. The table's properties name it so,
// and Spark minds the letter case.
std::optional<std::string> AsConfigured(std::string_view name, const Source& source);
// The member of a struct that this name means. Null if there is none, or `type` is null or no struct.
std::shared_ptr<arrow::Field> FindField(const TypePtr& type, std::string_view name);
// The same rows, with stored names at every depth.
BatchPtr WithStoredNames(const BatchPtr& batch);

// The refusal of two names that mean one column.
Error SameName(std::string_view first, std::string_view second);

// The start of a value, in quotes, for a message. Bytes that are not UTF-8 become question marks.
std::string Quoted(std::string_view text);

// Numbers the members of objects from 0, in the order in which their names are first seen.
class MemberNumbers {
 public:
  // Quick if the object before had the same name at this position.
  std::size_t Of(std::string_view name, std::size_t position) {
    if (position < recent_.size() && recent_[position].name == name) return recent_[position].number;
    return LookUp(name, position);
  }

 private:
  struct Recent {
    std::string name;
    std::size_t number = 0;
  };

  std::size_t LookUp(std::string_view name, std::size_t position);

  std::vector<Recent> recent_;
  std::unordered_map<std::string, std::size_t> numbers_;
};

}  // namespace lakehand::changes
