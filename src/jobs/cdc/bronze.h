#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "hudi/table_writer.h"
#include "jobs/cdc/ledger.h"
#include "jobs/cdc/merge.h"
#include "jobs/cdc/pipeline.h"

namespace lakehand::cdc {

// What we keep in a bronze table (docs/formats/state.md).
struct BronzeState {
  hudi::KeyFormat key;
  std::vector<std::string> order_by;
  bool adopted = false;  // another writer made the table
  StoredLedger ledger;
  std::vector<DeletesFile> deletes;
  std::string reload_instant;  // of the last reload; the ledger's earlier entries no longer shape the table
  std::int64_t reloaded_at_us = 0;
  std::string refill_instant;                // of the last commit that made every row again from the change files
  changes::LogPoint load;                    // the start of the last reload that lies within files, not between them
  std::vector<changes::LogPoint> truncates;  // those applied since, oldest first
  bool has_common_spellings = false;         // the opposite of changes::Source::keeps_spellings
  std::vector<std::string> hashed;           // folded names
  std::string hash_check;                    // tells one hash key from another
  std::vector<std::string> feed_columns;     // those of the newest change
  std::vector<std::string> gone_columns;     // those that the feed had, and has no longer

  // Changes before this are no part of the table.
  [[nodiscard]] const changes::LogPoint& since() const { return truncates.empty() ? load : truncates.back(); }
  // A silver day that was built before this commit has other rows than the change files now give.
  [[nodiscard]] const std::string& last_reload() const { return std::max(reload_instant, refill_instant); }
  // Whether the table holds the changes of this file, as far as they were not replaced or truncated.
  [[nodiscard]] bool Holds(const LedgerEntry& entry) const {
    return (entry.status == kApplied || entry.status == kAdopted) && entry.instant >= reload_instant;
  }
};
LH_JSON_STRUCT(BronzeState, key, order_by, adopted, ledger, deletes, reload_instant, reloaded_at_us, refill_instant,
               load, truncates, has_common_spellings, hashed, hash_check, feed_columns, gone_columns)

// For a table that is not ours yet, the state that it starts with.
Result<BronzeState> ReadBronzeState(const Pipeline& pipeline, const hudi::TableWriter& bronze);
// Whether another writer has made commits and `cdc adopt` has not run.
bool NeedsAdopting(const hudi::TableWriter& bronze);
hudi::Draft DraftOf(const BronzeState& state, hudi::CommitMetadata commit = {});

Rules RulesOf(const Pipeline& pipeline, const BronzeState& state);
// The same, for reading change files into a table with this ledger and these columns. `schema` may be null.
Rules RulesOf(const Pipeline& pipeline, const BronzeState& state, const Ledger& ledger, const SchemaPtr& schema);

// Refuses settings under which new rows would be hashed otherwise than the stored ones. `schema` may be null.
Status CheckHashing(const Pipeline& pipeline, const BronzeState& state, const SchemaPtr& schema);
void RecordHashing(const Pipeline& pipeline, BronzeState& state);

}  // namespace lakehand::cdc
