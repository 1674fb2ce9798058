#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "capture/tables.h"
#include "changes/captured/file.h"

namespace lakehand::capture {

// A HeldFile has the rows of a captured file that is not written yet.
struct HeldFile {
  RulesPtr table;
  std::vector<changes::CapturedRows> batches;
  std::int64_t held_bytes = 0;
};

// HeldFiles gathers the rows of many tables into files. It is for one thread at a time.
class HeldFiles {
 public:
  // It keeps at most `most_bytes` in memory.
  explicit HeldFiles(std::int64_t most_bytes) : most_bytes_(most_bytes) {}

  // Returns the files that must be written now. Those of one table are in order.
  [[nodiscard]] std::vector<HeldFile> Add(const RulesPtr& table, changes::CapturedRows rows);
  [[nodiscard]] std::vector<HeldFile> TakeAll();
  void Drop(const std::string& table);

 private:
  using Files = std::map<std::string, HeldFile>;

  HeldFile Take(Files::iterator file);

  std::int64_t most_bytes_;
  std::int64_t held_bytes_ = 0;
  Files files_;  // The keys are the names of tables.
};

}  // namespace lakehand::capture
