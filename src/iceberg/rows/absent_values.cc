#include "iceberg/rows/absent_values.h"

#include <algorithm>

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>

#include "rows/arrow_result.h"

namespace lakehand::iceberg {
namespace {

Error NoSuchDefault(const Field& field) {
  return Fail(ErrorKind::kCorrupt, "its initial default is no {}", TypeText(field));
}

bool HasIdentityMember(const Field& field, const IdentityValues& partition) {
  return field.type == "struct" && std::ranges::any_of(field.children, [&](const Field& member) {
           const auto found = partition.find(member.id);
           return found == partition.end() ? HasIdentityMember(member, partition) : found->second.value.has_value();
         });
}

Result<ArrayPtr> IdentityRow(const IdentityValue& identity, const TypePtr& type) {
  const auto* count = identity.value ? std::get_if<std::int64_t>(&*identity.value) : nullptr;
  // The rows may be read in a schema from before the date was promoted.
  if (count != nullptr && identity.type.is_timestamp() && type->id() == arrow::Type::DATE32) {
    return RepeatLiteral(Literal(*count / identity.type.UnitsPerDay()), type, 1);
  }
  return RepeatLiteral(identity.value, type, 1);
}

Result<ArrayPtr> RowOfJson(const Json& json, const Field& field, const TypePtr& type, const IdentityValues& partition);

Result<ArrayPtr> ColumnOfJson(const Json* list, const Field& field, const TypePtr& type) {
  if (list == nullptr || !list->is_array()) return Fail(ErrorKind::kCorrupt, "its initial default lacks a list");
  if (list->empty()) return AsResult(arrow::MakeEmptyArray(type));
  arrow::ArrayVector rows;
  for (const Json& item : *list) rows.push_back(LH_TRY(RowOfJson(item, field, type, {})));
  return AsResult(arrow::Concatenate(rows));
}

ArrayPtr OneListOf(const ArrayPtr& elements, const TypePtr& type) {
  const auto offsets = arrow::Buffer::FromVector<std::int32_t>({0, static_cast<std::int32_t>(elements->length())});
  return arrow::MakeArray(arrow::ArrayData::Make(type, 1, {nullptr, offsets}, {elements->data()}, 0));
}

Result<ArrayPtr> MapOfJson(const Json& json, const Field& field, const TypePtr& type) {
  const TypePtr& entry = type->field(0)->type();
  const ArrayPtr keys = LH_TRY(ColumnOfJson(FindMember(json, "keys"), field.children[0], entry->field(0)->type()));
  const ArrayPtr values = LH_TRY(ColumnOfJson(FindMember(json, "values"), field.children[1], entry->field(1)->type()));
  if (keys->null_count() > 0 || keys->length() != values->length()) return NoSuchDefault(field);
  return OneListOf(std::make_shared<arrow::StructArray>(entry, keys->length(), arrow::ArrayVector{keys, values}), type);
}

// The object's keys are field ids. A member that it leaves out has its own default.
Result<ArrayPtr> StructOfJson(const Json& json, const Field& field, const TypePtr& type,
                              const IdentityValues& partition) {
  if (!json.is_object() && !json.is_null()) return NoSuchDefault(field);
  arrow::ArrayVector members;
  for (const Field& member : field.children) {
    const auto given = json.find(fmt::to_string(member.id));
    const TypePtr& member_type = type->field(static_cast<int>(members.size()))->type();
    members.push_back(
        LH_TRY(RowOfJson(given == json.end() ? member.initial_default : *given, member, member_type, partition)));
  }
  return std::make_shared<arrow::StructArray>(type, 1, members);
}

Result<ArrayPtr> RowOfJson(const Json& json, const Field& field, const TypePtr& type, const IdentityValues& partition) {
  if (const auto identity = partition.find(field.id); identity != partition.end())
    return IdentityRow(identity->second, type);
  if (json.is_null() && !HasIdentityMember(field, partition)) return AsResult(arrow::MakeArrayOfNull(type, 1));
  if (type->id() == arrow::Type::STRUCT) return StructOfJson(json, field, type, partition);
  if (type->id() == arrow::Type::MAP) return MapOfJson(json, field, type);
  if (type->id() == arrow::Type::LIST)
    return OneListOf(LH_TRY(ColumnOfJson(&json, field.children[0], type->field(0)->type())), type);
  return RepeatLiteral(LH_TRY(LiteralFromJson(json, field.type)), type, 1);
}

}  // namespace

Result<ArrayPtr> AbsentValue(const Field& field, const TypePtr& type, const IdentityValues& partition) {
  return RowOfJson(field.initial_default, field, type, partition);
}

Result<ArrayPtr> RepeatRow(const ArrayPtr& value, std::int64_t rows) {
  if (value->IsNull(0)) return AsResult(arrow::MakeArrayOfNull(value->type(), rows));
  const ArrayPtr zeros = LH_TRY(arrow::MakeArrayFromScalar(arrow::Int32Scalar(0), rows));
  return AsResult(arrow::compute::Take(*value, *zeros));
}

}  // namespace lakehand::iceberg
