#include "iceberg/spec/schema.h"

#include <fmt/ranges.h>

namespace lakehand::iceberg {
namespace {

Result<std::vector<Field>> ParseMembers(const Json& type);
Status ParseType(const Json* type, Field& field);

bool IsTrue(const Json* value) { return value != nullptr && value->is_boolean() && value->get<bool>(); }

// Parses a list's element, or a map's key or value.
Result<Field> ParsePart(const Json& type, const std::string& name) {
  Field part{.id = FindInt(type, name + "-id").value_or(0),
             .name = name,
             .required = name == "key" || IsTrue(FindMember(type, name + "-required"))};
  LH_TRY(ParseType(FindMember(type, name), part));
  return part;
}

Status ParseType(const Json* type, Field& field) {
  if (type != nullptr)
    field.type = type->is_string() ? type->get<std::string>() : FindString(*type, "type").value_or("");
  if (type == nullptr || field.type.empty()) return Fail(ErrorKind::kCorrupt, "field '{}' has no type", field.name);
  if (field.type == "struct") {
    field.children = LH_TRY(ParseMembers(*type));
  } else if (field.type == "list") {
    field.children.push_back(LH_TRY(ParsePart(*type, "element")));
  } else if (field.type == "map") {
    field.children.push_back(LH_TRY(ParsePart(*type, "key")));
    field.children.push_back(LH_TRY(ParsePart(*type, "value")));
  }
  return {};
}

Result<std::vector<Field>> ParseMembers(const Json& type) {
  const Json* members = FindMember(type, "fields");
  if (members == nullptr || !members->is_array()) return Fail(ErrorKind::kCorrupt, "a struct has no list of fields");
  std::vector<Field> fields;
  for (const Json& member : *members) {
    const auto id = FindInt(member, "id");
    const auto name = FindString(member, "name");
    if (!id || !name) return Fail(ErrorKind::kCorrupt, "a field has no id or no name");
    Field field{.id = *id,
                .name = *name,
                .required = IsTrue(FindMember(member, "required")),
                .doc = FindString(member, "doc").value_or("")};
    LH_TRY(ParseType(FindMember(member, "type"), field));
    if (const Json* value = FindMember(member, "initial-default")) field.initial_default = *value;
    if (const Json* value = FindMember(member, "write-default")) field.write_default = *value;
    fields.push_back(std::move(field));
  }
  return fields;
}

Json TypeJson(const Field& field);

Json MembersJson(const std::vector<Field>& fields) {
  Json members = Json::array();
  for (const Field& field : fields) {
    Json member{{"id", field.id}, {"name", field.name}, {"required", field.required}, {"type", TypeJson(field)}};
    if (!field.doc.empty()) member["doc"] = field.doc;
    if (!field.initial_default.is_null()) member["initial-default"] = field.initial_default;
    if (!field.write_default.is_null()) member["write-default"] = field.write_default;
    members.push_back(std::move(member));
  }
  return members;
}

Json TypeJson(const Field& field) {
  if (field.type == "struct") return {{"type", "struct"}, {"fields", MembersJson(field.children)}};
  if (field.children.empty()) return field.type;
  Json type{{"type", field.type}};
  for (const Field& part : field.children) {
    type[part.name + "-id"] = part.id;
    type[part.name] = TypeJson(part);
    if (part.name != "key") type[part.name + "-required"] = part.required;
  }
  return type;
}

const Field* FindFieldAmong(const std::vector<Field>& fields, std::int64_t id) {
  for (const Field& field : fields) {
    if (field.id == id) return &field;
    if (const Field* found = FindFieldAmong(field.children, id)) return found;
  }
  return nullptr;
}

}  // namespace

const Field* FindField(const Schema& schema, std::int64_t id) { return FindFieldAmong(schema.fields, id); }

Result<Schema> ParseSchema(const Json& json) {
  Schema schema{.id = FindInt(json, "schema-id").value_or(0)};
  schema.fields = LH_TRY(ParseMembers(json));
  if (const Json* ids = FindMember(json, "identifier-field-ids")) {
    schema.identifier_field_ids = LH_TRY(FromJson<std::vector<std::int64_t>>(*ids).In("'identifier-field-ids'"));
  }
  return schema;
}

Json SchemaJson(const Schema& schema) {
  Json json{{"type", "struct"}, {"schema-id", schema.id}};
  if (!schema.identifier_field_ids.empty()) json["identifier-field-ids"] = schema.identifier_field_ids;
  json["fields"] = MembersJson(schema.fields);
  return json;
}

std::string TypeText(const Field& field) {
  if (field.children.empty()) return field.type;
  std::vector<std::string> parts;
  parts.reserve(field.children.size());
  for (const Field& child : field.children) {
    parts.push_back(field.type == "struct" ? fmt::format("{}: {}", child.name, TypeText(child)) : TypeText(child));
  }
  return fmt::format("{}<{}>", field.type, fmt::join(parts, ", "));
}

}  // namespace lakehand::iceberg
