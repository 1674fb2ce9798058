#include "changes/binary/feed_columns.h"

#include <algorithm>

#include <arrow/api.h>

#include "base/text.h"
#include "changes/envelope/markers.h"
#include "changes/names.h"
#include "changes/typing/arrow_values.h"
#include "changes/typing/column.h"
#include "changes/typing/declared_types.h"
#include "changes/typing/stored_types.h"
#include "changes/typing/time_values.h"
#include "rows/arrow_result.h"

namespace lakehand::changes {
namespace {

using arrow::Type;

// Slots that are null may hold anything, which at worst makes for a needless conversion.
template <typename T>
std::span<const T> SlotsOf(const arrow::ArrayData& values) {
  return {values.GetValues<T>(1), static_cast<std::size_t>(values.length)};
}

template <typename T>
bool ReachesBounds(const arrow::ArrayData& values, T least, T greatest) {
  T low = 0;
  T high = 0;
  for (const T value : SlotsOf<T>(values)) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  return low <= least || high >= greatest;
}

// Returns whether `values` holds an infinity, a Julian date or a time outside the day, at any depth. With
// `keeps_nanos`, a time finer than microseconds counts too.
bool HasSpecialTimes(const arrow::ArrayData& values, bool is_julian, bool keeps_nanos) {
  if (values.length == 0) return false;
  if (values.type->id() == Type::DATE32) {
    return ReachesBounds<std::int32_t>(values, is_julian ? kFirstGregorianDay : -kInfiniteDays, kInfiniteDays);
  }
  if (arrow::is_time(values.type->id())) {
    const std::int64_t day = kMicrosPerDay * kNanosPerMicro / FeedTypeOf(*values.type).unit_ns;
    return values.type->id() == Type::TIME32 ? ReachesBounds<std::int32_t>(values, -1, static_cast<std::int32_t>(day))
                                             : ReachesBounds<std::int64_t>(values, -1, day);
  }
  if (values.type->id() != Type::TIMESTAMP) {
    return std::ranges::any_of(values.child_data,
                               [&](const auto& child) { return HasSpecialTimes(*child, is_julian, false); });
  }
  const arrow::TimeUnit::type unit = static_cast<const arrow::TimestampType&>(*values.type).unit();
  const auto is_fine = [](std::int64_t nanos) { return nanos % kNanosPerMicro != 0; };
  if (keeps_nanos && unit == arrow::TimeUnit::NANO && std::ranges::any_of(SlotsOf<std::int64_t>(values), is_fine))
    return true;
  const std::int64_t per_day = unit == arrow::TimeUnit::MILLI ? kMicrosPerDay / 1000 : kMicrosPerDay;
  const bool may_be_julian = is_julian && unit != arrow::TimeUnit::NANO;
  return ReachesBounds<std::int64_t>(values, may_be_julian ? kFirstGregorianDay * per_day : -kInfiniteCount,
                                     kInfiniteCount);
}

// Returns whether a cast gives what converting each value would, only sooner.
bool IsPlainCast(const arrow::DataType& from, const arrow::DataType& to) {
  return from.Equals(to) || (arrow::is_integer(from.id()) && to.id() == Type::INT64) ||
         (arrow::is_decimal(from.id()) && arrow::is_decimal(to.id()));
}

// Works like IsPlainCast, from a file's own type to one that Source::exact_types allows.
bool IsExactCast(const TypePtr& from, const TypePtr& to, const Source& source) {
  if (arrow::is_time(from->id())) return to->id() == Type::TIME64 && FeedTypeOf(*from).unit_ns != 1;
  if (from->id() == Type::TIMESTAMP) return to->id() == Type::TIMESTAMP;
  if (!arrow::is_nested(from->id())) {
    const auto stored = StoredTypeOf(from, source);
    return from->Equals(*to) || (stored && IsPlainCast(**stored, *to));
  }
  const auto is_member_cast = [&](const std::shared_ptr<arrow::Field>& own,
                                  const std::shared_ptr<arrow::Field>& other) {
    return (from->id() != Type::STRUCT || own->name() == other->name()) &&
           IsExactCast(own->type(), other->type(), source);
  };
  return from->id() == to->id() && std::ranges::equal(from->fields(), to->fields(), is_member_cast);
}

std::string Subject(const arrow::RecordBatch& batch, int column) {
  return fmt::format("column '{}'", batch.column_name(column));
}

}  // namespace

Result<FeedColumns> FeedColumns::Of(const SchemaPtr& file_schema, const FeedType& type, const Origin& file) {
  const Source& source = file.source;
  const TypePtr declared_type = LH_TRY(DeclaredRowType(source));
  MemberIndex declared_columns(declared_type);
  MemberIndex known(file.known);
  const std::vector<std::string> names = file_schema->field_names();
  const auto originals = FindBeforeImages(names, source);
  const auto op = FindOp(names, source, file.path);
  FeedColumns columns(source);
  columns.is_load_ = IsLoadFile(source, file.path);
  columns.op_is_optional_ = IsOpOptional(source, file.path);
  if (!op && !columns.op_is_optional_) return MissingOp(source);
  arrow::FieldVector wanted;
  arrow::FieldVector kept;
  for (std::size_t place = 0; place < names.size(); ++place) {
    const std::string_view name = Renamed(names[place], source, names);
    const auto& field = file_schema->field(static_cast<int>(place));
    const int index = static_cast<int>(wanted.size());
    if (place == op) {
      columns.op_ = index;
    } else if (EqualsIgnoringCase(name, kDeleteFlag)) {
      columns.delete_flag_ = index;
    } else if (HasName(source.excluded, name, source) ||
               (originals[place] && !StoresBeforeImage(name, source, known.For(name)))) {
      continue;
    } else {
      const auto configured = AsConfigured(name, source);
      const auto declared = FindField(declared_columns.For(name), name, source);
      Data& data = columns.data_.emplace_back(index, configured.value_or(std::string(name)), type.children[place]);
      if (source.exact_types) data.name = ColumnName(name, known.For(name), source);
      data.declared = declared ? declared->type() : nullptr;
      data.is_key_or_order = configured.has_value();
      LH_TRY(columns.ChooseType(field->type(), known.For(data.name), data).In(fmt::format("column '{}'", name)));
      kept.push_back(arrow::field(std::string(name), arrow::null()));
    }
    wanted.push_back(field);
  }
  LH_TRY(CheckNamesDiffer(kept, [&](std::string_view name) { return ColumnName(name, known.For(name), source); }));
  columns.wanted_ = arrow::schema(std::move(wanted));
  return columns;
}

Status FeedColumns::ChooseType(const TypePtr& in_file, const TypePtr& known_columns, Data& column) const {
  const Source& source = *source_;
  const Result<TypePtr> stored = StoredTypeOf(in_file, source);
  if (!stored && !column.declared) return stored.error();
  column.stored = stored.value_or(nullptr);
  const bool is_uuid = column.feed.coding == FeedType::Coding::kUuid;
  const auto known = is_uuid || source.exact_types ? FindField(known_columns, column.name, source) : nullptr;
  // A table that holds UUIDs as bytes keeps them as bytes.
  if (is_uuid && known && known->type()->id() == Type::BINARY) column.feed = {.type = arrow::binary()};

  if (!source.exact_types || HasName(source.hashed, column.name)) return {};
  column.is_exact = column.declared || column.feed.exact || arrow::is_nested(in_file->id()) ||
                    (known && !known->type()->Equals(*column.stored));
  if (!column.is_exact) return {};
  column.known = known ? known->type() : nullptr;
  // Converting no value shows the type that converting each would give.
  const arrow::NullArray none(0);
  const ArrayPtr converted =
      LH_TRY(ConvertColumn(none, column.feed, column.declared, source, column.name, nullptr, column.known));
  const TypePtr& type = converted->type();
  const bool is_respelled = column.declared && !column.declared->Equals(*type) && type->id() != Type::TIMESTAMP;
  if (!is_respelled && IsExactCast(in_file, type, source)) column.cast = type;
  return {};
}

ColumnList FeedColumns::list() const {
  ColumnList list;
  for (const Data& column : data_) {
    list.names.push_back(source_->exact_types ? column.name : StoredName(column.name));
    if (column.feed.has_default) list.with_default.push_back(list.names.back());
  }
  return list;
}

Result<Changes> FeedColumns::ToChanges(const BatchPtr& batch, std::int64_t first_row, Caveats& caveats) const {
  arrow::FieldVector fields;
  arrow::ArrayVector columns;
  for (const Data& column : data_) {
    auto converted = Convert(batch->column(column.index), column, caveats);
    if (!converted) return InColumn(converted.error(), column.name, HasName(source_->hashed, column.name));
    fields.push_back(arrow::field(column.name, (*converted)->type()));
    columns.push_back(*std::move(converted));
  }
  Changes changes{.is_load = is_load_};
  changes.rows = arrow::RecordBatch::Make(arrow::schema(std::move(fields)), batch->num_rows(), std::move(columns));
  if (!source_->exact_types) changes.rows = WithStoredNames(changes.rows);
  changes.is_delete = LH_TRY(Deletes(batch, first_row));
  return changes;
}

Result<ArrayPtr> FeedColumns::Convert(const ArrayPtr& values, const Data& column, Caveats& caveats) const {
  // Text that is not UTF-8, or a decimal beyond its precision, would make the table unreadable for other engines.
  LH_TRY(ValidateValues(*values));
  const bool is_ordinary = !HasSpecialTimes(*values->data(), column.feed.is_julian, column.is_key_or_order);
  if (is_ordinary && column.cast) return ToStored(values, column.cast);
  const bool is_plain = !column.is_exact && column.stored && column.feed.coding != FeedType::Coding::kUuid &&
                        (!column.declared || IsPlainCast(*column.stored, *column.declared));
  if (is_ordinary && is_plain) {
    const ArrayPtr stored = LH_TRY(ToStored(values, column.stored));
    return column.declared ? Conform(stored, column.declared) : stored;
  }
  FeedType feed = column.feed;
  if (values->type_id() == Type::TIMESTAMP) {
    // An INT96 column comes in nanoseconds if it has digits beyond microseconds.
    feed.unit_ns = FeedTypeOf(*values->type()).unit_ns;
    // As a number, a time is its microseconds, whatever the file's unit.
    if (column.declared && arrow::is_numeric(column.declared->id())) {
      return Conform(LH_TRY(ToStored(values, column.stored)), column.declared);
    }
  }
  return ConvertColumn(*values, feed, column.declared, *source_, column.name, &caveats, column.known);
}

Result<ArrayPtr> FeedColumns::Deletes(const BatchPtr& batch, std::int64_t first_row) const {
  if (!op_ && !delete_flag_) return nullptr;
  const auto bits = LH_TRY(arrow::AllocateEmptyBitmap(batch->num_rows()));
  if (op_) {
    const ArrayPtr column = LH_TRY(Conform(batch->column(*op_), arrow::utf8()).In(Subject(*batch, *op_)));
    const auto& ops = static_cast<const arrow::StringArray&>(*column);
    for (std::int64_t row = 0; row < ops.length(); ++row) {
      const auto is_delete = IsDeleteOp(ops[row].value_or(""), op_is_optional_);
      if (!is_delete)
        return is_delete.error().In(fmt::format("row {}, {}", first_row + row + 1, Subject(*batch, *op_)));
      if (*is_delete) arrow::bit_util::SetBit(bits->mutable_data(), row);
    }
  }
  if (delete_flag_) {
    const ArrayPtr column =
        LH_TRY(Conform(batch->column(*delete_flag_), arrow::boolean()).In(Subject(*batch, *delete_flag_)));
    const auto& flags = static_cast<const arrow::BooleanArray&>(*column);
    for (std::int64_t row = 0; row < flags.length(); ++row) {
      if (flags[row].value_or(false)) arrow::bit_util::SetBit(bits->mutable_data(), row);
    }
  }
  const auto deletes = std::make_shared<arrow::BooleanArray>(batch->num_rows(), bits);
  return deletes->true_count() == 0 ? nullptr : deletes;
}

}  // namespace lakehand::changes
