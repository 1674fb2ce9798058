#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"

namespace lakehand::avro {

enum class Kind : std::uint8_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kFixed,
  kEnum,
  kArray,
  kMap,
  kRecord,
  kUnion,
};

struct Type;

struct Field {
  std::string name;
  std::optional<int> id;  // Iceberg's "field-id"
  const Type* type = nullptr;
  Json default_value;  // null if it has none
};

// Names a field by its id, and by its name where the writer left the ids out.
struct FieldKey {
  FieldKey(const char* field_name) : name(field_name) {}
  FieldKey(std::string_view field_name) : name(field_name) {}
  constexpr FieldKey(std::optional<int> field_id, std::string_view field_name) : id(field_id), name(field_name) {}

  std::optional<int> id;
  std::string_view name;
};

// Logical types are not interpreted here. They survive in the schema's text, and in `annotations`.
struct Type {
  Kind kind = Kind::kNull;
  std::vector<Field> fields;          // of a record
  std::vector<const Type*> branches;  // of a union
  const Type* element = nullptr;      // of an array or a map
  std::vector<std::string> symbols;   // of an enum
  std::size_t size_bytes = 0;         // of a fixed
  Json annotations;                   // logicalType with its precision and scale, and Kafka Connect's attributes

  [[nodiscard]] std::optional<std::size_t> IndexOf(FieldKey key) const;
};

// Immutable, and cheap to copy.
class Schema {
 public:
  static Result<Schema> Parse(std::string text);

  [[nodiscard]] const std::string& text() const;  // exactly as given
  [[nodiscard]] const Type& root() const;
  // One of this schema's types, as a pointer that keeps the schema alive.
  [[nodiscard]] std::shared_ptr<const Type> Share(const Type& type) const { return {parts_, &type}; }

 private:
  struct Parts;
  explicit Schema(std::shared_ptr<const Parts> parts) : parts_(std::move(parts)) {}

  std::shared_ptr<const Parts> parts_;
};

}  // namespace lakehand::avro
