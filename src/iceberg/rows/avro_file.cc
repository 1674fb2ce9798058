#include "iceberg/rows/avro_file.h"

#include <map>

#include <arrow/api.h>

#include "avro/container.h"
#include "iceberg/spec/types.h"
#include "rows/arrow_result.h"
#include "storage/file_errors.h"

namespace lakehand::iceberg {
namespace {

constexpr std::int64_t kAvroRequestBytes = 4 << 20;
constexpr std::int64_t kAvroBatchBytes = 4 << 20;
constexpr std::int64_t kMostAvroBatchBytes = 256 << 20;

// Returns null unless the type has a logical type that changes what its values mean.
TypePtr AvroLogicalType(const avro::Type& type) {
  const std::string name = FindString(type.annotations, "logicalType").value_or("");
  if (name == "decimal" && (type.kind == avro::Kind::kBytes || type.kind == avro::Kind::kFixed)) {
    const std::int64_t precision = FindInt(type.annotations, "precision").value_or(0);
    const std::int64_t scale = FindInt(type.annotations, "scale").value_or(0);
    if (precision < 1 || precision > arrow::Decimal128Type::kMaxPrecision || scale < 0 || scale > precision)
      return nullptr;
    return arrow::decimal128(static_cast<int>(precision), static_cast<int>(scale));
  }
  if (type.kind != avro::Kind::kInt && type.kind != avro::Kind::kLong) return nullptr;
  if (name == "date") return arrow::date32();
  if (name == "time-millis") return arrow::time32(arrow::TimeUnit::MILLI);
  if (name == "time-micros") return arrow::time64(arrow::TimeUnit::MICRO);
  if (name.ends_with("timestamp-millis")) return arrow::timestamp(arrow::TimeUnit::MILLI);
  if (name.ends_with("timestamp-micros")) return arrow::timestamp(arrow::TimeUnit::MICRO);
  if (name.ends_with("timestamp-nanos")) return arrow::timestamp(arrow::TimeUnit::NANO);
  return nullptr;
}

class AvroTypeConverter {
 public:
  Result<TypePtr> Convert(const avro::Type& type, int depth) {
    if (depth > kMostDepth || ++types_ > kMostTypes) {
      return Fail(ErrorKind::kUnsupported, "the Avro schema has more than {} fields or {} levels, or holds itself",
                  kMostTypes, kMostDepth);
    }
    if (TypePtr logical = AvroLogicalType(type)) return logical;
    if (type.kind == avro::Kind::kUnion) return ConvertUnion(type, depth);
    if (type.kind == avro::Kind::kRecord) return ConvertRecord(type, depth);
    if (type.kind == avro::Kind::kArray) return arrow::list(LH_TRY(Convert(*type.element, depth + 1)));
    if (type.kind == avro::Kind::kMap) {
      const TypePtr value = LH_TRY(Convert(*type.element, depth + 1));
      return arrow::list(arrow::struct_({arrow::field("key", arrow::utf8()), arrow::field("value", value)}));
    }
    static const std::map<avro::Kind, TypePtr> kPlain{
        {avro::Kind::kNull, arrow::null()},     {avro::Kind::kBoolean, arrow::boolean()},
        {avro::Kind::kInt, arrow::int32()},     {avro::Kind::kLong, arrow::int64()},
        {avro::Kind::kFloat, arrow::float32()}, {avro::Kind::kDouble, arrow::float64()},
        {avro::Kind::kBytes, arrow::binary()},  {avro::Kind::kFixed, arrow::binary()},
        {avro::Kind::kString, arrow::utf8()},   {avro::Kind::kEnum, arrow::utf8()}};
    return kPlain.at(type.kind);
  }

 private:
  // A named type can be used again and again, so a short schema can stand for an endless one.
  static constexpr std::size_t kMostTypes = 100'000;
  static constexpr std::size_t kNameBytesPerType = 256;
  static constexpr int kMostDepth = 64;

  Result<TypePtr> ConvertUnion(const avro::Type& type, int depth) {
    const avro::Type* only = nullptr;
    for (const avro::Type* branch : type.branches) {
      if (branch->kind == avro::Kind::kNull) continue;
      if (only != nullptr) return arrow::dense_union(arrow::FieldVector());
      only = branch;
    }
    if (only == nullptr) return arrow::null();
    return Convert(*only, depth);
  }

  Result<TypePtr> ConvertRecord(const avro::Type& type, int depth) {
    arrow::FieldVector members;
    for (const avro::Field& field : type.fields) {
      types_ += field.name.size() / kNameBytesPerType;
      TypePtr member = LH_TRY(Convert(*field.type, depth + 1));
      const auto id = field.id ? arrow::key_value_metadata({kFieldIdKey}, {fmt::to_string(*field.id)}) : nullptr;
      members.push_back(arrow::field(field.name, std::move(member), /*nullable=*/true, id));
    }
    return arrow::struct_(members);
  }

  std::size_t types_ = 0;
};

// An AvroRowBuilder gathers some columns of decoded records. Their values fit the types that AvroTypeConverter gave.
class AvroRowBuilder {
 public:
  AvroRowBuilder(const arrow::Schema& schema, const StoredColumns& columns) : schema_(schema), columns_(columns.all) {}

  [[nodiscard]] bool empty() const { return rows_ == 0; }
  [[nodiscard]] bool full() const { return bytes_ >= kAvroBatchBytes; }

  Status Add(const avro::Value& record) {
    const auto& fields = std::get<avro::Value::Record>(record.data()).fields;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const arrow::Field& field = *schema_.field(columns_[i]);
      if (i == builders_.size()) builders_.push_back(LH_TRY(arrow::MakeBuilder(field.type())));
      if (const Status added = Append(fields[columns_[i]], *field.type(), *builders_[i]); !added) {
        return added.error().In(fmt::format("column '{}'", field.name()));
      }
    }
    ++rows_;
    bytes_ += kRowBytes;
    return {};
  }

  Result<StoredRows> Finish(std::int64_t first_row) {
    StoredRows rows{first_row, std::exchange(rows_, 0), std::vector<ArrayPtr>(schema_.num_fields())};
    for (std::size_t i = 0; i < builders_.size(); ++i) rows.columns[columns_[i]] = LH_TRY(builders_[i]->Finish());
    bytes_ = 0;
    return rows;
  }

 private:
  static constexpr std::int64_t kValueBytes = 8;
  static constexpr std::int64_t kRowBytes = 64;  // This bounds the rows of a batch that has no columns.

  template <typename Builder>
  static Status Put(arrow::ArrayBuilder& builder, auto value) {
    return AsResult(static_cast<Builder&>(builder).Append(value));
  }

  template <typename Builder>
  static Status PutInt32(arrow::ArrayBuilder& builder, std::int64_t value) {
    if (!std::in_range<std::int32_t>(value)) return Fail(ErrorKind::kCorrupt, "an int takes more than 32 bits");
    return Put<Builder>(builder, static_cast<std::int32_t>(value));
  }

  Status Append(const avro::Value& value, const arrow::DataType& type, arrow::ArrayBuilder& builder) {
    const std::string_view bytes = value.text().value_or("");
    bytes_ += kValueBytes + std::ssize(bytes);
    if (bytes_ > kMostAvroBatchBytes)
      return Fail(ErrorKind::kUnsupported, "a row takes more than {} MB to decode", kMostAvroBatchBytes >> 20);
    if (type.id() == arrow::Type::STRUCT) return AppendRecord(value, type, static_cast<arrow::StructBuilder&>(builder));
    if (type.id() == arrow::Type::DENSE_UNION)
      return Fail(ErrorKind::kUnsupported, "a union of several types cannot be read");
    if (value.is_null()) return AsResult(builder.AppendNull());
    const std::int64_t integer = value.integer().value_or(0);
    switch (type.id()) {
      case arrow::Type::BOOL:
        return Put<arrow::BooleanBuilder>(builder, std::get<bool>(value.data()));
      case arrow::Type::INT32:
        return PutInt32<arrow::Int32Builder>(builder, integer);
      case arrow::Type::DATE32:
        return PutInt32<arrow::Date32Builder>(builder, integer);
      case arrow::Type::TIME32:
        return PutInt32<arrow::Time32Builder>(builder, integer);
      case arrow::Type::INT64:
        return Put<arrow::Int64Builder>(builder, integer);
      case arrow::Type::TIME64:
        return Put<arrow::Time64Builder>(builder, integer);
      case arrow::Type::TIMESTAMP:
        return Put<arrow::TimestampBuilder>(builder, integer);
      case arrow::Type::FLOAT:
        return Put<arrow::FloatBuilder>(builder, std::get<float>(value.data()));
      case arrow::Type::DOUBLE:
        return Put<arrow::DoubleBuilder>(builder, std::get<double>(value.data()));
      case arrow::Type::DECIMAL128:
        return Put<arrow::Decimal128Builder>(
            builder, LH_TRY(arrow::Decimal128::FromBigEndian(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                             static_cast<std::int32_t>(bytes.size()))));
      case arrow::Type::LIST:
        return AppendItems(value, *type.field(0)->type(), static_cast<arrow::ListBuilder&>(builder));
      default:
        return Put<arrow::BinaryBuilder>(builder, bytes);
    }
  }

  Status AppendRecord(const avro::Value& value, const arrow::DataType& type, arrow::StructBuilder& builder) {
    const auto* record = std::get_if<avro::Value::Record>(&value.data());
    LH_TRY(builder.Append(record != nullptr));
    for (int i = 0; i < type.num_fields(); ++i) {
      LH_TRY(Append(record == nullptr ? value : record->fields[i], *type.field(i)->type(), *builder.field_builder(i)));
    }
    return {};
  }

  Status AppendItems(const avro::Value& value, const arrow::DataType& element, arrow::ListBuilder& builder) {
    LH_TRY(builder.Append());
    for (const avro::Value& item : value.items()) LH_TRY(Append(item, element, *builder.value_builder()));
    for (const auto& [key, item] : value.entries()) {
      auto& entries = static_cast<arrow::StructBuilder&>(*builder.value_builder());
      LH_TRY(entries.Append());
      LH_TRY(Put<arrow::BinaryBuilder>(*entries.field_builder(0), std::string_view(key)));
      bytes_ += kValueBytes + std::ssize(key);
      LH_TRY(Append(item, *element.field(1)->type(), *entries.field_builder(1)));
    }
    return {};
  }

  const arrow::Schema& schema_;
  std::span<const int> columns_;
  std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders_;
  std::int64_t rows_ = 0;
  std::int64_t bytes_ = 0;
};

class AvroRowFile final : public RowFile {
 public:
  AvroRowFile(avro::StreamReader reader, SchemaPtr schema, const ManifestEntry& entry)
      : reader_(std::move(reader)), schema_(std::move(schema)), path_(entry.path), recorded_rows_(entry.rows) {}

  [[nodiscard]] const SchemaPtr& schema() const override { return schema_; }
  [[nodiscard]] std::vector<Part> Parts() const override { return {Part{.rows = INT64_MAX}}; }

  Status Scan(int /*part*/, const StoredColumns& columns, const StoredRowsSink& sink) override {
    AvroRowBuilder builder(*schema_, columns);
    std::int64_t passed_rows = 0;
    Status passed;
    const auto pass = [&]() -> Status {
      const StoredRows rows = LH_TRY(builder.Finish(passed_rows));
      passed_rows += rows.rows;
      passed = sink(rows);
      return passed;
    };
    Status read = reader_.ForEach([&](const avro::Value& record) -> Status {
      LH_TRY(builder.Add(record));
      return builder.full() ? pass() : Status();
    });
    if (read && !builder.empty()) read = pass();
    LH_TRY(passed);
    LH_TRY(InFile(read, path_));
    // A file that is cut off between two blocks looks complete.
    if (passed_rows >= recorded_rows_) return {};
    return Fail(ErrorKind::kCorrupt, "{}: it holds {} rows, but its manifest records {}", path_, passed_rows,
                recorded_rows_);
  }

 private:
  avro::StreamReader reader_;
  SchemaPtr schema_;
  std::string path_;
  std::int64_t recorded_rows_;
};

avro::ByteSource BytesOf(ObjectStore& store, const ObjectInfo& file) {
  return [&store, file, offset = std::int64_t{0}](std::string& buffer) mutable -> Result<bool> {
    const auto count = static_cast<std::size_t>(std::min(kAvroRequestBytes, file.size_bytes - offset));
    if (count == 0) return false;
    buffer.resize(buffer.size() + count);
    LH_TRY(store.GetRange(file.path, offset, std::span(buffer).last(count)));
    offset += static_cast<std::int64_t>(count);
    return true;
  };
}

}  // namespace

Result<std::unique_ptr<RowFile>> OpenAvroFile(ObjectStore& store, const ManifestEntry& entry) {
  // Nothing in an Avro file would show that its recorded size is stale.
  const ObjectInfo file = LH_TRY(store.Stat(entry.path));
  avro::StreamReader reader =
      LH_TRY(InFile(avro::StreamReader::Open(BytesOf(store, {entry.path, file.size_bytes})), entry.path));
  const avro::Type& root = reader.header().schema.root();
  if (root.kind != avro::Kind::kRecord)
    return Fail(ErrorKind::kCorrupt, "{}: it holds single values, not rows", entry.path);
  const TypePtr row = LH_TRY(AvroTypeConverter().Convert(root, 0).In(entry.path));
  return std::make_unique<AvroRowFile>(std::move(reader), arrow::schema(row->fields()), entry);
}

}  // namespace lakehand::iceberg
