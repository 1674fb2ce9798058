#pragma once

#include <cstdint>
#include <string_view>

namespace lakehand::changes {

enum class Kind : std::uint8_t {
  kNull,
  kCell,  // A cell is text that does not say what it holds, such as a field of a CSV file.
  kString,
  kNumber,
  kBoolean,
  kBytes,  // Bytes come from a Parquet, Avro or ORC file, and are not encoded.
  kObject,
  kArray,
  kUnchanged,  // The value is Debezium's placeholder for a large value that an update did not change.
  kHidden,     // The member is not stored, like the op or an excluded column.
};

// A Value is one value of a change file, as it is written. Values lie in an array, each followed by its descendants.
struct Value {
  Kind kind = Kind::kNull;
  std::uint32_t size = 1;  // The size counts the value itself and its descendants.
  std::string_view name;   // The name is set for a member of an object.
  std::string_view text;   // The text is unescaped. For an object or array in a JSON file, it is the JSON.
};

// Children lets a range-for visit the members of an object or the elements of an array. V is Value or const Value.
template <typename V>
class Children {
 public:
  struct Iterator {
    V* at;
    V& operator*() const { return *at; }
    void operator++() { at += at->size; }
    bool operator==(const Iterator&) const = default;
  };

  explicit Children(V& parent) : parent_(&parent) {}
  [[nodiscard]] Iterator begin() const { return {parent_ + 1}; }
  [[nodiscard]] Iterator end() const { return {parent_ + parent_->size}; }

 private:
  V* parent_;
};

// Returns the member `name` of `object`. Returns null if `object` is null, is not an object, or has no such member.
// Where it is inlined, a literal name is compared without a call.
template <typename V>
[[gnu::always_inline]] inline V* MemberOf(V* object, std::string_view name) {
  if (object == nullptr || object->kind != Kind::kObject) return nullptr;
  for (V& member : Children(*object)) {
    if (member.name == name) return &member;
  }
  return nullptr;
}

// Returns the value's text, or an empty string if the value is absent or null.
inline std::string_view TextOf(const Value* value) { return value == nullptr ? std::string_view() : value->text; }
inline bool IsObject(const Value* value) { return value != nullptr && value->kind == Kind::kObject; }

}  // namespace lakehand::changes
