#include "changes/captured/columns.h"

#include <algorithm>
#include <utility>

#include <arrow/api.h>

#include "changes/captured/file.h"
#include "changes/envelope/markers.h"
#include "changes/hashing.h"
#include "changes/names.h"
#include "changes/typing/arrow_values.h"
#include "changes/typing/stored_types.h"
#include "changes/unchanged_marks.h"
#include "rows/arrow_result.h"

namespace lakehand::changes {
namespace {

// Works like FeedTypeOf, but among the stored types, 16 fixed bytes are always a UUID.
FeedType FeedTypeOfStored(const arrow::DataType& type) {
  if (type.Equals(*UuidType())) return FeedType::Uuid(FeedType::Coding::kUuid);
  if (type.id() == arrow::Type::LIST) return FeedType::List(FeedTypeOfStored(*type.field(0)->type()));
  if (type.id() == arrow::Type::MAP) {
    const auto& map = static_cast<const arrow::MapType&>(type);
    return FeedType::Map(FeedTypeOfStored(*map.key_type()), FeedTypeOfStored(*map.item_type()));
  }
  if (type.id() != arrow::Type::STRUCT) return FeedTypeOf(type);
  std::vector<FeedType> members;
  for (const auto& field : type.fields()) members.emplace_back(FeedTypeOfStored(*field->type())).name = field->name();
  return FeedType::Struct(std::move(members));
}

std::vector<std::string> NamesBeforeRenames(const SchemaPtr& data, const CapturedFooter& footer, const Source& source) {
  std::vector<std::string> names = data->field_names();
  for (std::string& name : names) {
    const auto applied = FindByName(footer.renames, name, source, &Rename::to);
    if (applied != footer.renames.end()) name = applied->from;
  }
  return names;
}

Status CheckHashesStillHold(const std::string& name, const CapturedFooter& footer, const Source& source) {
  const bool is_listed = HasName(source.hashed, name);
  if (is_listed && footer.hash_check == HashCheckOf(source)) return {};
  return Fail(ErrorKind::kUnsupported, "the column '{}' was hashed when it was captured, {}", name,
              is_listed ? "under another key" : "and is no longer among the hashed columns")
      .WithHint(
          "Put source.hash-columns and source.hash-key back. Or run `lakehand cdc reload`, which captures the table "
          "again: from a database always, and from a topic if source.hash-key has changed.");
}

// Returns the settings under which FeedColumns takes every column for data, by the name that it is given.
std::unique_ptr<Source> SettingsForTyping(const Source& source, std::span<const std::string> hashed) {
  auto typing = std::make_unique<Source>(source);
  if (source.format == Format::kDms) typing->format = Format::kPlain;
  typing->op_column.clear();
  typing->renames.clear();
  std::erase_if(typing->columns, [&](const DeclaredColumn& column) { return HasName(hashed, column.name); });
  return typing;
}

// Adds `column` to `fields` unless it can join one of the same name, and returns its place there.
int PlaceCapturedColumn(const std::shared_ptr<arrow::Field>& column, bool may_join, arrow::FieldVector& fields) {
  const int count = static_cast<int>(fields.size());
  for (int place = 0; may_join && place < count; ++place) {
    if (fields[place]->name() != column->name()) continue;
    if (fields[place]->type()->id() == arrow::Type::NA) fields[place] = column;
    if (column->type()->id() == arrow::Type::NA || column->type()->Equals(*fields[place]->type())) return place;
  }
  fields.push_back(column);
  return count;
}

// Returns each row's value from whichever of two arrays of one type has it.
Result<ArrayPtr> ValuesOfEither(const ArrayPtr& first, const ArrayPtr& second, const std::string& name) {
  const auto count = static_cast<std::uint32_t>(first->length());
  std::vector<std::uint32_t> chosen;
  for (std::uint32_t row = 0; row < count; ++row) {
    if (first->IsValid(row) && second->IsValid(row)) {
      return Fail(ErrorKind::kUnsupported, "a row has values in two columns that are both called '{}'", name)
          .WithHint("Give each a name of its own under source.rename.");
    }
    chosen.push_back(first->IsValid(row) ? row : count + row);
  }
  const arrow::ArrayVector arrays{first, second};
  const ArrayPtr both = LH_TRY(arrow::Concatenate(arrays));
  const arrow::FieldVector fields{arrow::field(name, both->type())};
  const BatchPtr batch = arrow::RecordBatch::Make(arrow::schema(fields), both->length(), arrow::ArrayVector{both});
  const BatchPtr taken = LH_TRY(TakeRows(batch, chosen));
  return taken->column(0);
}

}  // namespace

Result<CapturedColumns> CapturedColumns::Of(const SchemaPtr& data, const CapturedFooter& footer, const Source& source,
                                            const TypePtr& known) {
  CapturedColumns columns;
  const std::vector<std::string> originals = NamesBeforeRenames(data, footer, source);
  arrow::FieldVector fields;
  std::vector<std::string> hashed;
  for (int index = 0; index < data->num_fields(); ++index) {
    const auto& column = data->field(index);
    const std::string name(Renamed(originals[index], source, originals));
    columns.names_.try_emplace(NameInUnchanged(column->name()));
    if (HasName(source.excluded, name, source) || EqualsIgnoringCase(name, kDeleteFlag)) continue;
    if (std::ranges::contains(footer.hashed, column->name())) {
      LH_TRY(CheckHashesStillHold(name, footer, source));
      hashed.push_back(name);
    }
    columns.wanted_.push_back(index);
    // Of two hashed columns, the file may hold one as it came.
    const bool may_join = !source.renames.empty() && !HasName(source.hashed, name);
    columns.places_.push_back(PlaceCapturedColumn(arrow::field(name, column->type()), may_join, fields));
  }
  columns.typing_ = SettingsForTyping(source, hashed);
  const FeedType type = FeedTypeOfStored(*arrow::struct_(fields));
  const FeedColumns::Origin origin{*columns.typing_, "", known};
  columns.feed_ = LH_TRY(FeedColumns::Of(arrow::schema(fields), type, origin));

  const std::vector<std::string> present = columns.feed_->list().names;
  for (std::size_t i = 0; i < columns.wanted_.size(); ++i) {
    columns.names_[NameInUnchanged(data->field(columns.wanted_[i])->name())] = present[columns.places_[i]];
  }
  columns.hashing_ = source;
  std::erase_if(columns.hashing_.hashed, [&](const std::string& name) { return HasName(hashed, name); });
  return columns;
}

Result<BatchPtr> CapturedColumns::JoinRenamed(const BatchPtr& batch) const {
  const SchemaPtr& schema = feed_->wanted();
  if (schema->num_fields() == std::ssize(places_)) return batch;
  arrow::ArrayVector columns(schema->num_fields());
  for (int index = 0; const int place : places_) {
    const auto& field = schema->field(place);
    ArrayPtr values = LH_TRY(Conform(batch->column(index++), field->type()));
    if (columns[place]) values = LH_TRY(ValuesOfEither(columns[place], values, field->name()));
    columns[place] = std::move(values);
  }
  return arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(columns));
}

Result<BatchPtr> CapturedColumns::Convert(const BatchPtr& batch, Caveats& caveats) const {
  const BatchPtr joined = LH_TRY(JoinRenamed(batch));
  const Changes changes = LH_TRY(feed_->ToChanges(joined, 0, caveats));
  return WithHashedColumns(changes.rows, hashing_);
}

Result<ArrayPtr> CapturedColumns::UpdateMarks(const ArrayPtr& unchanged) const {
  const auto is_same = [](const auto& names) { return names.first == NameInUnchanged(names.second); };
  if (std::ranges::all_of(names_, is_same)) return unchanged;
  arrow::StringBuilder lists;
  std::string list;
  for (const std::optional<std::string_view> marks : static_cast<const arrow::StringArray&>(*unchanged)) {
    list.clear();
    for (const std::string_view mark : MarksInUnchanged(marks.value_or(""))) {
      const auto found = names_.find(mark.substr(1));
      if (found == names_.end()) {
        list += mark;
      } else if (!found->second.empty()) {
        list += mark.front() + NameInUnchanged(found->second);
      }
    }
    LH_TRY(list.empty() ? lists.AppendNull() : lists.Append(list));
  }
  return AsResult(lists.Finish());
}

std::string CapturedColumns::PresentName(const std::string& name) const {
  const auto found = names_.find(NameInUnchanged(name));
  return found == names_.end() ? name : found->second;
}

ColumnList CapturedColumns::UpdateList(const ColumnList& list) const {
  ColumnList present{.position = list.position};
  for (const std::string& captured : list.names) {
    const std::string name = PresentName(captured);
    if (name.empty()) continue;
    present.names.push_back(name);
    if (std::ranges::contains(list.with_default, captured)) present.with_default.push_back(name);
    // A default is kept as it is, and would give away the value of a column that is now hashed.
    const auto text = list.defaults.find(captured);
    if (text != list.defaults.end() && !HasName(typing_->hashed, name)) present.defaults.emplace(name, text->second);
  }
  return present;
}

Result<BatchPtr> AsIngested(const BatchPtr& rows, const Source& source, const TypePtr& known) {
  // The rows come from a database, even if the pipeline's own changes are another producer's.
  Source of_database = source;
  of_database.format = Format::kPostgres;
  const BatchPtr hashed = LH_TRY(WithHashedColumns(rows, of_database));
  const CapturedFooter footer = CapturedFooter::For(of_database, hashed->schema());
  const CapturedColumns columns = LH_TRY(CapturedColumns::Of(hashed->schema(), footer, of_database, known));
  const BatchPtr wanted = LH_TRY(hashed->SelectColumns(columns.wanted()));
  Caveats unused;
  return columns.Convert(wanted, unused);
}

}  // namespace lakehand::changes
