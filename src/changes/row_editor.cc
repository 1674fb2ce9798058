#include "changes/row_editor.h"

#include <algorithm>

#include <arrow/api.h>

#include "base/numbers.h"
#include "base/text.h"
#include "changes/envelope/markers.h"
#include "changes/names.h"
#include "changes/typing/defaults.h"

namespace lakehand::changes {
namespace {

// Debezium has no placeholder for most types of array, and sends null for one that did not change.
bool IsArrayWithoutPlaceholder(const TypePtr& type) {
  if (!type || type->id() != arrow::Type::LIST) return false;
  const arrow::Type::type element = type->field(0)->type()->id();
  return !arrow::is_binary_like(element) && element != arrow::Type::FIXED_SIZE_BINARY && element != arrow::Type::INT64;
}

bool IsSame(const Value& a, const Value& b) {
  const auto is_same_value = [](const Value& x, const Value& y) {
    return (x.kind == Kind::kNull) == (y.kind == Kind::kNull) && (x.size > 1 || x.text == y.text);
  };
  return std::ranges::equal(std::span(&a, a.size), std::span(&b, b.size), is_same_value);
}

// Returns a copy of `row` in which some members have other values.
std::vector<Value> WithValues(const Value& row, std::span<const std::pair<const Value*, const Value*>> replacements) {
  std::vector<Value> copy{row};
  for (const Value& member : Children(row)) {
    const auto replaced = std::ranges::find(replacements, &member, [](const auto& pair) { return pair.first; });
    const Value* value = replaced == replacements.end() ? &member : replaced->second;
    const std::size_t start = copy.size();
    copy.insert(copy.end(), value, value + value->size);
    copy[start].name = member.name;
  }
  copy[0].size = static_cast<std::uint32_t>(copy.size());
  return copy;
}

}  // namespace

RowEditor::RowEditor(const Source& source, std::string path, TypePtr known, Observer& observer)
    : source_(source),
      path_(std::move(path)),
      known_(std::move(known)),
      observer_(observer),
      placeholders_(source.placeholder),
      is_op_optional_(IsOpOptional(source, path_)) {}

Status RowEditor::Edit(Record& record, const RecordSink& sink) {
  const bool is_arranged = FindMembers(record);
  if (members_.size() > 2 * kMostColumns) {
    return Fail(ErrorKind::kUnsupported, "there are more than {} columns", kMostColumns);
  }
  if (!is_arranged) PlanColumns(record);
  record.schema = schema_;
  LH_TRY(TakeOp(record));
  const bool is_delete = record.op == Op::kDelete;
  if (source_.format == Format::kDebezium) MarkUnchanged(record);
  if (is_delete && record.may_have_fillers && order_ && IsFiller(*members_[*order_], *columns_[*order_])) {
    members_[*order_]->kind = Kind::kNull;  // A delete without an order-by value goes by source order.
  }
  for (const std::size_t place : edited_) {
    members_[place]->name = columns_[place]->name;
    const bool is_old_key = std::ranges::contains(key_, place, &KeyPart::old_place);
    if (is_left_out_[place] && !is_old_key) members_[place]->kind = Kind::kHidden;
  }
  LH_TRY(DeleteOldKey(record, sink));
  if (!is_delete && !is_reported_) ReportColumns(record);
  return sink(record);
}

// Returns whether the row has the columns of the one before it.
bool RowEditor::FindMembers(const Record& record) {
  members_.clear();
  for (Value& member : Children(*record.row)) members_.push_back(&member);
  return record.schema == given_schema_ && std::ranges::equal(members_, names_, {}, &Value::name);
}

void RowEditor::UseSchema(const std::shared_ptr<const FeedType>& schema) {
  given_schema_ = schema_ = schema;
  described_.clear();
  feed_types_.clear();
  if (!schema) return;
  for (const FeedType& column : schema->children) feed_types_.emplace(column.name, &column);
  if (source_.renames.empty()) return;
  std::vector<FeedType> columns = schema->children;
  std::vector<std::string> names;
  for (const FeedType& column : columns) names.push_back(column.name);
  for (FeedType& column : columns) column.name = std::string(Renamed(column.name, source_, names));
  schema_ = std::make_shared<const FeedType>(FeedType::Struct(std::move(columns)));
}

RowEditor::Column RowEditor::Describe(std::string_view given) const {
  const std::string_view name = Renamed(given, source_, names_);
  Column column{std::string(name), FoldedName(name), !HasName(source_.excluded, name, source_),
                HasName(source_.key, name, source_)};
  column.stored_name = ColumnName(name, known_, source_);
  if (const auto feed = feed_types_.find(given); feed != feed_types_.end()) column.feed = feed->second;
  if (source_.format != Format::kDebezium) return column;
  column.name_in_unchanged = NameInUnchanged(column.stored_name);
  if (column.feed != nullptr && source_.exact_types && known_ && !FindField(known_, name, source_)) {
    column.known_default = KnownDefault(*column.feed, name, source_);
  }
  const auto stored = column.feed == nullptr ? FindField(known_, name, source_) : nullptr;
  column.may_be_null_if_unchanged = IsArrayWithoutPlaceholder(column.feed != nullptr ? column.feed->type
                                                              : stored               ? stored->type()
                                                                                     : nullptr);
  return column;
}

void RowEditor::PlanColumns(const Record& record) {
  if (record.schema != given_schema_) UseSchema(record.schema);
  if (described_.size() > 2 * kMostColumns) described_.clear();
  names_.clear();
  columns_.clear();
  for (const Value* member : members_) names_.emplace_back(member->name);
  for (const std::string& name : names_) {
    const auto [described, is_new] = described_.try_emplace(name);
    if (is_new) described->second = Describe(name);
    columns_.push_back(&described->second);
  }
  // A message of DMS names its op beside the row, so a column of that name is the table's own.
  const bool is_dms_message = source_.format == Format::kDms && record.op != Op::kUnknown;
  op_ = is_dms_message ? std::nullopt : FindOp(names_, source_, path_);
  const auto originals = FindBeforeImages(names_, source_);
  const std::string order = source_.order_by.empty() ? "" : FoldedName(source_.order_by.front());
  edited_.clear();
  is_left_out_.clear();
  key_.clear();
  order_.reset();
  is_reported_ = false;
  for (std::size_t place = 0; place < names_.size(); ++place) {
    const Column& column = *columns_[place];
    const bool is_unstored_image = originals[place] && !StoresBeforeImage(names_[place], source_, known_);
    is_left_out_.push_back(!column.is_stored || place == op_ || is_unstored_image);
    if (is_left_out_.back() || column.name != names_[place]) edited_.push_back(place);
    const bool is_order = column.folded == order && HasName(source_.order_by, column.name, source_);
    if (is_order && !column.is_key && !order.starts_with("__")) order_ = place;
    if (!column.is_key || place == op_) continue;
    const auto old = std::ranges::find(originals, place);
    key_.push_back(
        {place, old == originals.end() ? std::nullopt : std::optional<std::size_t>(old - originals.begin())});
  }
}

// JSON may leave out a column that is null, but Debezium never does.
void RowEditor::ReportColumns(const Record& record) {
  is_reported_ = true;
  if (record.is_json && source_.format != Format::kDebezium) return;
  ColumnList list;
  for (std::size_t place = 0; place < members_.size(); ++place) {
    const Column& column = *columns_[place];
    if (members_[place]->kind == Kind::kHidden || column.folded == kDeleteFlag) continue;
    list.names.push_back(column.stored_name);
    if (column.known_default) list.defaults.emplace(column.stored_name, *column.known_default);
    const bool may_have_default =
        column.feed != nullptr ? column.feed->has_default : source_.format == Format::kDebezium;
    if (may_have_default && !column.name.starts_with("__")) list.with_default.push_back(list.names.back());
  }
  observer_.ChangeColumns(std::move(list));
}

Status RowEditor::TakeOp(Record& record) {
  const std::string_view op = op_ ? Trim(members_[*op_]->text) : "";
  if (op.empty()) return record.op != Op::kUnknown || is_op_optional_ ? Status() : MissingOp(source_);
  const auto is_delete = IsDeleteOp(op, false);
  if (!is_delete) {
    return is_delete.error()
        .In(fmt::format("column '{}'", names_[*op_]))
        .WithHint("Check source.op-column and source.format.");
  }
  if (*is_delete) record.op = Op::kDelete;
  if (record.op == Op::kUnknown) record.op = op == "U" || op == "u" ? Op::kUpdate : Op::kInsert;
  return {};
}

void RowEditor::MarkUnchanged(Record& record) {
  // With the whole old row in the log, Debezium has every value.
  const bool may_send_null = record.may_have_fillers && record.before == nullptr && record.op != Op::kSnapshot;
  unchanged_.clear();
  for (std::size_t place = 0; place < members_.size(); ++place) {
    Value& value = *members_[place];
    if (value.kind == Kind::kHidden || is_left_out_[place]) continue;
    if (placeholders_.Match(value)) {
      value.kind = Kind::kUnchanged;
      unchanged_.append(",").append(columns_[place]->name_in_unchanged);
    } else if (value.kind == Kind::kNull && may_send_null && columns_[place]->may_be_null_if_unchanged) {
      unchanged_.append("?").append(columns_[place]->name_in_unchanged);
    }
  }
  if (record.op == Op::kDelete) return;
  record.unchanged = unchanged_;
  // Debezium sends an update of the primary key as a delete and a create.
  record.is_key_change = record.op == Op::kInsert || record.op == Op::kUnknown;
}

// Debezium fills a column with its default, or else with zero. Only a schema in JSON spells out the default.
bool RowEditor::IsFiller(const Value& value, const Column& column) const {
  if (column.feed == nullptr || (column.feed->has_default && !column.feed->default_text)) return true;
  return value.text == column.feed->default_text;
}

Status RowEditor::DeleteOldKey(Record& record, const RecordSink& sink) {
  std::vector<std::pair<const Value*, const Value*>> changed;
  std::vector<Value> images;  // The images are copies, since the row's own are about to be hidden.
  bool is_doubtful = false;
  for (const KeyPart& part : key_) {
    const Value* old = part.old_place ? members_[*part.old_place] : MemberOf(record.before, names_[part.place]);
    if (part.old_place && is_left_out_[*part.old_place]) {
      images.reserve(key_.size());
      old = old->size == 1 ? &images.emplace_back(*old) : nullptr;
      members_[*part.old_place]->kind = Kind::kHidden;
    }
    if (record.op != Op::kUpdate || old == nullptr || IsSame(*old, *members_[part.place])) continue;
    // Only a whole old row, which MySQL and SQL Server log, shows that a part of a key was null.
    const bool shows_nulls = source_.format == Format::kDebezium && !record.may_have_fillers && key_.size() > 1;
    if ((old->kind == Kind::kNull || (old->size == 1 && old->text.empty())) && !shows_nulls) continue;
    const FeedType* feed = columns_[part.place]->feed;
    const bool is_like_filler = ParseLong(old->text) == 0 || old->text == "false" || old->text == "AA==" ||
                                old->text.starts_with("1970-01-01T00:00:00") || placeholders_.Match(*old) ||
                                (feed != nullptr && old->text == feed->default_text);
    is_doubtful |= record.may_have_fillers && is_like_filler;
    changed.emplace_back(members_[part.place], old);
  }
  const auto is_null = [](const auto& pair) { return pair.second->kind == Kind::kNull; };
  if (changed.empty() || (changed.size() == key_.size() && std::ranges::all_of(changed, is_null))) return {};
  if (is_doubtful) {
    observer_.caveats().Add(CaveatKind::kDoubtfulOldKey, changed.front().first->name);
    return {};
  }
  std::vector<Value> old_row = WithValues(*record.row, changed);
  Record removal = record;
  removal.row = old_row.data();
  removal.op = Op::kDelete;
  removal.unchanged = {};
  record.is_key_change = true;
  return sink(removal);
}

}  // namespace lakehand::changes
