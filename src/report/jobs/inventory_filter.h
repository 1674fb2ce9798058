#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/inventory/inventory.h"

namespace lakehand::report {

// An InventoryFilter is the value of `inventory --only`. It chooses which tables are printed, and nothing else.
class InventoryFilter {
 public:
  // Parses lists of states that are separated by commas. With no lists, every table passes. Fails with kUsage for a
  // state that is unknown, or that compares two runs when there are no output tables to remember the last.
  static Result<InventoryFilter> Parse(std::span<const std::string> lists, bool has_outputs);

  // Returns the states, each once, in the order in which they were given.
  [[nodiscard]] const std::vector<std::string>& states() const { return states_; }
  // Returns whether the table is in any of the states.
  [[nodiscard]] bool Passes(const inventory::InventoriedTable& table) const;

 private:
  std::vector<std::string> states_;
};

}  // namespace lakehand::report
