#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/text.h"
#include "changes/source.h"
#include "rows/batches.h"

namespace arrow {
class Field;
}

namespace lakehand::changes {

// Returns the name that a column is stored under, which Avro's rules limit. Spaces around the name are dropped, any
// other space or punctuation mark becomes an underscore, and a leading digit gets an underscore before it.
std::string StoredName(std::string_view name);
// With Source::exact_types, this only drops the spaces around a name, unless it is empty or not UTF-8.
std::string StoredName(std::string_view name, const Source& source);
// Returns the name that Avro's rules allow, in lower case.
std::string FoldedName(std::string_view name);
// Returns whether one of `names` has the folded name of `name`.
bool HasName(std::span<const std::string> names, std::string_view name);

// Returns the first of `items` whose name means the same column as `name`, or their end. Two names do if their folded
// names are equal. With Source::exact_types, one that differs only in letter case comes first, and otherwise one of the
// two must be a name that Avro allows: `a b` means `a_b`, but not `a-b`.
template <typename Items, typename NameOf = std::identity>
auto FindByName(const Items& items, std::string_view name, const Source& source, NameOf name_of = {}) {
  if (source.exact_types) {
    const auto is_alike = [&](std::string_view other) { return EqualsIgnoringCase(Trim(other), Trim(name)); };
    if (const auto alike = std::ranges::find_if(items, is_alike, name_of); alike != std::ranges::end(items))
      return alike;
  }
  const std::string folded = FoldedName(name);
  const auto is_allowed = [&](std::string_view spelling) { return EqualsIgnoringCase(Trim(spelling), folded); };
  const auto means_it = [&](std::string_view other) {
    return FoldedName(other) == folded && (!source.exact_types || is_allowed(name) || is_allowed(other));
  };
  return std::ranges::find_if(items, means_it, name_of);
}
// These two go by the rule of FindByName.
bool HasName(std::span<const std::string> names, std::string_view name, const Source& source);
bool IsSameName(const std::string& a, std::string_view b, const Source& source);

// Returns what the pipeline calls a column of the feed: its new name under `rename`, or else its own. `siblings` are
// the names of all the row's columns. A rename that spells one of them exactly applies to that column alone, so that
// two names which differ only in letter case can be told apart. The result points into `name` or `source`.
std::string_view Renamed(std::string_view name, const Source& source, std::span<const std::string> siblings = {});
// Returns the entry of `source.columns` for this column, or null if there is none.
const DeclaredColumn* FindDeclared(const Source& source, std::string_view name);
// Returns the column's name as the pipeline spells it if it is a key, an order-by column or the event time, and
// otherwise nullopt. The table's properties use that spelling, and Spark minds the letter case.
std::optional<std::string> AsConfigured(std::string_view name, const Source& source);
// Returns the member of the struct `type` that `name` means. Returns null if there is none, or if `type` is null or not
// a struct.
std::shared_ptr<arrow::Field> FindField(const TypePtr& type, std::string_view name, const Source& source);
// Returns the stored name of a top-level column. With Source::exact_types, that is its name in `known`, which is a
// struct or null, or else in the pipeline's settings (AsConfigured), if either has it.
std::string ColumnName(std::string_view name, const TypePtr& known, const Source& source);

// A MemberIndex serves a loop that calls FindField for each of many names. FindField searches the whole struct for a
// name that it lacks or spells otherwise, so the index gives it a small one to search.
class MemberIndex {
 public:
  // `type` is a struct or null.
  explicit MemberIndex(TypePtr type) : type_(std::move(type)) {}

  // Returns a struct, or null, in which FindField finds for `name` what it would find in the whole.
  TypePtr For(std::string_view name);

 private:
  TypePtr type_;
  // This is filled when it is first needed.
  std::unordered_map<std::string, std::vector<std::shared_ptr<arrow::Field>>> by_folded_name_;
};

// Returns how Changes::unchanged spells the column with this stored name: in lower case, and without the list's marks.
std::string NameInUnchanged(std::string_view stored_name);
// Returns the rows of `batch` with stored names at every depth.
BatchPtr WithStoredNames(const BatchPtr& batch);

// Returns the kUnsupported error for two names that mean one column.
Error SameNameError(std::string_view first, std::string_view second);

// Returns the start of a value in quotes, for use in a message. Bytes that are not UTF-8 become question marks.
std::string Quoted(std::string_view text);

// MemberNumbers numbers the members of objects from 0, in the order in which they are first seen.
class MemberNumbers {
 public:
  // Returns the number of the member `name`, which is at `position` in its object. The call is quick if the previous
  // object had the same name at that position. Names are one member if `stored_name` gives them the same, letter case
  // aside. It is called once for each spelling.
  template <typename Naming>
  std::size_t Of(std::string_view name, std::size_t position, const Naming& stored_name) {
    if (position < recent_.size() && recent_[position].name == name) return recent_[position].number;
    return LookUp(name, position, stored_name);
  }

 private:
  struct Recent {
    std::string name;
    std::size_t number = 0;
  };

  std::size_t LookUp(std::string_view name, std::size_t position,
                     const std::function<std::string(std::string_view)>& stored_name);

  std::vector<Recent> recent_;
  std::unordered_map<std::string, std::size_t> by_spelling_;
  std::unordered_map<std::string, std::size_t> numbers_;
};

}  // namespace lakehand::changes
