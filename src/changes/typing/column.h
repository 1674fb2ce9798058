#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "changes/names.h"
#include "changes/record.h"
#include "changes/source.h"
#include "changes/typing/times.h"

namespace lakehand::changes {

// Converts the values of a column, whatever their file's format, and gathers them into Arrow arrays.
class Column {
 public:
  virtual ~Column() = default;

  Status Add(const Value& value) {
    if (value.kind == Kind::kNull) return AddNull();
    return value.kind == Kind::kUnchanged ? AddUnchanged() : AddValue(value);
  }
  virtual Status AddNull() = 0;
  // Text, bytes and lists of them hold kUnchangedValue. The other types have no room for it, and hold null.
  virtual Status AddUnchanged() { return AddNull(); }
  [[nodiscard]] virtual bool holds_unchanged() const { return false; }
  // The values since the last call; null for a column that is not stored.
  virtual Result<ArrayPtr> Finish() = 0;

 private:
  virtual Status AddValue(const Value& value) = 0;
};

using ColumnPtr = std::unique_ptr<Column>;

// The members that a batch's objects lack. Each takes a value's memory, though it has no text.
struct Gaps {
  std::int64_t all = 0;
  std::int64_t in_lists = 0;
};

// Where a column's type may come from, the strongest first. What it points to outlives the column.
struct Typing {
  const Source* source = nullptr;
  const TimeReader* times = nullptr;
  TypePtr declared;
  const FeedType* feed = nullptr;
  TypePtr known;
  std::function<Result<TypePtr>()> infer;  // reads the whole file, so it is called only for a value with no other type
  Gaps* gaps = nullptr;
  bool is_in_list = false;
  Caveats* caveats = nullptr;  // may be null
  std::string column;          // the outermost one

  void Note(CaveatKind kind) const;
  // Null if only `infer` can tell.
  [[nodiscard]] TypePtr Type() const;
  [[nodiscard]] Typing OfMember(std::string_view name) const;
  // Of a list's elements or a map's values.
  [[nodiscard]] Typing OfElement() const;
};

Result<ColumnPtr> MakeColumn(const Typing& typing);

// The columns of a row or a struct. Each comes into being with the first object that has it.
class Members {
 public:
  struct Member {
    std::string name;
    ColumnPtr column;
    std::int64_t rows = 0;
    bool is_secret = false;  // no error may quote its values
  };
  struct Arrays {
    std::vector<std::shared_ptr<arrow::Field>> fields;
    std::vector<ArrayPtr> arrays;
  };
  using Factory = std::function<Result<Member>(std::string_view name)>;

  Members(const Typing& typing, Factory make)
      : gaps_(typing.gaps), is_in_list_(typing.is_in_list), make_(std::move(make)) {}

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] std::size_t size() const { return members_.size(); }

  Result<Member*> Find(std::string_view name, std::size_t position);
  // Members that `object` lacks are null.
  Status Add(const Value& object);
  Result<Arrays> Finish();

 private:
  Status CountGaps(std::int64_t count);

  Gaps* gaps_;
  bool is_in_list_;
  Factory make_;
  MemberNumbers numbers_;
  std::vector<Member> members_;
  std::int64_t rows_ = 0;
};

// Names the column in an error about one of its values.
Error InColumn(const Error& error, std::string_view name, bool is_secret);

// A stored member, spelled as the table or the configuration spells it.
Result<Members::Member> MakeMember(const Typing& parent, std::string_view name);

}  // namespace lakehand::changes
