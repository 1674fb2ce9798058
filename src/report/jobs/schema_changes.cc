#include "report/jobs/schema_changes.h"

#include <array>

#include "report/tally.h"

namespace lakehand::report {
namespace {

Json SchemaChangeJson(const iceberg::SchemaChange& change) {
  constexpr std::array kNames = {"added", "dropped", "renamed", "retyped", "made_optional", "made_required", "moved"};
  return {{"change", kNames.at(std::to_underlying(change.kind))},
          {"column", change.column},
          {"field_id", change.field_id},
          {"before", NullIfEmpty(change.before)},
          {"after", NullIfEmpty(change.after)}};
}

}  // namespace

std::string SchemaChangeText(const iceberg::SchemaChange& change) {
  using enum iceberg::SchemaChange::Kind;
  switch (change.kind) {
    case kAdded:
      return fmt::format("added {} ({})", change.column, change.after);
    case kDropped:
      return fmt::format("dropped {} ({})", change.column, change.before);
    case kRenamed:
      return fmt::format("renamed {} to {}", change.before, change.after);
    case kRetyped:
      return fmt::format("changed {} from {} to {}", change.column, change.before, change.after);
    case kMadeOptional:
      return fmt::format("made {} optional", change.column);
    case kMadeRequired:
      return fmt::format("made {} required", change.column);
    case kMoved:
      return fmt::format("moved {}", change.column);
  }
  Crash("a schema change of no kind");
}

Json SchemaChangesJson(std::span<const iceberg::SchemaChange> changes) {
  Json list = Json::array();
  for (const iceberg::SchemaChange& change : changes) list.push_back(SchemaChangeJson(change));
  return list;
}

}  // namespace lakehand::report
