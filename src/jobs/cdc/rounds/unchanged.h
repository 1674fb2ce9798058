#pragma once

// Debezium sends a placeholder for a large value that an update did not change. The row then keeps the value that it
// had, whether that is in the table or earlier in the batch.

#include <span>
#include <string>
#include <vector>

#include "jobs/cdc/rounds/common.h"
#include "jobs/cdc/target/stored_files.h"
#include "merge/resolution.h"
#include "merge/row_slices.h"

namespace lakehand::cdc {

// RowLocations says where earlier rows can be read again: in the row slices in scratch, and in the stored files.
struct RowLocations {
  // The schema has any RowFormatSpec::key_column and then the data columns, packed by merge::PackSchema.
  std::string schema;
  std::vector<merge::RowSlice> slices;
  std::vector<StoredFile> stored;
  ReadingSpec reading;
  std::uint32_t filled_split = 0;  // `filled_split` is the split number that the filled rows get.
};
LH_JSON_STRUCT(RowLocations, schema, slices, stored, reading, filled_split)

// A RowRef identifies a row of a stored file or, unless `is_stored`, a row saved in scratch.
struct RowRef {
  bool is_stored = false;
  std::uint32_t split = 0;
  std::uint32_t slot = 0;
  std::int32_t partition = 0;

  static RowRef Of(const merge::RowVersion& version);
  [[nodiscard]] merge::RowId id() const { return {split, slot}; }
};
LH_JSON_STRUCT(RowRef, is_stored, split, slot, partition)

// A RowVersions lists a row that has placeholders, and then the earlier rows that may hold the real values, newest
// first.
struct RowVersions {
  std::vector<RowRef> rows;
  // `key_change` is the log position of the last of `rows`, if that row may have had another key before.
  std::string key_change;
  std::int64_t row_id = kNoRowId;  // The filled row inherits this lasting id.
};
LH_JSON_STRUCT(RowVersions, rows, key_change, row_id)

// An OldKey is a row that was deleted at the log position of a key change. `removal` is the change that deleted it.
struct OldKey {
  std::string position;
  RowRef removal;
  RowVersions versions;
};
LH_JSON_STRUCT(OldKey, position, removal, versions)

// Filled holds the rows that FillUnchanged has saved, and counts the values that it could not be sure of.
struct Filled {
  std::vector<merge::RowSlice> slices;
  changes::Caveats caveats;
};
LH_JSON_STRUCT(Filled, slices, caveats)

// Saves the first row of each RowVersions in scratch again, with the newest real value in place of each placeholder.
// Where there is no real value, the placeholder stays, and is counted.
Result<Filled> FillUnchanged(const jobs::TaskContext& context, const RowLocations& locations,
                             std::vector<RowVersions> histories);

// Appends to each RowVersions the versions that its row had under earlier keys, which it finds in `old_keys`.
void FollowKeyChanges(std::span<RowVersions> histories, std::vector<OldKey> old_keys);

// The FillRound runs FillUnchanged for rows that changed their key. No resolve task can do that, because the two keys
// fall into different buckets.
class FillRound {
 public:
  using Plan = RowLocations;
  using Task = std::vector<RowVersions>;
  using Output = Filled;
  static constexpr std::string_view kName = "cdc.fill";
  static constexpr jobs::Workload kWorkload = jobs::Workload::kCompute;

  static Result<std::shared_ptr<FillRound>> Prepare(const jobs::TaskContext& context, Plan plan);
  Result<Output> Run(const Task& task) const;

  const jobs::TaskContext& context;
  Plan plan;
};

}  // namespace lakehand::cdc
