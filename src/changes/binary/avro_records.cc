#include "changes/binary/avro_records.h"

#include <arrow/type.h>

#include "avro/container.h"
#include "changes/binary/avro_types.h"
#include "changes/envelope/messages.h"
#include "changes/value_list.h"

namespace lakehand::changes {
namespace {

Result<std::shared_ptr<const FeedType>> AvroRowType(const avro::Header& header) {
  FeedType type = LH_TRY(FeedTypeOf(header.schema.root()));
  if (type.type->id() != arrow::Type::STRUCT) {
    return Fail(ErrorKind::kUnsupported, "the Avro file holds single values, not records");
  }
  const auto value_of = [&](std::string_view key) {
    const auto found = header.keys.find(std::string(key));
    return found == header.keys.end() ? std::nullopt : std::optional(found->second);
  };
  if (IsJulianFile(value_of, false)) MarkAsJulian(type);
  return std::make_shared<const FeedType>(std::move(type));
}

}  // namespace

// A string is a cell here, since nothing has checked yet that it is UTF-8.
void AppendAvroValue(const avro::Value& value, const avro::Type& written, std::string_view name, ValueList& values) {
  const avro::Type& type = written.kind == avro::Kind::kUnion ? *written.branches[value.branch().value_or(0)] : written;
  const avro::Value::Data& data = value.data();
  if (const auto text = value.text()) {
    values.Add(type.kind == avro::Kind::kString || type.kind == avro::Kind::kEnum ? Kind::kCell : Kind::kBytes, name,
               *text);
  } else if (const auto integer = value.integer()) {
    values.AddNumber(name, *integer);
  } else if (const auto* truth = std::get_if<bool>(&data)) {
    values.AddBoolean(name, *truth);
  } else if (const auto* single = std::get_if<float>(&data)) {
    values.AddNumber(name, *single);
  } else if (const auto* real = std::get_if<double>(&data)) {
    values.AddNumber(name, *real);
  } else if (value.is_null()) {
    values.Add(Kind::kNull, name);
  } else {
    const std::size_t opened = values.Open(type.kind == avro::Kind::kArray ? Kind::kArray : Kind::kObject, name);
    for (const avro::Value& item : value.items()) AppendAvroValue(item, *type.element, {}, values);
    for (const auto& [key, item] : value.entries()) AppendAvroValue(item, *type.element, key, values);
    for (std::size_t i = 0; i < type.fields.size(); ++i) {
      AppendAvroValue(std::get<avro::Value::Record>(data).fields[i], *type.fields[i].type, type.fields[i].name, values);
    }
    values.Close(opened);
  }
}

Status ReadAvroRecords(TextStream stream, const Source& source, Caveats& caveats, const RecordSink& sink) {
  avro::StreamReader reader = LH_TRY(avro::StreamReader::Open([&](std::string& buffer) -> Result<bool> {
    if (stream.text().empty() && !LH_TRY(stream.Fill())) return false;
    buffer += stream.text();
    stream.Consume(stream.text().size());
    return true;
  }));
  const auto type = LH_TRY(AvroRowType(reader.header()));
  Messages messages(source, caveats, sink);
  ValueList row;
  std::int64_t rows = 0;
  return reader.ForEach([&](const avro::Value& record) -> Status {
    if (record.is_null()) return {};  // A null record is a tombstone.
    row.Clear();
    AppendAvroValue(record, reader.header().schema.root(), {}, row);
    return messages.AddTyped(row.front(), type, rows++);
  });
}

}  // namespace lakehand::changes
