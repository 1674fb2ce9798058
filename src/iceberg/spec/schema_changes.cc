#include "iceberg/spec/schema_changes.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <unordered_set>

namespace lakehand::iceberg {
namespace {

// Writers differ in the spaces within a type, as in "decimal(9, 2)".
std::string TypeWithoutSpaces(std::string type) {
  std::erase(type, ' ');
  return type;
}

// Returns the members of a longest increasing subsequence of `places`.
std::unordered_set<std::size_t> PlacesKeptInOrder(const std::vector<std::size_t>& places) {
  std::vector<std::size_t> ends;  // ends[n] is the least place that ends a subsequence of n + 1.
  std::unordered_map<std::size_t, std::size_t> previous;
  for (const std::size_t place : places) {
    const auto end = std::ranges::lower_bound(ends, place);
    if (end != ends.begin()) previous[place] = *(end - 1);
    if (end == ends.end()) {
      ends.push_back(place);
    } else {
      *end = place;
    }
  }
  std::unordered_set<std::size_t> kept;
  for (auto place = ends.empty() ? std::nullopt : std::optional(ends.back()); place;) {
    kept.insert(*place);
    const auto found = previous.find(*place);
    place = found == previous.end() ? std::nullopt : std::optional(found->second);
  }
  return kept;
}

// A FieldLevel is the columns of a schema, or the parts of one nested column.
struct FieldLevel {
  const std::vector<Field>& fields;
  std::string prefix;  // The prefix is the dotted name of the nested column and a dot, or empty.
};

void CompareFieldLevels(const FieldLevel& before, const FieldLevel& after, std::vector<SchemaChange>& changes) {
  using enum SchemaChange::Kind;
  std::unordered_map<std::int64_t, std::size_t> place_before;
  for (std::size_t i = 0; i < before.fields.size(); ++i) place_before.emplace(before.fields[i].id, i);
  std::unordered_set<std::int64_t> ids_after;
  std::vector<std::size_t> places;
  for (const Field& field : after.fields) {
    ids_after.insert(field.id);
    if (const auto found = place_before.find(field.id); found != place_before.end()) places.push_back(found->second);
  }
  const std::unordered_set<std::size_t> unmoved = PlacesKeptInOrder(places);

  for (const Field& field : before.fields) {
    if (!ids_after.contains(field.id))
      changes.push_back({kDropped, field.id, before.prefix + field.name, TypeText(field), ""});
  }
  for (const Field& field : after.fields) {
    const std::string name = after.prefix + field.name;
    const auto found = place_before.find(field.id);
    if (found == place_before.end()) {
      changes.push_back({kAdded, field.id, name, "", TypeText(field)});
      continue;
    }
    const Field& old = before.fields[found->second];
    const bool retyped = TypeWithoutSpaces(old.type) != TypeWithoutSpaces(field.type);
    if (old.name != field.name) changes.push_back({kRenamed, field.id, name, before.prefix + old.name, name});
    if (retyped) changes.push_back({kRetyped, field.id, name, TypeText(old), TypeText(field)});
    if (old.required != field.required)
      changes.push_back({field.required ? kMadeRequired : kMadeOptional, field.id, name});
    if (!unmoved.contains(found->second)) changes.push_back({kMoved, field.id, name});
    if (!retyped && !(old.children.empty() && field.children.empty()))
      CompareFieldLevels({old.children, before.prefix + old.name + '.'}, {field.children, name + '.'}, changes);
  }
}

}  // namespace

std::vector<SchemaChange> CompareSchemas(const Schema& before, const Schema& after) {
  std::vector<SchemaChange> changes;
  CompareFieldLevels({before.fields}, {after.fields}, changes);
  return changes;
}

}  // namespace lakehand::iceberg
