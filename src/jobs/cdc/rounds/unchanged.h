#pragma once

// Debezium sends a placeholder for a large value that an update did not change. The row then keeps the value that it
// had, whether that is in the table or earlier in the batch.

#include <span>
#include <string>
#include <vector>

#include "jobs/cdc/rounds/common.h"
#include "merge/stash.h"

namespace lakehand::cdc {

// Where to find rows again.
struct RowSources {
  std::string schema;  // the data columns, packed
  std::vector<merge::Piece> pieces;
  std::vector<StoredFile> stored;
  std::uint32_t filled_source = 0;  // the number that the filled rows get as their source
};
LH_JSON_STRUCT(RowSources, schema, pieces, stored, filled_source)

struct RowRef {
  bool is_stored = false;
  std::uint32_t source = 0;
  std::uint32_t slot = 0;
  std::int32_t partition = 0;

  static RowRef Of(const merge::Entry& entry);
  [[nodiscard]] merge::RowId id() const { return {source, slot}; }
};
LH_JSON_STRUCT(RowRef, is_stored, source, slot, partition)

// A Lineage is a row with placeholders, and then the rows before it, newest first.
struct Lineage {
  std::vector<RowRef> rows;
  std::string key_change;  // if the last of them may have had another key before, its log position
};
LH_JSON_STRUCT(Lineage, rows, key_change)

// A row that was deleted at the log position of a key change.
struct OldKey {
  std::string position;
  RowRef removal;
  Lineage lineage;
};
LH_JSON_STRUCT(OldKey, position, removal, lineage)

struct Filled {
  std::vector<merge::Piece> pieces;
  changes::Caveats caveats;
};
LH_JSON_STRUCT(Filled, pieces, caveats)

// Stashes the first row of each lineage again, with the newest real value in place of each placeholder. Where there is
// none, the placeholder stays, and is counted.
Result<Filled> FillUnchanged(const TaskEnv& env, const RowSources& sources, std::vector<Lineage> lineages);

// Continues each lineage with the rows that it had under its earlier keys.
void FollowKeyChanges(std::span<Lineage> lineages, std::vector<OldKey> old_keys);

// Runs FillUnchanged for rows that changed their key. Two keys fall into different buckets, so no resolve task can.
class FillRound {
 public:
  using Plan = RowSources;
  using Task = std::vector<Lineage>;
  using Receipt = Filled;
  static constexpr std::string_view kName = "cdc.fill";
  static constexpr Workload kWorkload = Workload::kCompute;

  static Result<std::shared_ptr<FillRound>> Prepare(const TaskEnv& env, Plan plan);
  Result<Receipt> Run(const Task& task) const;

  const TaskEnv& env;
  Plan plan;
};

}  // namespace lakehand::cdc
