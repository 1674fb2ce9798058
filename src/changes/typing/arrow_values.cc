#include "changes/typing/arrow_values.h"

#include <arrow/api.h>
#include <arrow/util/float16.h>

#include "changes/typing/nested_columns.h"
#include "changes/typing/scalar_values.h"
#include "changes/unchanged_marks.h"
#include "rows/arrow_result.h"

namespace lakehand::changes {
namespace {

using arrow::Type;

std::int64_t NanosOf(arrow::TimeUnit::type unit) {
  constexpr std::array<std::int64_t, 4> kNanos{kNanosPerSecond, kNanosPerMilli, kNanosPerMicro, 1};
  return kNanos.at(unit);
}

template <typename T>
T At(const arrow::Array& array, std::int64_t row) {
  return array.data()->GetValues<T>(1)[row];
}

std::optional<std::int64_t> IntegerAt(const arrow::Array& array, std::int64_t row) {
  switch (array.type_id()) {
    case Type::INT8:
      return At<std::int8_t>(array, row);
    case Type::UINT8:
      return At<std::uint8_t>(array, row);
    case Type::INT16:
      return At<std::int16_t>(array, row);
    case Type::UINT16:
      return At<std::uint16_t>(array, row);
    case Type::UINT32:
      return At<std::uint32_t>(array, row);
    case Type::INT32:
    case Type::DATE32:
    case Type::TIME32:
      return At<std::int32_t>(array, row);
    case Type::INT64:
    case Type::TIMESTAMP:
    case Type::TIME64:
      return At<std::int64_t>(array, row);
    default:
      return std::nullopt;
  }
}

// Arrow's own text for a decimal turns to an exponent below 0.000001.
std::string DecimalAt(const arrow::Array& array, std::int64_t row) {
  std::string bytes(static_cast<const arrow::FixedSizeBinaryArray&>(array).GetView(row));
  std::ranges::reverse(bytes);
  const int scale = static_cast<const arrow::DecimalType&>(*array.type()).scale();
  return DecodeDecimal({.kind = Kind::kBytes, .text = bytes}, scale).value_or("");
}

Status AppendNested(const arrow::Array& array, std::int64_t row, std::string_view name, ValueList& values) {
  const std::size_t opened = values.Open(array.type_id() == Type::LIST ? Kind::kArray : Kind::kObject, name);
  if (array.type_id() == Type::STRUCT) {
    for (int index = 0; index < array.num_fields(); ++index) {
      const ArrayPtr member = static_cast<const arrow::StructArray&>(array).field(index);
      LH_TRY(AppendValue(*member, row, array.type()->field(index)->name(), values));
    }
  } else {
    const auto& lists = static_cast<const arrow::ListArray&>(array);
    const auto* map = dynamic_cast<const arrow::MapArray*>(&array);
    ValueList key;
    for (std::int64_t at = lists.value_offset(row); at < lists.value_offset(row + 1); ++at) {
      std::string_view key_text;
      if (map != nullptr) {
        key.Clear();
        LH_TRY(AppendValue(*map->keys(), at, {}, key));
        key_text = values.Keep(std::string(key.front().text));
      }
      LH_TRY(AppendValue(map != nullptr ? *map->items() : *lists.values(), at, key_text, values));
      LH_TRY(values.CheckSize());
    }
  }
  values.Close(opened);
  return {};
}

TypePtr WithTimesAsCounts(const TypePtr& type) {
  if (arrow::is_time(type->id())) return type->id() == Type::TIME32 ? arrow::int32() : arrow::int64();
  arrow::FieldVector fields;
  for (const auto& field : type->fields()) fields.push_back(field->WithType(WithTimesAsCounts(field->type())));
  if (type->id() == Type::STRUCT) return arrow::struct_(fields);
  if (type->id() == Type::MAP) return std::make_shared<arrow::MapType>(fields.front());
  return type->id() == Type::LIST ? arrow::list(fields.front()) : type;
}

}  // namespace

Status ValidateValues(const arrow::Array& values) {
  const TypePtr type = WithTimesAsCounts(values.type());
  return AsResult(type->Equals(*values.type()) ? values.ValidateFull() : LH_TRY(values.View(type))->ValidateFull());
}

FeedType FeedTypeOf(const arrow::DataType& type) {
  constexpr int kUint64Digits = 20;
  const Type::type id = type.id();
  if (id == Type::STRUCT) {
    std::vector<FeedType> members;
    for (const auto& field : type.fields()) {
      FeedType& member = members.emplace_back(FeedTypeOf(*field->type()));
      member.name = field->name();
      member.has_default = !field->nullable();
    }
    return FeedType::Struct(std::move(members));
  }
  if (id == Type::MAP) {
    const auto& map = static_cast<const arrow::MapType&>(type);
    return FeedType::Map(FeedTypeOf(*map.key_type()), FeedTypeOf(*map.item_type()));
  }
  if (id == Type::LIST) return FeedType::List(FeedTypeOf(*type.field(0)->type()));
  if (id == Type::TIMESTAMP) {
    const auto& timestamp = static_cast<const arrow::TimestampType&>(type);
    const std::int64_t unit_ns = NanosOf(timestamp.unit());
    return timestamp.timezone().empty() ? FeedType::LocalTimestamp(unit_ns) : FeedType::Instant(unit_ns);
  }
  if (arrow::is_time(id)) return FeedType::TimeOfDay(NanosOf(static_cast<const arrow::TimeType&>(type).unit()));
  if (arrow::is_decimal(id)) {
    const auto& decimal = static_cast<const arrow::DecimalType&>(type);
    return FeedType::Decimal(decimal.precision(), decimal.scale());
  }
  if (id == Type::UINT64) return FeedType::Decimal(kUint64Digits, 0);
  if (id == Type::INT64 || id == Type::UINT32) return {.type = arrow::int64()};
  if (arrow::is_integer(id)) return {.type = arrow::int32()};
  if (arrow::is_floating(id)) return {.type = id == Type::DOUBLE ? arrow::float64() : arrow::float32()};
  if (id == Type::BINARY || id == Type::FIXED_SIZE_BINARY) return {.type = arrow::binary()};
  if (id == Type::NA) return {.type = arrow::null()};
  if (id == Type::BOOL) return {.type = arrow::boolean()};
  return {.type = id == Type::DATE32 ? arrow::date32() : arrow::utf8()};
}

Status AppendValue(const arrow::Array& array, std::int64_t row, std::string_view name, ValueList& values) {
  const Type::type id = array.type_id();
  if (array.IsNull(row)) {
    values.Add(Kind::kNull, name);
  } else if (id == Type::STRING || id == Type::BINARY) {
    values.Add(id == Type::STRING ? Kind::kString : Kind::kBytes, name,
               static_cast<const arrow::BinaryArray&>(array).GetView(row));
  } else if (const auto integer = IntegerAt(array, row)) {
    values.AddNumber(name, *integer);
  } else if (id == Type::BOOL) {
    values.AddBoolean(name, static_cast<const arrow::BooleanArray&>(array).Value(row));
  } else if (id == Type::DOUBLE) {
    values.AddNumber(name, At<double>(array, row));
  } else if (id == Type::FLOAT) {
    values.AddNumber(name, At<float>(array, row));
  } else if (id == Type::HALF_FLOAT) {
    values.AddNumber(name, arrow::util::Float16::FromBits(At<std::uint16_t>(array, row)).ToFloat());
  } else if (id == Type::UINT64) {
    values.Add(Kind::kNumber, name, values.Keep(fmt::to_string(At<std::uint64_t>(array, row))));
  } else if (arrow::is_decimal(id)) {
    values.Add(Kind::kNumber, name, values.Keep(DecimalAt(array, row)));
  } else if (id == Type::FIXED_SIZE_BINARY) {
    values.Add(Kind::kBytes, name, static_cast<const arrow::FixedSizeBinaryArray&>(array).GetView(row));
  } else if (id == Type::STRUCT || id == Type::LIST || id == Type::MAP) {
    return AppendNested(array, row, name, values);
  } else {
    return Fail(ErrorKind::kUnsupported, "the type {} cannot be stored", array.type()->ToString());
  }
  return {};
}

Result<ArrayPtr> ConvertColumn(const arrow::Array& values, const FeedType& feed, const TypePtr& declared,
                               const Source& source, std::string_view name, Caveats* caveats, const TypePtr& known) {
  const TimeReader times = LH_TRY(TimeReader::For(source));
  // Debezium's messages without a schema are captured as they came, and so with their decimals coded.
  const bool may_be_coded = source.is_captured && source.format == Format::kDebezium && declared &&
                            (arrow::is_numeric(declared->id()) || arrow::is_decimal(declared->id())) &&
                            (feed.type->id() == Type::STRING || feed.type->id() == Type::STRUCT);
  MissingMembers gaps;
  const Typing typing{.source = &source,
                      .times = &times,
                      .declared = declared,
                      .feed = may_be_coded ? nullptr : &feed,
                      .known = known,
                      .infer = []() -> Result<TypePtr> { return nullptr; },
                      .gaps = &gaps,
                      .caveats = caveats,
                      .column = StoredName(name, source),
                      .is_hashed = HasName(source.hashed, name)};
  const ColumnPtr column = LH_TRY(MakeColumn(typing));
  ValueList value;
  for (std::int64_t row = 0; row < values.length(); ++row) {
    value.Clear();
    LH_TRY(AppendValue(values, row, {}, value));
    LH_TRY(source.is_captured && IsPlaceholder(values, row) ? column->AddUnchanged() : column->Add(value.front()));
  }
  return column->Finish();
}

}  // namespace lakehand::changes
