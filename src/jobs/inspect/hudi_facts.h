#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/env.h"
#include "storage/object_store.h"

// This header implements `show` for any copy-on-write Hudi table, ours or not.

namespace lakehand::inspect {

struct HudiInstantFacts {
  std::string time;
  std::string action;
  std::string state;
  std::string operation;  // `operation`, `files` and `rows` are set only for a completed commit.
  std::int64_t files = 0;
  std::int64_t rows = 0;
};

// HudiFacts holds what `show` reports about a Hudi table.
struct HudiFacts {
  std::string location;
  std::string name;
  int version = 0;
  std::vector<std::string> key;
  std::vector<std::string> partition_columns;
  std::string ordering_column;
  std::vector<std::pair<std::string, std::string>> columns;  // Each column has its name and its type.
  std::vector<HudiInstantFacts> timeline;
  std::vector<std::string> partitions;
  std::int64_t files = 0;
  std::int64_t size_bytes = 0;
  std::int64_t rows = 0;
};

// Returns whether `location` is the folder of a Hudi table, of any kind.
Result<bool> IsHudiTable(ObjectStore& store, const std::string& location);
Result<HudiFacts> ShowHudi(const Env& env, ObjectStore& store, const std::string& location);

}  // namespace lakehand::inspect
