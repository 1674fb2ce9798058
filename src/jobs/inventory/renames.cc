#include "jobs/inventory/renames.h"

#include <map>
#include <vector>

namespace lakehand::inventory {

void MarkRenames(const States& earlier, std::span<InventoriedTable> tables) {
  struct Names {
    std::vector<InventoriedTable*> left;
    std::vector<InventoriedTable*> reached;
  };
  const auto uuid_held = [](const TableState& state) {
    return state.status == TableStatus::kDropped ? std::nullopt : state.uuid;
  };
  std::map<std::string, Names> by_uuid;
  for (InventoriedTable& table : tables) {
    // A name whose table cannot be read may still hold the one that it had.
    if (table.change == Change::kFailed || table.change == Change::kSkipped) continue;
    const auto known = earlier.find(table.state.key);
    const std::optional<std::string> before = known == earlier.end() ? std::nullopt : uuid_held(known->second);
    const std::optional<std::string> now = uuid_held(table.state);
    if (before == now) continue;
    if (before) by_uuid[*before].left.push_back(&table);
    if (now) by_uuid[*now].reached.push_back(&table);
  }
  for (const auto& [uuid, names] : by_uuid) {
    // Mirrors and copies may share a UUID, and then it does not tell which name became which.
    if (names.left.size() != 1 || names.reached.size() != 1) continue;
    names.left.front()->renamed_to = names.reached.front()->table;
    names.reached.front()->renamed_from = names.left.front()->table;
  }
}

}  // namespace lakehand::inventory
