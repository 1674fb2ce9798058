#pragma once

#include <cstdint>
#include <string_view>

namespace lakehand::changes {

enum class Kind : std::uint8_t {
  kNull,
  kCell,  // of a CSV file, which does not say what it holds
  kString,
  kNumber,
  kBoolean,
  kBytes,  // of a file with types, as they are
  kObject,
  kArray,
  kUnchanged,  // Debezium's placeholder for a large value that an update did not change
  kHidden,     // a member that belongs to the feed, not to the row
};

// A value of a change file, as it is written. Values lie in an array, each followed by its descendants.
struct Value {
  Kind kind = Kind::kNull;
  std::uint32_t size = 1;  // itself and its descendants
  std::string_view name;   // within an object
  std::string_view text;   // unescaped; for an object or array, its JSON if the file is JSON
};

// The members of an object or the elements of an array, for a range-for. V is Value or const Value.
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

// Null if `object` is null or no object, or has no such member.
template <typename V>
V* MemberOf(V* object, std::string_view name) {
  if (object == nullptr || object->kind != Kind::kObject) return nullptr;
  for (V& member : Children(*object)) {
    if (member.name == name) return &member;
  }
  return nullptr;
}

// Empty for what is absent or null.
inline std::string_view TextOf(const Value* value) { return value == nullptr ? std::string_view() : value->text; }
inline bool IsObject(const Value* value) { return value != nullptr && value->kind == Kind::kObject; }

}  // namespace lakehand::changes
