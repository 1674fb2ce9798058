#include "app/shared_targets.h"

#include <algorithm>
#include <map>
#include <string>

#include "storage/path.h"

namespace lakehand::app {
namespace {

// Returns the names and folders that the table must have to itself.
std::vector<std::string> TargetsOfTable(const cdc::Pipeline& pipeline) {
  std::vector<std::string> targets;
  targets.push_back(pipeline.name);  // The folders a.b/c and a/b.c give the same.
  for (const cdc::Tier tier : {cdc::Tier::kBronze, cdc::Tier::kSilver}) {
    if (tier == cdc::Tier::kSilver && !cdc::HasSilverTable(pipeline)) break;
    if (const auto& entry = cdc::EntryNameOf(pipeline, tier)) targets.push_back(entry->Describe());
    if (const auto& folder = cdc::LocationOf(pipeline, tier); !folder.empty()) targets.push_back(CanonicalPath(folder));
  }
  return targets;
}

Error SharedTargetError(const GroupTable& other, std::string_view target) {
  return Fail(ErrorKind::kUsage, "it would share {} with {}", target, other.name)
      .WithHint(
          "Give each a target of its own, with {schema}_{table} or under `tables:`, or leave one out with "
          "`source.exclude-tables`.");
}

}  // namespace

void RefuseSharedTargets(std::vector<GroupTable>& tables) {
  std::multimap<std::string, GroupTable*> owners;
  for (GroupTable& table : tables) {
    if (!table.pipeline) continue;
    for (const std::string& target : TargetsOfTable(*table.pipeline)) owners.emplace(target, &table);
  }
  for (const auto& owner : owners) {
    GroupTable* const inner = owner.second;
    for (std::string_view target = owner.first; target.size() > 1; target = ParentOf(target)) {
      const auto [first, end] = owners.equal_range(std::string(target));
      const auto outer = std::find_if(first, end, [&](const auto& other) { return other.second != inner; });
      if (outer == end) continue;
      if (inner->pipeline) inner->pipeline = SharedTargetError(*outer->second, target);
      if (outer->second->pipeline) outer->second->pipeline = SharedTargetError(*inner, target);
    }
  }
}

}  // namespace lakehand::app
