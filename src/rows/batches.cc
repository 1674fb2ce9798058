#include "rows/batches.h"

#include <algorithm>

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/extension/uuid.h>
#include <arrow/util/byte_size.h>

#include "base/text.h"
#include "rows/arrow_result.h"
#include "rows/literal.h"
#include "rows/row_text.h"
#include "rows/values_impl.h"

// Cast, Filter and Take are in Arrow's core, so nothing here needs arrow::compute::Initialize.

namespace lakehand {
namespace {

std::optional<int> FindExactColumn(const arrow::Schema& schema, std::string_view name) {
  const std::vector<int> all = schema.GetAllFieldIndices(name);
  if (all.empty()) return std::nullopt;
  return std::ranges::min(all);
}

// Arrow's safe cast still rounds a double to a float, cuts a time to its date and turns 2 into true.
bool MayLoseSilently(arrow::Type::type from, arrow::Type::type to) {
  if (from == to || arrow::is_base_binary_like(from) || arrow::is_base_binary_like(to)) return false;
  if (from == arrow::Type::DICTIONARY || (arrow::is_integer(from) && arrow::is_integer(to))) return false;
  return !arrow::is_floating(from) || to != arrow::Type::DOUBLE;
}

bool IsUuidStorage(const arrow::DataType& type) {
  return type.id() == arrow::Type::FIXED_SIZE_BINARY && type.byte_width() == kUuidBytes;
}

Result<ArrayPtr> UuidsAsText(const arrow::FixedSizeBinaryArray& uuids) {
  arrow::StringBuilder texts;
  std::string text;
  for (std::int64_t row = 0; row < uuids.length(); ++row) {
    text.clear();
    AppendUuid(uuids.GetView(row), text);
    LH_TRY(uuids.IsNull(row) ? texts.AppendNull() : texts.Append(text));
  }
  return LH_TRY(texts.Finish());
}

// Reads each text as a value of `spelt`, which is a Value in a Literal, and gathers them in an array of `type`.
template <typename Builder, typename Value>
Result<ArrayPtr> ParseEachText(const arrow::Array& texts, const TypePtr& spelt, const TypePtr& type) {
  Builder values(type, arrow::default_memory_pool());
  for (const std::optional<std::string_view> text : static_cast<const arrow::StringArray&>(texts)) {
    if (!text) {
      LH_TRY(values.AppendNull());
      continue;
    }
    const Result<Literal> value = ParseLiteral(*text, spelt);
    if (!value) return value.error().As(ErrorKind::kCorrupt);
    LH_TRY(values.Append(std::get<Value>(*value)));
  }
  return LH_TRY(values.Finish());
}

Result<ArrayPtr> CastLeaf(const ArrayPtr& array, const TypePtr& type) {
  if (array->type_id() == arrow::Type::STRING && IsUuidStorage(*type)) {
    return ParseEachText<arrow::FixedSizeBinaryBuilder, std::string>(*array, arrow::extension::uuid(), type);
  }
  if (array->type_id() == arrow::Type::STRING && type->id() == arrow::Type::TIME64) {
    return ParseEachText<arrow::Time64Builder, std::int64_t>(*array, type, type);
  }
  if (IsUuidStorage(*array->type()) && type->id() == arrow::Type::STRING) {
    return UuidsAsText(static_cast<const arrow::FixedSizeBinaryArray&>(*array));
  }
  const auto refuse = [&](std::string_view why) {
    return Fail(ErrorKind::kCorrupt, "cannot convert {} to {}: {}", array->type()->ToString(), type->ToString(), why);
  };
  arrow::Result<ArrayPtr> cast = array;
  // Arrow checks that an integer fits a decimal by its type, whatever its value, but checks a decimal by its value.
  if (arrow::is_integer(array->type_id()) && arrow::is_decimal(type->id())) {
    cast = arrow::compute::Cast(*array, arrow::decimal128(arrow::Decimal128Type::kMaxPrecision, 0));
  }
  if (cast.ok()) cast = arrow::compute::Cast(**cast, type);
  if (!cast.ok()) return refuse(cast.status().message());
  if (MayLoseSilently(array->type_id(), type->id())) {
    const auto back = arrow::compute::Cast(**cast, array->type());
    if (!back.ok() || !(*back)->Equals(*array, arrow::EqualOptions().nans_equal(true))) {
      return refuse("a value would change");
    }
  }
  return *cast;
}

ArrayPtr WithChildren(const ArrayPtr& array, const TypePtr& type, const arrow::ArrayVector& children) {
  const auto data = array->data()->Copy();
  data->type = type;
  data->child_data.clear();
  for (const ArrayPtr& child : children) data->child_data.push_back(child->data());
  return arrow::MakeArray(data);
}

// Returns a child of `array`. Unlike StructArray::field, it leaves the parent's offset unapplied, as WithChildren
// needs.
ArrayPtr Child(const ArrayPtr& array, int index) { return arrow::MakeArray(array->data()->child_data[index]); }

Result<ArrayPtr> ConformStruct(const ArrayPtr& array, const TypePtr& type) {
  ColumnFinder own_members(arrow::schema(array->type()->fields()));
  arrow::ArrayVector members;
  for (const auto& field : type->fields()) {
    const auto index = own_members.Find(field->name());
    const ArrayPtr member =
        index ? Child(array, *index) : std::make_shared<arrow::NullArray>(array->offset() + array->length());
    members.push_back(LH_TRY(Conform(member, field->type()).In(field->name())));
  }
  return WithChildren(array, type, members);
}

Result<ArrayPtr> ConformMap(const ArrayPtr& array, const TypePtr& type) {
  const ArrayPtr entries = Child(array, 0);
  const TypePtr& entry_type = type->field(0)->type();
  const ArrayPtr keys = LH_TRY(Conform(Child(entries, 0), entry_type->field(0)->type()));
  const ArrayPtr values = LH_TRY(Conform(Child(entries, 1), entry_type->field(1)->type()));
  return WithChildren(array, type, {WithChildren(entries, entry_type, {keys, values})});
}

}  // namespace

Result<ArrayPtr> ValuesAtPath(const ArrayPtr& column, const FieldPath& path) {
  ArrayPtr values = column;
  for (const int member : std::span(path).subspan(1)) {
    values = LH_TRY(static_cast<const arrow::StructArray&>(*values).GetFlattenedField(member));
  }
  return values;
}

std::optional<int> FindColumn(const SchemaPtr& schema, std::string_view name) {
  if (const auto exact = FindExactColumn(*schema, name)) return exact;
  const arrow::FieldVector& fields = schema->fields();
  const auto found =
      std::ranges::find_if(fields, [&](const auto& field) { return EqualsIgnoringCase(field->name(), name); });
  if (found == fields.end()) return std::nullopt;
  return static_cast<int>(found - fields.begin());
}

std::optional<int> ColumnFinder::Find(std::string_view name) {
  if (!schema_) return std::nullopt;
  if (const auto exact = FindExactColumn(*schema_, name)) return exact;
  if (by_lower_name_.empty()) {
    for (int i = 0; i < schema_->num_fields(); ++i) by_lower_name_.try_emplace(Lower(schema_->field(i)->name()), i);
  }
  const auto found = by_lower_name_.find(Lower(name));
  if (found == by_lower_name_.end()) return std::nullopt;
  return found->second;
}

Result<ArrayPtr> Conform(const ArrayPtr& array, const TypePtr& type) {
  if (array->type()->Equals(*type)) return array;
  if (array->type_id() == arrow::Type::EXTENSION) {
    return Conform(static_cast<const arrow::ExtensionArray&>(*array).storage(), type);
  }
  if (type->id() == arrow::Type::EXTENSION) {
    const ArrayPtr storage = LH_TRY(Conform(array, static_cast<const arrow::ExtensionType&>(*type).storage_type()));
    return arrow::ExtensionType::WrapArray(type, storage);
  }
  if (array->null_count() == array->length()) return AsResult(arrow::MakeArrayOfNull(type, array->length()));
  if (array->type_id() != type->id()) return CastLeaf(array, type);
  if (type->id() == arrow::Type::STRUCT) return ConformStruct(array, type);
  if (type->id() == arrow::Type::MAP) return ConformMap(array, type);
  if (type->id() != arrow::Type::LIST) return CastLeaf(array, type);
  const ArrayPtr elements = LH_TRY(Conform(Child(array, 0), type->field(0)->type()));
  return WithChildren(array, type, {elements});
}

Result<BatchPtr> Conform(const BatchPtr& batch, const SchemaPtr& schema) {
  ColumnFinder own_columns(batch->schema());
  arrow::ArrayVector columns;
  for (const auto& field : schema->fields()) {
    const int position = static_cast<int>(columns.size());
    const bool in_place = position < batch->num_columns() && batch->column_name(position) == field->name();
    const auto index = in_place ? position : own_columns.Find(field->name());
    auto column =
        Conform(index ? batch->column(*index) : std::make_shared<arrow::NullArray>(batch->num_rows()), field->type());
    if (!column) return column.error().In(fmt::format("column '{}'", field->name()));
    if (!field->nullable() && (*column)->null_count() > 0) {
      return Fail(ErrorKind::kCorrupt, "column '{}' is required, but a row has no value for it", field->name());
    }
    columns.push_back(*std::move(column));
  }
  return arrow::RecordBatch::Make(schema, batch->num_rows(), std::move(columns));
}

Result<BatchPtr> TakeRows(const BatchPtr& batch, std::span<const std::uint32_t> rows) {
  if (rows.empty()) return batch->Slice(0, 0);
  const arrow::UInt32Array indices(std::ssize(rows), arrow::Buffer::Wrap(rows.data(), rows.size()));
  arrow::ArrayVector columns;
  for (const ArrayPtr& column : batch->columns()) columns.push_back(LH_TRY(arrow::compute::Take(*column, indices)));
  return arrow::RecordBatch::Make(batch->schema(), indices.length(), std::move(columns));
}

std::span<const std::uint32_t> RowsWithin(std::span<const std::uint32_t> sorted, std::int64_t first_row,
                                          std::int64_t rows) {
  return {std::ranges::lower_bound(sorted, first_row), std::ranges::lower_bound(sorted, first_row + rows)};
}

Result<BatchPtr> DropRows(const BatchPtr& batch, std::span<const std::uint32_t> dropped, std::int64_t first_row) {
  dropped = RowsWithin(dropped, first_row, batch->num_rows());
  if (dropped.empty()) return batch;
  const auto bits = LH_TRY(arrow::AllocateBitmap(batch->num_rows()));
  std::ranges::fill(bits->mutable_span_as<std::uint8_t>(), 0xff);
  for (const std::uint32_t row : dropped) arrow::bit_util::ClearBit(bits->mutable_data(), row - first_row);
  const auto kept = std::make_shared<arrow::BooleanArray>(batch->num_rows(), bits);
  arrow::ArrayVector columns;
  for (const ArrayPtr& column : batch->columns()) {
    columns.push_back(LH_TRY(arrow::compute::Filter(column, kept)).make_array());
  }
  return arrow::RecordBatch::Make(batch->schema(), kept->true_count(), std::move(columns));
}

std::int64_t SizeInMemory(const ArrayPtr& array) {
  // Arrow's answer takes microseconds, which adds up over the batches of small files.
  const std::int64_t rows = array->length();
  const std::int64_t validity_bytes = array->null_bitmap() ? (rows + 7) / 8 : 0;
  if (arrow::is_primitive(array->type_id()) || arrow::is_fixed_size_binary(array->type_id())) {
    return validity_bytes + (((rows * array->type()->bit_width()) + 7) / 8);
  }
  if (arrow::is_binary_like(array->type_id())) {
    return validity_bytes + (rows * 4) + static_cast<const arrow::BinaryArray&>(*array).total_values_length();
  }
  return arrow::util::ReferencedBufferSize(*array).ValueOr(arrow::util::TotalBufferSize(*array));
}

std::int64_t SizeInMemory(const BatchPtr& batch) {
  std::int64_t bytes = 0;
  for (const ArrayPtr& column : batch->columns()) bytes += SizeInMemory(column);
  return bytes;
}

}  // namespace lakehand
