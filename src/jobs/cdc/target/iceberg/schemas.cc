#include "jobs/cdc/target/iceberg/schemas.h"

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include <arrow/api.h>

#include "base/text.h"
#include "changes/typing/defaults.h"
#include "changes/typing/stored_types.h"
#include "iceberg/spec/types.h"
#include "jobs/cdc/rounds/column_defaults.h"
#include "rows/hive_type.h"

namespace lakehand::cdc {
namespace {

constexpr std::int64_t kUnnumberedField = -1;
constexpr const char* kLoadColumnDoc =
    "True in the rows that came from a full load, which any change replaces. lakehand maintains it.";
// Engines give these names to columns of their own, and Spark reads no table that has one.
constexpr auto kMetadataColumnNames = std::to_array<std::string_view>(
    {"_file", "_pos", "_deleted", "_spec_id", "_partition", "_row_id", "_last_updated_sequence_number"});

// `field` is or lies in the top-level `column`.
Result<TypePtr> MergeTypeOfField(const iceberg::Field& field, const std::string& column) {
  arrow::FieldVector parts;
  for (const iceberg::Field& child : field.children) {
    const TypePtr type = LH_TRY(MergeTypeOfField(child, column));
    parts.push_back(arrow::field(child.name, type));
  }
  if (field.type == "struct" && !parts.empty()) return arrow::struct_(parts);
  if (field.type == "list") return arrow::list(parts.at(0));
  if (field.type == "map") return arrow::map(parts.at(0)->type(), parts.at(1)->type());
  using Kind = iceberg::PrimitiveType::Kind;
  const auto primitive = iceberg::PrimitiveType::Named(field.type);
  if (primitive.kind == Kind::kUuid) return changes::UuidType();
  if (primitive.kind == Kind::kFixed) return arrow::binary();
  if (!std::ranges::contains(std::array{Kind::kOther, Kind::kTimestampNs, Kind::kGeospatial, Kind::kUnknown},
                             primitive.kind)) {
    return iceberg::ArrowTypeOf(primitive);
  }
  return Fail(ErrorKind::kUnsupported, "column '{}' holds the type {}, which a pipeline cannot write", column,
              field.type)
      .WithHint("Drop the column with another engine, or give the pipeline a new table.");
}

std::optional<std::string> InitialDefaultText(const iceberg::Field& field, const TypePtr& type) {
  const Result<NullableLiteral> value = iceberg::LiteralFromJson(field.initial_default, field.type);
  if (!value || !*value) return std::nullopt;
  const Result<ArrayPtr> values = RepeatLiteral(*value, type, 1);
  return values ? changes::DefaultText(*values) : std::nullopt;
}

// Returns Iceberg's name for one of the merge's types, as Field::type has it.
Result<std::string> IcebergNameOfType(const TypePtr& type) {
  if (type->id() == arrow::Type::STRUCT) return "struct";
  if (type->id() == arrow::Type::LIST) return "list";
  if (type->id() == arrow::Type::MAP) return "map";
  if (type->Equals(*changes::UuidType())) return "uuid";
  if (const auto* decimal = dynamic_cast<const arrow::Decimal128Type*>(type.get())) {
    return fmt::format("decimal({}, {})", decimal->precision(), decimal->scale());
  }
  for (const char* name :
       {"boolean", "int", "long", "float", "double", "date", "time", "timestamp", "timestamptz", "string", "binary"}) {
    if (type->Equals(*iceberg::ArrowTypeOf(iceberg::PrimitiveType::Named(name)))) return name;
  }
  return Fail(ErrorKind::kUnsupported, "the type {} cannot be written", type->ToString());
}

// Returns a struct's members, a list's element, or a map's key and value, under the names that Iceberg gives them.
arrow::FieldVector IcebergPartsOf(const TypePtr& type) {
  if (type->id() == arrow::Type::LIST) return {arrow::field("element", type->field(0)->type())};
  if (type->id() != arrow::Type::MAP) return type->fields();
  const auto& map = static_cast<const arrow::MapType&>(*type);
  return {arrow::field("key", map.key_type()), arrow::field("value", map.item_type())};
}

// Iceberg finds a field by its dotted name, so the column `a.b` cannot stand beside a struct `a` with a member `b`.
Status CheckPartsStorable(const arrow::FieldVector& parts, const std::string& prefix, std::set<std::string>& names) {
  for (const auto& part : parts) {
    const std::string name = prefix + part->name();
    if (!names.insert(Lower(name)).second) {
      return Fail(ErrorKind::kUnsupported, "two columns or members are called '{}', letter case aside", name)
          .WithHint("Query engines cannot tell them apart. Give one another name under source.rename.");
    }
    if (part->type()->id() == arrow::Type::NA) continue;
    LH_TRY(IcebergNameOfType(part->type()).In(fmt::format("column '{}'", name)));
    LH_TRY(CheckPartsStorable(IcebergPartsOf(part->type()), name + ".", names));
  }
  return {};
}

// Returns whether a field can go from one type to the other. A struct's members are fields of their own.
bool KeepsFieldId(const TypePtr& stored, const TypePtr& next) {
  const arrow::Type::type from = stored->id();
  if (from != next->id()) {
    return (from == arrow::Type::INT32 && next->id() == arrow::Type::INT64) ||
           (from == arrow::Type::FLOAT && next->id() == arrow::Type::DOUBLE);
  }
  if (from == arrow::Type::STRUCT) return true;
  if (from == arrow::Type::LIST || from == arrow::Type::MAP) {
    const arrow::FieldVector before = IcebergPartsOf(stored);
    const arrow::FieldVector after = IcebergPartsOf(next);
    return (from == arrow::Type::LIST || before.front()->Equals(after.front())) &&
           KeepsFieldId(before.back()->type(), after.back()->type());
  }
  if (from != arrow::Type::DECIMAL128) return stored->Equals(*next);
  const auto& before = static_cast<const arrow::DecimalType&>(*stored);
  const auto& after = static_cast<const arrow::DecimalType&>(*next);
  return before.scale() == after.scale() && before.precision() <= after.precision();
}

// Returns the fields for `parts`, each made from the one of its name in `stored`. Those that are new have no id yet.
Result<std::vector<iceberg::Field>> NextIcebergFields(std::span<const iceberg::Field> stored,
                                                      const arrow::FieldVector& parts) {
  std::map<std::string, const iceberg::Field*> by_name;
  for (const iceberg::Field& field : stored) by_name.emplace(Lower(field.name), &field);
  std::vector<iceberg::Field> fields;
  for (const auto& part : parts) {
    const TypePtr& type = part->type();
    const iceberg::Field* old = by_name[Lower(part->name())];
    TypePtr old_type;
    if (old != nullptr) old_type = LH_TRY(MergeTypeOfField(*old, old->name));
    iceberg::Field field{.id = kUnnumberedField, .name = part->name()};
    if (old != nullptr && KeepsFieldId(old_type, type)) field = *old;
    if (old != nullptr) field.doc = old->doc;
    // A fixed stays one, though the merge knows it as binary.
    if (!old_type || !old_type->Equals(*type)) {
      field.type = LH_TRY(IcebergNameOfType(type).In(fmt::format("column '{}'", part->name())));
      field.children = LH_TRY(NextIcebergFields(field.children, IcebergPartsOf(type)));
      if (field.type == "map") field.children.front().required = true;
    }
    fields.push_back(std::move(field));
  }
  return fields;
}

// As in Java, the fields of one level come before their parts.
void NumberNewFields(std::vector<iceberg::Field>& fields, std::int64_t& last_id) {
  for (iceberg::Field& field : fields) {
    if (field.id == kUnnumberedField) field.id = ++last_id;
  }
  for (iceberg::Field& field : fields) NumberNewFields(field.children, last_id);
}

Result<std::vector<iceberg::Field>> NextIcebergColumns(std::span<const iceberg::Field> stored, const SchemaPtr& columns,
                                                       std::int64_t last_id) {
  LH_TRY(CheckIcebergStorable(columns));
  std::vector<iceberg::Field> fields = LH_TRY(NextIcebergFields(stored, columns->fields()));
  for (iceberg::Field& field : fields) {
    const bool is_load_mark = field.name == changes::kSourceLoad && field.type == "boolean";
    if (is_load_mark && field.id == kUnnumberedField) field.doc = kLoadColumnDoc;
  }
  NumberNewFields(fields, last_id);
  return fields;
}

Status AddIdentifierField(iceberg::Schema& schema, const std::string& name) {
  const auto field = std::ranges::find_if(
      schema.fields, [&](const iceberg::Field& own) { return EqualsIgnoringCase(own.name, name); });
  if (field == schema.fields.end())
    return Fail(ErrorKind::kUnsupported, "the table would lack its key column '{}'", name);
  field->required = true;
  schema.identifier_field_ids.push_back(field->id);
  return {};
}

// Returns a default in the JSON form of Iceberg's single values.
Result<Json> IcebergDefaultJson(const std::string& text, const TypePtr& type) {
  const Literal value = LH_TRY(ParseColumnDefault(text, type));
  if (type->id() == arrow::Type::BOOL) return Json(std::get<bool>(value));
  if (arrow::is_integer(type->id())) return Json(std::get<std::int64_t>(value));
  if (arrow::is_floating(type->id())) return Json(std::get<double>(value));
  std::optional<std::string> spelt = changes::DefaultText(LH_TRY(RepeatLiteral(value, type, 1)));
  if (!spelt) return Fail(ErrorKind::kUnsupported, "a default of the type {} cannot be written", ColumnTypeName(*type));
  if (type->id() == arrow::Type::TIMESTAMP && spelt->ends_with('Z')) spelt->replace(spelt->size() - 1, 1, "+00:00");
  return Json(*spelt);
}

// Returns the ids of the fields that a partition spec or the current sort order is made from.
std::vector<std::int64_t> LayoutSourceIds(const iceberg::TableMetadata& table) {
  std::vector<std::int64_t> ids;
  for (const iceberg::PartitionSpec& spec : table.PartitionSpecs()) {
    for (const iceberg::PartitionField& field : spec.fields) ids.push_back(field.source_id);
  }
  const Json* orders = FindMember(table.json(), "sort-orders");
  if (orders == nullptr) return ids;
  for (const Json& order : *orders) {
    const Json* fields = FindMember(order, "fields");
    if (fields == nullptr || FindInt(order, "order-id") != FindInt(table.json(), "default-sort-order-id")) continue;
    for (const Json& field : *fields) ids.push_back(FindInt(field, "source-id").value_or(kUnnumberedField));
  }
  return ids;
}

Status CheckLayoutSourcesStay(const iceberg::TableMetadata& table, const iceberg::Schema& next) {
  for (const std::int64_t id : LayoutSourceIds(table)) {
    const iceberg::Field* source = iceberg::FindField(table.schema(), id);
    if (source == nullptr || iceberg::FindField(next, id) != nullptr) continue;
    return Fail(ErrorKind::kUnsupported,
                "column '{}' would be dropped or change its type, but the table is partitioned or sorted by it",
                source->name)
        .WithHint(fmt::format(
            "Keep it under that name, and declare it as {} in source.columns. Or give the pipeline a new table.",
            source->type));
  }
  return {};
}

}  // namespace

Result<SchemaPtr> ColumnsOfIcebergSchema(const iceberg::Schema& schema) {
  arrow::FieldVector fields;
  for (const iceberg::Field& field : schema.fields) {
    const TypePtr type = LH_TRY(MergeTypeOfField(field, field.name));
    fields.push_back(arrow::field(field.name, type));
    if (const auto text = InitialDefaultText(field, type)) fields.back() = WithColumnDefault(fields.back(), *text);
  }
  SchemaPtr columns = arrow::schema(std::move(fields));
  if (const Status storable = CheckIcebergStorable(columns); !storable) {
    return storable.error().WithHint("Rename the column with another engine, and do the same under source.rename.");
  }
  return columns;
}

Status CheckIcebergStorable(const SchemaPtr& columns) {
  for (const auto& column : columns->fields()) {
    if (!std::ranges::contains(kMetadataColumnNames, std::string_view(Lower(column->name())))) continue;
    return Fail(ErrorKind::kUnsupported, "Iceberg reserves the column name '{}'", column->name())
        .WithHint("Give the column another with source.rename, or list it in source.exclude-columns.");
  }
  std::set<std::string> names;
  return CheckPartsStorable(columns->fields(), "", names);
}

bool NeedsNewFieldIds(const SchemaPtr& stored, const SchemaPtr& next) {
  ColumnFinder in_stored(stored);
  return std::ranges::any_of(next->fields(), [&](const std::shared_ptr<arrow::Field>& column) {
    const std::optional<int> index = in_stored.Find(column->name());
    if (!index) return false;
    const TypePtr& before = stored->field(*index)->type();
    if (before->Equals(*column->type())) return false;
    return !KeepsFieldId(before, column->type()) ||
           NeedsNewFieldIds(arrow::schema(IcebergPartsOf(before)), arrow::schema(IcebergPartsOf(column->type())));
  });
}

Result<iceberg::Schema> NewIcebergSchema(const SchemaPtr& columns, const std::vector<std::string>& key) {
  iceberg::Schema schema;
  schema.fields = LH_TRY(NextIcebergColumns({}, columns, 0));
  for (const std::string& name : key) LH_TRY(AddIdentifierField(schema, name));
  return schema;
}

Result<iceberg::Schema> NextIcebergSchema(const iceberg::TableMetadata& table, const SchemaPtr& columns,
                                          const std::map<std::string, std::string>& defaults) {
  const iceberg::Schema& stored = table.schema();
  const std::optional<std::int64_t> last_id = FindInt(table.json(), "last-column-id");
  if (!last_id) return Fail(ErrorKind::kCorrupt, "its metadata has no last-column-id");
  iceberg::Schema next{.id = stored.id};
  next.fields = LH_TRY(NextIcebergColumns(stored.fields, columns, *last_id));
  LH_TRY(CheckLayoutSourcesStay(table, next));
  for (const std::int64_t id : stored.identifier_field_ids) {
    if (iceberg::FindField(next, id) != nullptr) {
      next.identifier_field_ids.push_back(id);
    } else if (const iceberg::Field* retyped = iceberg::FindField(stored, id)) {
      LH_TRY(AddIdentifierField(next, retyped->name));
    }
  }
  for (int place = 0; place < columns->num_fields() && table.format_version() >= 3; ++place) {
    iceberg::Field& field = next.fields[place];
    const auto text = defaults.find(field.name);
    if (text == defaults.end() || field.id <= *last_id) continue;
    field.initial_default = LH_TRY(
        IcebergDefaultJson(text->second, columns->field(place)->type()).In(fmt::format("column '{}'", field.name)));
    field.write_default = field.initial_default;
  }
  return next;
}

}  // namespace lakehand::cdc
