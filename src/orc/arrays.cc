#include "orc/arrays.h"

#include <limits>

#include <arrow/api.h>
#include <arrow/util/bitmap_generate.h>

#include "orc/file.h"
#include "rows/arrow_result.h"

namespace lakehand::orc {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;
using FieldPtr = std::shared_ptr<arrow::Field>;
using Vector = ::orc::ColumnVectorBatch;

Result<FieldPtr> FieldAt(const std::string& name, const ::orc::Type& type, bool nanoseconds, int depth);

arrow::TimeUnit::type UnitOf(const ::orc::Type& type, bool nanoseconds) {
  const std::string key = "iceberg.timestamp-unit";
  if (type.hasAttributeKey("iceberg.id"))
    nanoseconds = type.hasAttributeKey(key) && type.getAttributeValue(key) == "NANOS";
  return nanoseconds ? arrow::TimeUnit::NANO : arrow::TimeUnit::MICRO;
}

TypePtr DecimalOf(const ::orc::Type& type) {
  constexpr int kMostDigits = arrow::Decimal128Type::kMaxPrecision;
  constexpr int kHive11Scale = 6;  // Hive 0.11 stored no precision, and the library reads its decimals at this scale.
  if (type.getPrecision() == 0) return arrow::decimal128(kMostDigits, kHive11Scale);
  if (type.getPrecision() > kMostDigits || type.getScale() > type.getPrecision()) {
    throw std::out_of_range("a decimal has an impossible precision");
  }
  return arrow::decimal128(static_cast<int>(type.getPrecision()), static_cast<int>(type.getScale()));
}

Result<TypePtr> NestedTypeOf(const ::orc::Type& type, bool nanoseconds, int depth) {
  const ::orc::TypeKind kind = type.getKind();
  arrow::FieldVector children;
  for (std::uint64_t i = 0; i < type.getSubtypeCount(); ++i) {
    const std::string name = kind == ::orc::STRUCT ? type.getFieldName(i)
                             : kind == ::orc::LIST ? "element"
                             : i == 0              ? "key"
                                                   : "value";
    children.push_back(LH_TRY(FieldAt(name, *type.getSubtype(i), nanoseconds, depth + 1)));
  }
  if (kind == ::orc::STRUCT) return arrow::struct_(children);
  if (kind == ::orc::LIST) return arrow::list(children.at(0));
  return std::make_shared<arrow::MapType>(children.at(0)->WithNullable(false), children.at(1));
}

Result<TypePtr> TypeOf(const ::orc::Type& type, bool nanoseconds, int depth) {
  if (depth > kMostDepth) return Fail(ErrorKind::kUnsupported, "it is nested more than {} deep", kMostDepth);
  switch (type.getKind()) {
    case ::orc::BOOLEAN:
      return arrow::boolean();
    case ::orc::BYTE:
    case ::orc::SHORT:
    case ::orc::INT:
      return arrow::int32();
    case ::orc::LONG:
      return arrow::int64();
    case ::orc::FLOAT:
      return arrow::float32();
    case ::orc::DOUBLE:
      return arrow::float64();
    case ::orc::STRING:
    case ::orc::VARCHAR:
    case ::orc::CHAR:
      return arrow::utf8();
    case ::orc::BINARY:
    case ::orc::GEOMETRY:
    case ::orc::GEOGRAPHY:
      return arrow::binary();
    case ::orc::DATE:
      return arrow::date32();
    case ::orc::TIMESTAMP:
      return arrow::timestamp(UnitOf(type, nanoseconds));
    case ::orc::TIMESTAMP_INSTANT:
      return arrow::timestamp(UnitOf(type, nanoseconds), "UTC");
    case ::orc::DECIMAL:
      return DecimalOf(type);
    case ::orc::LIST:
    case ::orc::MAP:
    case ::orc::STRUCT:
      return NestedTypeOf(type, nanoseconds, depth);
    default:
      return arrow::dense_union(arrow::FieldVector());
  }
}

Result<FieldPtr> FieldAt(const std::string& name, const ::orc::Type& type, bool nanoseconds, int depth) {
  const auto attributes = std::make_shared<arrow::KeyValueMetadata>();
  for (const std::string& key : type.getAttributeKeys()) attributes->Append(key, type.getAttributeValue(key));
  TypePtr converted = LH_TRY(TypeOf(type, nanoseconds, depth));
  return arrow::field(name, std::move(converted), /*nullable=*/true, attributes);
}

bool IsValid(const Vector& vector, std::uint64_t row) { return !vector.hasNulls || vector.notNull[row] != 0; }

Result<BufferPtr> BitmapOf(const Vector& vector, const auto& bit_of) {
  const auto rows = static_cast<std::int64_t>(vector.numElements);
  BufferPtr bits = LH_TRY(arrow::AllocateEmptyBitmap(rows));
  std::uint64_t row = 0;
  arrow::internal::GenerateBitsUnrolled(bits->mutable_data(), 0, rows, [&] { return bit_of(row++); });
  return bits;
}

// The library leaves the value of a null undefined, so `value_of` is not asked for it.
template <typename Value>
Result<BufferPtr> ValuesOf(const Vector& vector, const auto& value_of) {
  BufferPtr buffer = LH_TRY(arrow::AllocateBuffer(static_cast<std::int64_t>(vector.numElements * sizeof(Value))));
  auto* values = buffer->mutable_data_as<Value>();
  for (std::uint64_t row = 0; row < vector.numElements; ++row) {
    values[row] = IsValid(vector, row) ? static_cast<Value>(value_of(row)) : Value();
  }
  return buffer;
}

template <typename Value, typename Numbers>
Result<BufferPtr> NumbersOf(const Vector& vector) {
  const auto& numbers = dynamic_cast<const Numbers&>(vector);
  return ValuesOf<Value>(vector, [&](std::uint64_t row) { return numbers.data[row]; });
}

Result<BufferPtr> TimestampsOf(const Vector& vector, arrow::TimeUnit::type unit) {
  constexpr std::int64_t kNanosPerSecond = 1'000'000'000;
  const std::int64_t nanos_per_tick = unit == arrow::TimeUnit::NANO ? 1 : 1000;
  const auto& times = dynamic_cast<const ::orc::TimestampVectorBatch&>(vector);
  return ValuesOf<std::int64_t>(vector, [&](std::uint64_t row) {
    const __int128 ticks =
        (__int128{times.data[row]} * (kNanosPerSecond / nanos_per_tick)) + (times.nanoseconds[row] / nanos_per_tick);
    if (ticks != static_cast<std::int64_t>(ticks)) throw std::out_of_range("a timestamp is out of range");
    return ticks;
  });
}

Result<BufferPtr> DecimalsOf(const Vector& vector) {
  if (const auto* narrow = dynamic_cast<const ::orc::Decimal64VectorBatch*>(&vector)) {
    return ValuesOf<arrow::Decimal128>(vector, [&](std::uint64_t row) { return narrow->values[row]; });
  }
  const auto& wide = dynamic_cast<const ::orc::Decimal128VectorBatch&>(vector);
  return ValuesOf<arrow::Decimal128>(vector, [&](std::uint64_t row) {
    return arrow::Decimal128(wide.values[row].getHighBits(), wide.values[row].getLowBits());
  });
}

Result<BufferPtr> FixedWidthValuesOf(const Vector& vector, const arrow::DataType& type) {
  switch (type.id()) {
    case arrow::Type::BOOL: {
      const auto& numbers = dynamic_cast<const ::orc::LongVectorBatch&>(vector);
      return BitmapOf(vector, [&](std::uint64_t row) { return IsValid(vector, row) && numbers.data[row] != 0; });
    }
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
      return NumbersOf<std::int32_t, ::orc::LongVectorBatch>(vector);
    case arrow::Type::INT64:
      return NumbersOf<std::int64_t, ::orc::LongVectorBatch>(vector);
    case arrow::Type::FLOAT:
      return NumbersOf<float, ::orc::DoubleVectorBatch>(vector);
    case arrow::Type::DOUBLE:
      return NumbersOf<double, ::orc::DoubleVectorBatch>(vector);
    case arrow::Type::TIMESTAMP:
      return TimestampsOf(vector, static_cast<const arrow::TimestampType&>(type).unit());
    case arrow::Type::DECIMAL128:
      return DecimalsOf(vector);
    default:
      return Fail(ErrorKind::kUnsupported, "an ORC union cannot be read");
  }
}

// Returns Arrow's offsets for rows of the given lengths, which together may be at most `most`.
Result<BufferPtr> OffsetsOf(const Vector& vector, std::uint64_t most, const auto& length_of) {
  most = std::min<std::uint64_t>(most, std::numeric_limits<std::int32_t>::max());
  BufferPtr buffer =
      LH_TRY(arrow::AllocateBuffer(static_cast<std::int64_t>((vector.numElements + 1) * sizeof(std::int32_t))));
  auto* offsets = buffer->mutable_data_as<std::int32_t>();
  offsets[0] = 0;
  for (std::uint64_t row = 0; row < vector.numElements; ++row) {
    const std::uint64_t length = length_of(row);
    if (length > most - offsets[row]) return Fail(ErrorKind::kCorrupt, "a text or a list has an impossible length");
    offsets[row + 1] = offsets[row] + static_cast<std::int32_t>(length);
  }
  return buffer;
}

Status AddBytes(const Vector& vector, arrow::ArrayData& data) {
  const auto& texts = dynamic_cast<const ::orc::StringVectorBatch&>(vector);
  const BufferPtr ends = LH_TRY(OffsetsOf(
      vector, kMostColumnBytes, [&](std::uint64_t row) { return IsValid(vector, row) ? texts.length[row] : 0; }));
  const auto* offsets = ends->data_as<std::int32_t>();
  const BufferPtr bytes = LH_TRY(arrow::AllocateBuffer(offsets[vector.numElements]));
  for (std::uint64_t row = 0; row < vector.numElements; ++row) {
    const std::int32_t length = offsets[row + 1] - offsets[row];
    if (length > 0) std::copy_n(texts.data[row], length, bytes->mutable_data_as<char>() + offsets[row]);
  }
  data.buffers.push_back(ends);
  data.buffers.push_back(bytes);
  return {};
}

template <typename Repeated>
Status AddElements(const Repeated& vector, const ArrayPtr& elements, arrow::ArrayData& data) {
  data.buffers.push_back(LH_TRY(OffsetsOf(vector, elements->length(), [&](std::uint64_t row) {
    return static_cast<std::uint64_t>(vector.offsets[row + 1]) - static_cast<std::uint64_t>(vector.offsets[row]);
  })));
  data.child_data.push_back(elements->data());
  return {};
}

Status AddEntries(const Vector& vector, arrow::ArrayData& data) {
  const auto& maps = dynamic_cast<const ::orc::MapVectorBatch&>(vector);
  const TypePtr& entry = data.type->field(0)->type();
  const ArrayPtr keys = LH_TRY(ArrayOf(*maps.keys, entry->field(0)->type()));
  const ArrayPtr values = LH_TRY(ArrayOf(*maps.elements, entry->field(1)->type()));
  if (keys->null_count() > 0 || keys->length() != values->length())
    return Fail(ErrorKind::kCorrupt, "a map lacks a key");
  return AddElements(
      maps, std::make_shared<arrow::StructArray>(entry, keys->length(), arrow::ArrayVector{keys, values}), data);
}

Status AddMembers(const Vector& vector, arrow::ArrayData& data) {
  const auto& structs = dynamic_cast<const ::orc::StructVectorBatch&>(vector);
  for (int i = 0; i < data.type->num_fields(); ++i) {
    const ArrayPtr member = LH_TRY(ArrayOf(*structs.fields.at(i), data.type->field(i)->type()));
    if (member->length() != data.length) return Fail(ErrorKind::kCorrupt, "a struct's members differ in length");
    data.child_data.push_back(member->data());
  }
  return {};
}

}  // namespace

Result<FieldPtr> FieldOf(const std::string& name, const ::orc::Type& type, bool nanoseconds) {
  return FieldAt(name, type, nanoseconds, 1).In(fmt::format("column '{}'", name));
}

Result<ArrayPtr> ArrayOf(const Vector& vector, const TypePtr& type) {
  const auto data = arrow::ArrayData::Make(type, static_cast<std::int64_t>(vector.numElements), {nullptr}, 0);
  if (vector.hasNulls) {
    data->buffers[0] = LH_TRY(BitmapOf(vector, [&](std::uint64_t row) { return IsValid(vector, row); }));
    data->null_count = arrow::kUnknownNullCount;
  }
  if (arrow::is_binary_like(type->id())) {
    LH_TRY(AddBytes(vector, *data));
  } else if (type->id() == arrow::Type::STRUCT) {
    LH_TRY(AddMembers(vector, *data));
  } else if (type->id() == arrow::Type::MAP) {
    LH_TRY(AddEntries(vector, *data));
  } else if (type->id() == arrow::Type::LIST) {
    const auto& lists = dynamic_cast<const ::orc::ListVectorBatch&>(vector);
    const ArrayPtr elements = LH_TRY(ArrayOf(*lists.elements, type->field(0)->type()));
    LH_TRY(AddElements(lists, elements, *data));
  } else {
    data->buffers.push_back(LH_TRY(FixedWidthValuesOf(vector, *type)));
  }
  return arrow::MakeArray(data);
}

}  // namespace lakehand::orc
