#include "changes/envelope/debezium_schema.h"

#include <map>

#include <arrow/api.h>

#include "base/json.h"
#include "base/text.h"
#include "changes/names.h"
#include "changes/typing/stored_types.h"

namespace lakehand::changes {
namespace {

using Coding = FeedType::Coding;

constexpr int kMostScale = 76;

// Returns the type for a logical name or for one of Kafka Connect's own type names, or null if there is none.
const FeedType* FindSimpleType(const std::string& name) {
  const auto plain = [](const TypePtr& type) { return FeedType{.type = type}; };
  static const std::map<std::string, FeedType> kTypes{
      {"boolean", plain(arrow::boolean())},
      {"int8", plain(arrow::int32())},
      {"int16", plain(arrow::int32())},
      {"int32", plain(arrow::int32())},
      {"int64", plain(arrow::int64())},
      {"float", plain(arrow::float32())},
      {"float32", plain(arrow::float32())},
      {"double", plain(arrow::float64())},
      {"float64", plain(arrow::float64())},
      {"string", plain(arrow::utf8())},
      {"bytes", plain(arrow::binary())},
      {"io.debezium.time.Date", plain(arrow::date32())},
      {"org.apache.kafka.connect.data.Date", plain(arrow::date32())},
      {"io.debezium.time.IsoDate", {.type = arrow::date32(), .coding = Coding::kIsoDate}},
      {"io.debezium.time.IsoTime", {.type = arrow::utf8(), .coding = Coding::kIsoTime, .exact = TimeOfDayType()}},
      {"io.debezium.time.ZonedTimestamp", plain(StoredTimeType())},
      {"io.debezium.time.IsoTimestamp", {.type = StoredTimeType(), .exact = LocalTimestampType()}},
      {"io.debezium.time.Timestamp", FeedType::LocalTimestamp(kNanosPerMilli)},
      {"org.apache.kafka.connect.data.Timestamp", FeedType::Instant(kNanosPerMilli)},
      {"io.debezium.time.MicroTimestamp", FeedType::LocalTimestamp(kNanosPerMicro)},
      {"io.debezium.time.NanoTimestamp", FeedType::LocalTimestamp(1)},
      {"io.debezium.time.Time", FeedType::TimeOfDay(kNanosPerMilli)},
      {"org.apache.kafka.connect.data.Time", FeedType::TimeOfDay(kNanosPerMilli)},
      {"io.debezium.time.MicroTime", FeedType::TimeOfDay(kNanosPerMicro)},
      {"io.debezium.time.NanoTime", FeedType::TimeOfDay(1)},
      {"io.debezium.data.Uuid", FeedType::Uuid(Coding::kPlain)},
      {"io.debezium.data.VariableScaleDecimal", {.type = arrow::utf8(), .coding = Coding::kVariableDecimal}}};
  const auto found = kTypes.find(name);
  return found == kTypes.end() ? nullptr : &found->second;
}

Result<FeedType> DecimalType(const Json* parameters) {
  const auto parameter = [&](std::string_view name) {
    return parameters == nullptr ? std::nullopt : ParseInt(FindString(*parameters, name).value_or(""));
  };
  const auto scale = parameter("scale");
  if (!scale || *scale < -kMostScale || *scale > kMostScale) {
    return Fail(ErrorKind::kCorrupt, "the schema gives a decimal no usable scale");
  }
  return FeedType::Decimal(parameter("connect.decimal.precision").value_or(kMostDecimalDigits),
                           static_cast<int>(*scale));
}

Result<FeedType> TypeOf(const Json* schema);

Result<FeedType> StructType(const Json& members) {
  std::vector<FeedType> types;
  for (const Json& member : members) {
    const std::string name = FindString(member, "field").value_or("");
    FeedType& type = types.emplace_back(LH_TRY(TypeOf(&member).In(fmt::format("column '{}'", name))));
    const Json* value = FindMember(member, "default");
    const Json* is_optional = FindMember(member, "optional");
    type.name = name;
    type.has_default = value != nullptr || (is_optional != nullptr && *is_optional == false);
    // The empty text is Debezium's own filler, so it may stand for a default that does not exist.
    type.default_text = value == nullptr ? "" : value->is_string() ? value->get<std::string>() : DumpJson(*value);
    if (value != nullptr && value->is_number()) type.default_kind = Kind::kNumber;
    if (value != nullptr && value->is_null()) type.default_kind = Kind::kNull;
    if (value != nullptr && value->is_structured()) type.default_text.reset();
  }
  return FeedType::Struct(std::move(types));
}

Result<FeedType> TypeOf(const Json* schema) {
  if (schema == nullptr) return Fail(ErrorKind::kCorrupt, "the schema lacks a type");
  const std::string physical = FindString(*schema, "type").value_or("");
  if (auto type = LH_TRY(LogicalType(FindString(*schema, "name").value_or(""), FindMember(*schema, "parameters")))) {
    return *std::move(type);
  }
  if (const FeedType* type = FindSimpleType(physical)) return *type;
  const Json* members = FindMember(*schema, "fields");
  if (physical == "struct" && members != nullptr && members->is_array()) return StructType(*members);
  if (physical == "array") return FeedType::List(LH_TRY(TypeOf(FindMember(*schema, "items"))));
  if (physical == "map") {
    FeedType value = LH_TRY(TypeOf(FindMember(*schema, "values")));
    return FeedType::Map({.type = arrow::utf8()}, std::move(value));
  }
  return Fail(ErrorKind::kCorrupt, "the schema has an unknown or incomplete type {}", Quoted(physical));
}

}  // namespace

Result<std::optional<FeedType>> LogicalType(const std::string& name, const Json* parameters) {
  if (name == "org.apache.kafka.connect.data.Decimal") return LH_TRY(DecimalType(parameters));
  const FeedType* type = name.contains('.') ? FindSimpleType(name) : nullptr;
  return type == nullptr ? std::nullopt : std::optional(*type);
}

Result<FeedType> ParseDebeziumSchema(std::string_view json, bool is_envelope) {
  const Json schema = LH_TRY(ParseJson(json));
  if (FindString(schema, "name").value_or("").ends_with(".Key")) {
    return Fail(ErrorKind::kUnsupported, "this is the key of a Debezium message, which holds no change")
        .WithHint("Have the sink write the values of the messages.");
  }
  if (!is_envelope) return TypeOf(&schema);
  if (const Json* members = FindMember(schema, "fields"); members != nullptr && members->is_array()) {
    for (const Json& member : *members) {
      const auto name = FindString(member, "field");
      if (name == "before" || name == "after") return TypeOf(&member);
    }
  }
  return Fail(ErrorKind::kCorrupt, "the schema describes neither 'before' nor 'after'");
}

Result<FeedType> ParseKeySchema(std::string_view json) {
  const Json schema = LH_TRY(ParseJson(json));
  return TypeOf(&schema);
}

}  // namespace lakehand::changes
