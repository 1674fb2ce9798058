#include "iceberg/scan/pruner.h"

#include <algorithm>

#include "base/text.h"

namespace lakehand::iceberg {
namespace {

// In a bound filter, the path of a comparison is one of these words and then an index.
constexpr const char* kBoundToColumn = "column";
constexpr const char* kBoundToPartition = "partition";

// Returns the column or struct member at `path`, or null if there is none.
const Field* FilteredField(const Schema& schema, const ColumnPath& path) {
  const Field* field = nullptr;
  for (const std::string& name : path) {
    if (field != nullptr && field->type != "struct") return nullptr;
    const std::vector<Field>& members = field == nullptr ? schema.fields : field->children;
    const auto found = std::ranges::find(members, name, &Field::name);
    if (found == members.end()) return nullptr;
    field = &*found;
  }
  return field;
}

// Returns whether values of two types are held as the same Literal, as they are after most promotions.
bool HaveOneLiteralForm(const PrimitiveType& a, const PrimitiveType& b) {
  const auto widest = [](const PrimitiveType& type) {
    if (type.kind == PrimitiveType::Kind::kInt) return PrimitiveType::Kind::kLong;
    return type.is_floating() ? PrimitiveType::Kind::kDouble : type.kind;
  };
  return widest(a) == widest(b) && a.scale == b.scale;
}

// Returns the range between two recorded bounds, or one without bounds if they cannot be trusted.
ValueRange RangeBetween(const std::optional<std::string>& lower, const std::optional<std::string>& upper,
                        const PrimitiveType& type) {
  // Iceberg's Java library orders UUIDs as signed numbers, and others order them as bytes.
  if (type.kind == PrimitiveType::Kind::kUuid) return {};
  ValueRange range;
  if (lower) range.lower = DecodeBound(*lower, type);
  if (upper) range.upper = DecodeBound(*upper, type);
  // Old writers let a NaN into the bounds, after which neither bound is right.
  if (IsNaN(range.lower) || IsNaN(range.upper)) return {};
  if (range.lower && range.upper && std::is_gt(CompareLiterals(*range.lower, *range.upper))) return {};
  return range;
}

ValueRange RangeOfOneValue(const NullableLiteral& value) {
  if (!value || IsNaN(value)) {
    return {.may_have_nulls = !value, .may_have_nans = value.has_value(), .may_have_values = false};
  }
  return {.lower = value, .upper = value, .may_have_nulls = false, .may_have_nans = false};
}

ValueRange AnyValue(std::size_t /*index*/) { return {}; }

}  // namespace

Pruner::Pruner(const Filter& filter, const Schema& schema, const Partitioning& partitioning)
    : partitioning_(partitioning) {
  if (filter.selects_all()) return;
  for (const PartitionSpec& spec : partitioning.specs()) filter_by_spec_.emplace(spec.id, Bind(filter, schema, spec));
}

Filter Pruner::Bind(const Filter& filter, const Schema& schema, const PartitionSpec& spec) {
  if (filter.op == Filter::Op::kAnd || filter.op == Filter::Op::kOr) {
    Filter bound{.op = filter.op};
    for (const Filter& operand : filter.operands) bound.operands.push_back(Bind(operand, schema, spec));
    return bound;
  }
  const Field* field = FilteredField(schema, filter.column);
  const PrimitiveType type = field == nullptr ? PrimitiveType() : PrimitiveType::Named(field->type);
  if (type.kind == PrimitiveType::Kind::kOther) return {};

  const auto index = std::ranges::find(columns_, field->id, &Column::id) - columns_.begin();
  if (index == std::ssize(columns_)) columns_.push_back({field->id, type, filter.column.size() > 1});
  Filter all;
  for (std::size_t i = 0; i < spec.fields.size(); ++i) {
    if (spec.fields[i].source_id != field->id) continue;
    // The filter's values have the type of the scan's schema, and partitions have the latest type.
    const Transform transform(spec.fields[i].transform, type);
    if (!HaveOneLiteralForm(transform.result_type(), partitioning_.TransformsOf(spec.id)[i].result_type())) continue;
    all.operands.push_back(transform.Project(filter, {kBoundToPartition, std::to_string(i)}));
  }
  all.operands.push_back({.op = filter.op, .column = {kBoundToColumn, std::to_string(index)}, .values = filter.values});
  return all;
}

EntryParts Pruner::PartsNeeded() const {
  EntryParts parts{.partitioning = &partitioning_};
  for (const Column& column : columns_) parts.metrics_of.push_back(column.id);
  return parts;
}

bool Pruner::Evaluate(std::int64_t spec_id, const RangeAt& of_partition, const RangeAt& of_column) const {
  const auto found = filter_by_spec_.find(spec_id);
  return found == filter_by_spec_.end() || MayMatch(found->second, [&](const ColumnPath& path) {
           return (path[0] == kBoundToPartition ? of_partition : of_column)(*ParseInt(path[1]));
         });
}

bool Pruner::MayMatchManifest(const ManifestFile& manifest) const {
  if (!manifest.spec_id) return true;
  const std::span<const Transform> transforms = partitioning_.TransformsOf(*manifest.spec_id);
  if (manifest.partitions.size() != transforms.size()) return true;
  const auto of_partition = [&](std::size_t i) {
    // Absent bounds should mean that all values are null, but a writer that leaves them out must not cost rows.
    const PartitionSummary& summary = manifest.partitions[i];
    const PrimitiveType type = transforms[i].result_type();
    ValueRange range = RangeBetween(summary.lower, summary.upper, type);
    range.may_have_nulls = summary.may_have_nulls;
    range.may_have_nans = type.is_floating() && summary.may_have_nans;
    return range;
  };
  return Evaluate(*manifest.spec_id, of_partition, AnyValue);
}

bool Pruner::MayMatchPartition(const ManifestEntry& file) const {
  return Evaluate(file.spec_id, [&](std::size_t i) { return RangeOfOneValue(file.partition.at(i)); }, AnyValue);
}

bool Pruner::MayMatchFile(const ManifestEntry& file) const {
  const auto of_column = [&](std::size_t i) {
    const ColumnMetrics& metrics = file.metrics.at(i);
    const Column& column = columns_[i];
    ValueRange range = RangeBetween(metrics.lower, metrics.upper, column.type);
    // A member is null where its struct is, and not every writer counts those nulls.
    range.may_have_nulls = metrics.nulls != 0 || (column.is_member && metrics.values != file.rows);
    range.may_have_nans = column.type.is_floating() && metrics.nans != 0;
    const std::int64_t nulls = std::max<std::int64_t>(metrics.nulls.value_or(0), 0);
    const std::int64_t nans = column.type.is_floating() ? metrics.nans.value_or(0) : 0;
    range.may_have_values = metrics.lower || metrics.upper || file.rows <= 0 || nans != file.rows - nulls;
    return range;
  };
  return Evaluate(file.spec_id, [&](std::size_t i) { return RangeOfOneValue(file.partition.at(i)); }, of_column);
}

}  // namespace lakehand::iceberg
