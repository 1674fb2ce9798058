#include "iceberg/spec/last_data.h"

#include <vector>

namespace lakehand::iceberg {

bool ChangesRows(const Snapshot& snapshot, const Snapshot* parent) {
  const std::optional<std::string> operation = snapshot.SummaryText("operation");
  if (operation == "replace") return false;

  const auto is_recorded = [&](const char* key) { return snapshot.SummaryCount(key).has_value(); };
  const auto is_positive = [&](const char* key) { return snapshot.SummaryCount(key).value_or(0) > 0; };
  const auto has_moved = [&](const char* total) {
    const auto before = parent == nullptr ? std::nullopt : parent->SummaryCount(total);
    return before && is_recorded(total) && before != snapshot.SummaryCount(total);
  };
  for (const char* key :
       {"added-records", "deleted-records", "added-position-deletes", "added-equality-deletes", "added-delete-files"}) {
    if (is_positive(key)) return true;
  }
  // Some writers record only the totals.
  for (const char* total : {"total-records", "total-position-deletes", "total-equality-deletes"}) {
    if (has_moved(total)) return true;
  }

  // Most writers leave out a count that is zero, so its absence means none only if the writer counts at all.
  const bool counts_rows = is_recorded("added-records") || is_recorded("total-records");
  if (counts_rows && operation == "append") return false;
  if (is_positive("added-data-files") || is_positive("deleted-data-files") || has_moved("total-files-size"))
    return true;
  return !counts_rows && snapshot.SummaryCount("changed-partition-count") != 0;
}

std::optional<LastData> FindLastData(const TableMetadata& metadata) {
  const std::vector<const Snapshot*> chain = metadata.Ancestry(metadata.current_snapshot());
  if (chain.empty()) return std::nullopt;
  for (std::size_t i = 0; i + 1 < chain.size(); ++i) {
    if (ChangesRows(*chain[i], chain[i + 1])) return LastData{chain[i], true};
  }
  return LastData{chain.back(), ChangesRows(*chain.back(), nullptr)};
}

}  // namespace lakehand::iceberg
