#include "report/jobs/inventory_filter.h"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "base/text.h"

namespace lakehand::report {
namespace {

struct InventoryStateTest {
  using Table = inventory::InventoriedTable;

  template <inventory::TableStatus kStatus>
  static bool HasStatus(const Table& table) {
    return table.change != inventory::Change::kSkipped && table.state.status == kStatus;
  }
  template <inventory::Change kChange>
  static bool HasChange(const Table& table) {
    return table.change == kChange && !IsRenamed(table);
  }
  static bool IsRenamed(const Table& table) { return table.renamed_from || table.IsFormerName(); }
  static bool HasRecovered(const Table& table) {
    return table.freshness_change == inventory::FreshnessChange::kRecovered ||
           table.readability_change == inventory::ReadabilityChange::kRecovered;
  }

  std::string_view name;
  bool (*holds)(const Table&) = nullptr;
  bool compares_runs = false;
};

constexpr auto kInventoryStateTests = std::to_array<InventoryStateTest>({
    {"ok", InventoryStateTest::HasStatus<inventory::TableStatus::kOk>},
    {"stale", InventoryStateTest::HasStatus<inventory::TableStatus::kStale>},
    {"unreadable", InventoryStateTest::HasStatus<inventory::TableStatus::kUnreadable>},
    {"unsupported", InventoryStateTest::HasStatus<inventory::TableStatus::kUnsupported>},
    {"failed", InventoryStateTest::HasChange<inventory::Change::kFailed>},
    {"skipped", InventoryStateTest::HasChange<inventory::Change::kSkipped>},
    {"new", InventoryStateTest::HasChange<inventory::Change::kNew>, true},
    {"changed", InventoryStateTest::HasChange<inventory::Change::kChanged>, true},
    {"unchanged", InventoryStateTest::HasChange<inventory::Change::kUnchanged>, true},
    {"dropped", InventoryStateTest::HasChange<inventory::Change::kDropped>, true},
    {"renamed", InventoryStateTest::IsRenamed, true},
    {"recovered", InventoryStateTest::HasRecovered, true},
});

Error UnknownInventoryState(std::string_view word) {
  std::vector<std::string> names;
  for (const InventoryStateTest& test : kInventoryStateTests) names.emplace_back(test.name);
  const std::optional<std::string> nearest = Nearest(word, names);
  return Fail(ErrorKind::kUsage, "--only: '{}' is not a state{}", word,
              nearest ? fmt::format("; did you mean '{}'?", *nearest) : "")
      .WithHint(fmt::format("The states are {}.", fmt::join(names, ", ")));
}

}  // namespace

Result<InventoryFilter> InventoryFilter::Parse(std::span<const std::string> lists, bool has_outputs) {
  InventoryFilter filter;
  for (const std::string& list : lists) {
    for (const std::string_view word : Split(list, ',')) {
      const std::string state = Lower(Trim(word));
      const auto* test = std::ranges::find(kInventoryStateTests, state, &InventoryStateTest::name);
      if (test == kInventoryStateTests.end()) return UnknownInventoryState(Trim(word));
      if (test->compares_runs && !has_outputs) {
        return Fail(ErrorKind::kUsage, "--only {} needs --into", state)
            .WithHint("It compares with the last run, which only the inventory's tables remember.");
      }
      if (!std::ranges::contains(filter.states_, state)) filter.states_.push_back(state);
    }
  }
  return filter;
}

bool InventoryFilter::Passes(const inventory::InventoriedTable& table) const {
  return states_.empty() || std::ranges::any_of(kInventoryStateTests, [&](const InventoryStateTest& test) {
           return std::ranges::contains(states_, test.name) && test.holds(table);
         });
}

}  // namespace lakehand::report
