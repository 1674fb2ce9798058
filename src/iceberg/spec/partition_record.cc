#include "iceberg/spec/partition_record.h"

#include <algorithm>

namespace lakehand::iceberg {
namespace {

// This visitor gives a value that is not null the form of `type`. It returns nullopt if the value is of another type.
struct PartitionValueAs {
  using enum PrimitiveType::Kind;

  const PrimitiveType& type;

  [[nodiscard]] bool IsOneOf(std::initializer_list<PrimitiveType::Kind> kinds) const {
    return type.kind == kOther || std::ranges::contains(kinds, type.kind);
  }

  NullableLiteral operator()(bool flag) const { return IsOneOf({kBoolean}) ? NullableLiteral(flag) : std::nullopt; }
  NullableLiteral operator()(float number) const { return (*this)(static_cast<double>(number)); }
  NullableLiteral operator()(double number) const {
    return IsOneOf({kFloat, kDouble}) ? NullableLiteral(number) : std::nullopt;
  }
  NullableLiteral operator()(std::int64_t number) const {
    return IsOneOf({kInt, kLong, kDate, kTime, kTimestamp, kTimestampNs}) ? NullableLiteral(number) : std::nullopt;
  }
  NullableLiteral operator()(const std::string& bytes) const {
    if (IsOneOf({kString, kFixed, kBinary})) return Literal(bytes);
    if (!IsOneOf({kDecimal, kUuid})) return std::nullopt;
    if (auto value = DecodeBound(bytes, type); value || type.kind != kUuid) return value;
    // Avro's own UUID type is text.
    return LiteralFromJson(Json(bytes), "uuid").value_or(std::nullopt);
  }
  NullableLiteral operator()(const auto& /*nested*/) const { return std::nullopt; }
};

}  // namespace

Result<PartitionRecordReader> PartitionRecordReader::For(const Partitioning& partitioning, std::int64_t spec_id) {
  const PartitionSpec* spec = partitioning.FindSpec(spec_id);
  if (spec == nullptr) return Fail(ErrorKind::kCorrupt, "it has the partition spec {}, which the table lacks", spec_id);
  return PartitionRecordReader(*spec, partitioning.TransformsOf(spec_id));
}

// Fields are found by id. Writers may leave ids out or, in version 1, number them afresh. Names can be changed and are
// escaped, so the fields are then taken in their order.
Status PartitionRecordReader::FindFields(const avro::Type* type) {
  const std::span<const avro::Field> stored = type == nullptr ? std::span<const avro::Field>() : type->fields;
  const std::vector<PartitionField>& fields = spec_->fields;
  const auto by_id = [&](const PartitionField& field) {
    return std::ranges::find_if(stored, [&](const avro::Field& candidate) { return candidate.id == field.id; });
  };
  const bool in_order = stored.size() == fields.size() &&
                        std::ranges::any_of(fields, [&](const auto& field) { return by_id(field) == stored.end(); });
  places_.assign(fields.size(), std::nullopt);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (transforms_[i].kind() == Transform::Kind::kVoid) continue;
    places_[i] = in_order ? i : static_cast<std::size_t>(by_id(fields[i]) - stored.begin());
    if (places_[i] == stored.size()) return Fail(ErrorKind::kCorrupt, "its partition lacks '{}'", fields[i].name);
  }
  type_ = type;
  return {};
}

Result<std::vector<NullableLiteral>> PartitionRecordReader::Read(const avro::Value& record) {
  const auto* stored = std::get_if<avro::Value::Record>(&record.data());
  const avro::Type* type = stored == nullptr ? nullptr : stored->type.get();
  if (type == nullptr || type != type_) LH_TRY(FindFields(type));
  std::vector<NullableLiteral> partition(places_.size());
  for (std::size_t i = 0; i < places_.size(); ++i) {
    if (stored == nullptr || !places_[i] || stored->fields[*places_[i]].is_null()) continue;
    const PrimitiveType wanted = transforms_[i].result_type();
    partition[i] = std::visit(PartitionValueAs{wanted}, stored->fields[*places_[i]].data());
    if (!partition[i]) {
      return Fail(ErrorKind::kCorrupt, "its partition's '{}' is not of the field's type", spec_->fields[i].name);
    }
  }
  return partition;
}

}  // namespace lakehand::iceberg
