#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "changes/envelope/placeholders.h"
#include "changes/observer.h"

namespace lakehand::changes {

// A RowEditor prepares a feed's records for the table. It applies the renames, hides the op and the other columns that
// are not stored, and marks Debezium's placeholders. In a delete, it sets a filler (Record::may_have_fillers) in the
// first order-by column to null.
class RowEditor {
 public:
  // `source` and `observer` must outlive the editor. `path` and `known` are as in ChangeFile.
  RowEditor(const Source& source, std::string path, TypePtr known, Observer& observer);

  // Edits the record, which must have a row, in place and passes it to `sink`. If it changes a key, a delete of the old
  // key is passed first.
  Status Edit(Record& record, const RecordSink& sink);

 private:
  // A Column says what is to be done with one column of the feed.
  struct Column {
    std::string name;  // The name is the pipeline's name for the column, after any rename.
    std::string folded;
    bool is_stored = true;
    bool is_key = false;
    bool may_be_null_if_unchanged = false;
    const FeedType* feed = nullptr;
    std::string stored_name;
    std::string name_in_unchanged;
    std::optional<std::string> known_default;
  };
  struct KeyPart {
    std::size_t place = 0;
    std::optional<std::size_t> old_place;  // `old_place` is the index of the column that holds DMS's before image.
  };

  bool FindMembers(const Record& record);
  void PlanColumns(const Record& record);
  void UseSchema(const std::shared_ptr<const FeedType>& schema);
  Column Describe(std::string_view given) const;
  void ReportColumns(const Record& record);
  Status TakeOp(Record& record);
  void MarkUnchanged(Record& record);
  [[nodiscard]] bool IsFiller(const Value& value, const Column& column) const;
  Status DeleteOldKey(Record& record, const RecordSink& sink);

  const Source& source_;
  std::string path_;
  TypePtr known_;
  Observer& observer_;
  Placeholders placeholders_;
  bool is_op_optional_;

  std::shared_ptr<const FeedType> given_schema_;
  // `schema_` is `given_schema_` with the pipeline's renames applied.
  std::shared_ptr<const FeedType> schema_;
  // `feed_types_` is keyed by the feed's name for each column.
  std::unordered_map<std::string_view, const FeedType*> feed_types_;
  std::unordered_map<std::string, Column> described_;

  // The members from `names_` to `is_reported_` describe the last row, whose columns the next row most likely has too.
  std::vector<std::string> names_;
  std::vector<Value*> members_;
  std::vector<const Column*> columns_;
  std::vector<std::size_t> edited_;  // `edited_` holds the indexes of the columns that are renamed or left out.
  std::vector<bool> is_left_out_;
  std::vector<KeyPart> key_;
  std::optional<std::size_t> op_;
  // `order_` is the index of the first order-by column, if a delete may have a filler there.
  std::optional<std::size_t> order_;
  bool is_reported_ = false;

  std::string unchanged_;
};

}  // namespace lakehand::changes
