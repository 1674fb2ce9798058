#include "changes/binary/parquet_changes.h"

#include <map>

#include <arrow/api.h>

#include "avro/schema.h"
#include "changes/binary/avro_types.h"
#include "changes/binary/feed_columns.h"
#include "changes/envelope/markers.h"
#include "changes/envelope/messages.h"
#include "changes/names.h"
#include "changes/record_changes.h"
#include "changes/typing/arrow_values.h"
#include "changes/typing/stored_types.h"
#include "parquet/reader.h"
#include "rows/arrow_result.h"

namespace lakehand::changes {
namespace {

using RowsSink = std::function<Status(const BatchPtr& rows, std::int64_t first_row)>;
// Nanoseconds holds a row group's times in nanoseconds, by the index of the wanted column.
using Nanoseconds = std::map<int, std::vector<std::int64_t>>;

// Returns the part in which the row group's middle row falls.
int PartOf(const parquet::RowGroupInfo& group, std::int64_t file_rows, int parts) {
  const std::int64_t rows_a_part = ((file_rows - 1) / parts) + 1;
  return static_cast<int>((group.first_row + (group.rows / 2)) / rows_a_part);
}

// Parquet has no place for Debezium's own types, but Kafka Connect's sink keeps the Avro schema that names them.
FeedType WithConnectTypes(FeedType own, const FeedType& connect) {
  using Coding = FeedType::Coding;
  const bool is_annotated = own.coding != Coding::kPlain;
  if (connect.coding == Coding::kVariableDecimal ||
      (own.children.empty() && connect.children.empty() && !is_annotated)) {
    FeedType named = connect;
    named.name = own.name;
    return named;
  }
  const bool has_default = connect.has_default;
  if (own.children.size() == connect.children.size() && !own.children.empty()) {
    std::vector<FeedType> children;
    for (std::size_t i = 0; i < own.children.size(); ++i) {
      children.push_back(WithConnectTypes(own.children[i], connect.children[i]));
    }
    const arrow::Type::type id = own.type->id();
    FeedType nested = id == arrow::Type::STRUCT ? FeedType::Struct(std::move(children))
                      : id == arrow::Type::LIST ? FeedType::List(std::move(children[0]))
                                                : FeedType::Map(std::move(children[1]), std::move(children[0]));
    nested.name = std::move(own.name);
    own = std::move(nested);
  }
  own.has_default = has_default;
  return own;
}

// INT96 names no zone, but Spark and Hive write instants in it.
void MarkAsInstants(FeedType& type) {
  if (type.type->id() == arrow::Type::TIMESTAMP) type.exact = nullptr;
  for (FeedType& child : type.children) MarkAsInstants(child);
}

Result<FeedType> ParquetRowType(const parquet::Reader& reader, const Source& source) {
  FeedType type = FeedTypeOf(arrow::StructType(reader.schema()->fields()));
  const auto value_of = [&](std::string_view key) { return reader.FooterValue(key); };
  if (auto text = value_of("parquet.avro.schema"); text && source.format == Format::kDebezium) {
    const avro::Schema schema = LH_TRY(avro::Schema::Parse(*std::move(text)));
    type = WithConnectTypes(std::move(type), LH_TRY(FeedTypeOf(schema.root())));
    if (std::ssize(type.children) != reader.schema()->num_fields()) {
      return Fail(ErrorKind::kCorrupt, "the Avro schema in its footer has other columns than the file");
    }
  }
  const std::array is_julian{IsJulianFile(value_of, false), IsJulianFile(value_of, true)};
  for (int index = 0; index < std::ssize(type.children); ++index) {
    FeedType& column = type.children[index];
    if (is_julian.at(reader.HasInt96(index) ? 1 : 0)) MarkAsJulian(column);
    if (reader.HasInt96(index)) MarkAsInstants(column);
    if (!reader.IsUuid(index)) continue;
    column.type = arrow::utf8();
    column.coding = FeedType::Coding::kUuid;
    column.exact = UuidType();
  }
  return type;
}

// Digits beyond microseconds matter in key and order-by columns, so those that are INT96 are read a second time.
Result<Nanoseconds> ReadNanoseconds(parquet::Reader& reader, int row_group, const SchemaPtr& wanted,
                                    const Source& source) {
  Nanoseconds all;
  for (int index = 0; index < wanted->num_fields(); ++index) {
    const auto& field = wanted->field(index);
    if (field->type()->id() != arrow::Type::TIMESTAMP) continue;
    const std::string_view name = Renamed(field->name(), source);
    if (!HasName(source.key, name) && !HasName(source.order_by, name)) continue;
    const int column = FindColumn(reader.schema(), field->name()).value_or(0);
    if (!reader.HasInt96(column)) continue;
    LH_TRY(reader.ScanNanoseconds(row_group, column, [&](const BatchPtr& rows) {
      const auto* nanos = rows->column_data(0)->GetValues<std::int64_t>(1);
      all[index].insert(all[index].end(), nanos, nanos + rows->num_rows());
      return Status();
    }));
  }
  return all;
}

// A column stays in microseconds if one of its times is too far off for nanoseconds.
Result<BatchPtr> WithNanoseconds(BatchPtr rows, const Nanoseconds& all, std::int64_t offset) {
  for (const auto& [index, nanos] : all) {
    const auto micros = std::static_pointer_cast<arrow::TimestampArray>(rows->column(index));
    arrow::TimestampBuilder builder(arrow::timestamp(arrow::TimeUnit::NANO), arrow::default_memory_pool());
    for (std::int64_t row = 0; row < rows->num_rows() && offset + row < std::ssize(nanos); ++row) {
      const std::int64_t rough = nanos[offset + row] / kNanosPerMicro;
      if (micros->IsValid(row) && (micros->Value(row) < rough - 1 || micros->Value(row) > rough)) break;
      LH_TRY(micros->IsValid(row) ? builder.Append(nanos[offset + row]) : builder.AppendNull());
    }
    if (builder.length() < rows->num_rows()) continue;
    rows = LH_TRY(
        rows->SetColumn(index, arrow::field(rows->column_name(index), builder.type()), LH_TRY(builder.Finish())));
  }
  return rows;
}

Status ScanPart(parquet::Reader& reader, Part part, const SchemaPtr& wanted, const Source* keeps_nanos,
                const RowsSink& sink) {
  for (int index = 0; index < std::ssize(reader.row_groups()); ++index) {
    const parquet::RowGroupInfo& group = reader.row_groups()[index];
    if (group.rows == 0 || PartOf(group, reader.rows(), part.count) != part.index) continue;
    Nanoseconds nanos;
    if (keeps_nanos != nullptr) nanos = LH_TRY(ReadNanoseconds(reader, index, wanted, *keeps_nanos));
    std::int64_t offset = 0;
    LH_TRY(reader.Scan(index, wanted, [&](const BatchPtr& batch) -> Status {
      const std::int64_t first = std::exchange(offset, offset + batch->num_rows());
      return sink(LH_TRY(WithNanoseconds(batch, nanos, first)), group.first_row + first);
    }));
  }
  return {};
}

Status ReadRecords(parquet::Reader& reader, Part part, const std::shared_ptr<const FeedType>& type, Messages messages) {
  ValueList values;
  return ScanPart(reader, part, reader.schema(), nullptr, [&](const BatchPtr& rows, std::int64_t first_row) -> Status {
    const ArrayPtr structs = LH_TRY(rows->ToStructArray());
    LH_TRY(ValidateValues(*structs));
    for (std::int64_t row = 0; row < rows->num_rows(); ++row) {
      values.Clear();
      LH_TRY(AppendValue(*structs, row, {}, values));
      LH_TRY(messages.AddTyped(values.front(), type, first_row + row));
    }
    return {};
  });
}

// Returns whether the file has a before image of a key column. If so, one row may stand for two changes.
bool HasOldKeys(const SchemaPtr& schema, const Source& source) {
  const std::vector<std::string> names = schema->field_names();
  return std::ranges::any_of(FindBeforeImages(names, source), [&](const std::optional<std::size_t>& original) {
    return original && HasName(source.key, Renamed(names[*original], source));
  });
}

}  // namespace

Result<Observations> ReadParquetChanges(const ChangeFile& file, Part part, const ChangeSink& sink) {
  const std::string& path = file.info.path;
  const bool is_debezium = file.source.format == Format::kDebezium;
  Observations seen;
  if (!sink && !is_debezium) return seen;
  const auto reader = LH_TRY(parquet::Reader::Open(file.store, path, file.info.size_bytes));
  const auto type = std::make_shared<const FeedType>(LH_TRY(ParquetRowType(*reader, file.source).In(path)));
  if (is_debezium || HasOldKeys(reader->schema(), file.source)) {
    const auto format = [&](const ChangeFile& /*file*/, Part own, Caveats& caveats, const RecordSink& records) {
      return ReadRecords(*reader, own, type, {file.source, caveats, records});
    };
    return ReadRecordChanges(file, {part.index, part.count}, format, sink);
  }
  const FeedColumns::Origin origin{file.source, file.path, file.known};
  const FeedColumns columns = LH_TRY(FeedColumns::Of(reader->schema(), *type, origin).In(path));
  bool has_upserts = false;
  LH_TRY(ScanPart(
      *reader, part, columns.wanted(), &file.source, [&](const BatchPtr& rows, std::int64_t first_row) -> Status {
        const Changes changes = LH_TRY(columns.ToChanges(rows, first_row, seen.caveats).In(path));
        has_upserts |=
            !changes.is_delete || static_cast<const arrow::BooleanArray&>(*changes.is_delete).false_count() > 0;
        return sink(changes);
      }));
  if (has_upserts) seen.Add(columns.list());
  return seen;
}

}  // namespace lakehand::changes
