#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "jobs/cdc/ledger.h"
#include "jobs/cdc/merge.h"
#include "jobs/cdc/pipeline.h"
#include "jobs/cdc/target/target.h"

namespace lakehand::cdc {

// BronzeState is the state that lakehand keeps in a bronze table (docs/formats/state.md).
struct BronzeState {
  KeyFormat key;
  std::vector<std::string> order_by;
  bool adopted = false;  // A table is adopted if another writer made it.
  StoredLedger ledger;
  std::vector<DeletesFile> deletes;
  // `reload_instant` is the instant of the last commit that replaced the table because DMS had written its load files
  // again. The ledger's earlier entries no longer affect the table.
  InstantTime reload_instant;
  // No silver day can be rebuilt for a moment up to `reloaded_at_us`, because a reload has replaced what it needs.
  std::int64_t reloaded_at_us = 0;
  // `refill_instant` is the instant of the last reload of any other kind: by `cdc reload`, or for a load within files.
  InstantTime refill_instant;
  // `load` is the start of the last full load that came among the changes, as a snapshot of Debezium does, and not in
  // load files of its own. It may also be a truncate that `truncates` no longer lists.
  changes::LogPoint load;
  // `truncates` are the truncates applied since `load`, oldest first.
  std::vector<changes::LogPoint> truncates;
  // `has_common_spellings` means that UUIDs, times of day and the like are stored in one spelling, whatever their files
  // had. It is the opposite of changes::Source::keeps_spellings.
  bool has_common_spellings = false;
  std::vector<std::string> hashed;        // `hashed` has the folded names of the hashed columns.
  std::string hash_check;                 // `hash_check` tells one hash key from another.
  std::vector<std::string> feed_columns;  // `feed_columns` are the columns of the newest change.
  std::vector<std::string> gone_columns;  // `gone_columns` are the columns that the feed had, and has no longer.
  // If the table is captured, its rows come from the checkpoint's table that `capture_id` names, when that had
  // `capture_since` as its `since`. `capture_missing` counts the lost files that the user has chosen to go without.
  std::string capture_id;
  std::int64_t capture_since = 0;
  std::int64_t capture_missing = 0;

  // Returns the point of the last truncate or load. Changes before it are no part of the table.
  [[nodiscard]] const changes::LogPoint& since() const { return truncates.empty() ? load : truncates.back(); }
  // Returns the instant of the last reload of either kind. A silver day that was built before it may have other rows
  // than the change files give.
  [[nodiscard]] const InstantTime& last_reload() const { return std::max(reload_instant, refill_instant); }
  // Returns whether the table holds the changes of the entry's file, as far as they were not replaced or truncated.
  [[nodiscard]] bool Holds(const LedgerEntry& entry) const {
    return (entry.status == LedgerStatus::kApplied || entry.status == LedgerStatus::kAdopted) &&
           entry.instant >= reload_instant;
  }
};
LH_JSON_STRUCT(BronzeState, key, order_by, adopted, ledger, deletes, reload_instant, reloaded_at_us, refill_instant,
               load, truncates, has_common_spellings, hashed, hash_check, feed_columns, gone_columns, capture_id,
               capture_since, capture_missing)

// Returns the table's state or, if it has none of ours yet, the state that it starts with. Fails with kUsage if it is
// not a bronze table, or is ordered by other columns than the pipeline says.
Result<BronzeState> ReadBronzeState(const Pipeline& pipeline, const TargetTable& bronze);
// Returns whether another writer has made commits and `cdc adopt` has not run.
bool NeedsAdopting(const TargetTable& bronze);
NextState NextStateOf(const BronzeState& state);

std::int64_t NowMs(const Env& env);
// Returns the time before which remembered deletes have expired, in milliseconds since 1970.
std::int64_t ForgetDeletesBeforeMs(const Context& context);

// Returns the pipeline's Rules (rounds/common.h), with keys and values spelt as the table spells them.
Rules RulesOf(const Pipeline& pipeline, const BronzeState& state);
// Returns those Rules with the members of changes::Source that come from the table filled in too, as reading change
// files requires. `schema` has the table's columns, and may be null.
Rules RulesOf(const Pipeline& pipeline, const BronzeState& state, const Ledger& ledger, const SchemaPtr& schema);

// Fails with kUsage if the settings would hash new rows differently from the stored ones. `schema` may be null.
Status CheckHashing(const Pipeline& pipeline, const BronzeState& state, const SchemaPtr& schema);
// Records in `state` which columns the pipeline hashes, and a check value of its hash key, for CheckHashing.
void RecordHashing(const Pipeline& pipeline, BronzeState& state);

}  // namespace lakehand::cdc
