#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "jobs/inventory/output_table.h"
#include "jobs/inventory/rows.h"
#include "jobs/inventory/sorted_rows.h"

namespace lakehand::inventory {

using States = std::map<TableKey, TableState>;

// Outputs holds the inventory and its state table for one run. Changes are detected against the state that is attached
// to the inventory's snapshot, so one commit holds both the rows and the state. The state table is a copy of that
// state, made afterwards.
class Outputs {
 public:
  // Opens both tables, and reads the states that the last run left. `env` must outlive the result.
  static Result<std::unique_ptr<Outputs>> Open(const Env& env, const catalog::TableRef& inventory,
                                               const catalog::TableRef& state, const std::optional<Origin>& adopt);
  Outputs(const Env& env, OutputTable inventory, OutputTable state);

  // Returns the names of the output tables that this run takes over from another job.
  [[nodiscard]] std::vector<std::string> BeingAdopted() const;
  [[nodiscard]] std::string state_name() const { return state_.table().Describe(); }
  // Returns the tables' states as the last run left them.
  [[nodiscard]] const States& earlier() const { return earlier_; }
  // Both forms of IsOutput return whether a table is the inventory or the state table, under whatever name.
  [[nodiscard]] bool IsOutput(const catalog::Catalog& catalog, const catalog::Entry& entry) const;
  [[nodiscard]] bool IsOutput(const iceberg::TableMetadata& metadata) const;

  // Takes the rows of a changed table, for CommitInventory. It is thread-safe.
  Status Add(const TableKey& key, const iceberg::TableMetadata& metadata);

  // Passes to `sink` the inventory's stored rows that no added row replaces, marked as expired or no longer current
  // where that applies. Call it after the last Add.
  Status ReadKeptRows(const States& states, const iceberg::FlatRowSink& sink) const;

  // Returns whether the inventory needs a commit in order to hold the added rows and `states`.
  [[nodiscard]] bool InventoryIsBehind(const States& states) const;
  // Commits the added rows, with `states` attached to the snapshot. Of the earlier rows, it writes again those that
  // share a file with a changed table's. Call it only once.
  Status CommitInventory(const States& states);
  // Returns whether the state table is not a copy of the state that is attached to the inventory.
  [[nodiscard]] bool StateTableIsBehind() const;
  Status CommitStateTable(const States& states);

 private:
  struct Added {
    std::string uuid;
    std::vector<std::int64_t> snapshot_ids;  // The ids are sorted.
  };

  Status ReadEarlierStates();
  Status RestoreFreshness();
  // Brings an earlier row up to date. Returns false if an added row takes its place.
  [[nodiscard]] bool UpdateEarlierRow(EarlierRow row, const States& states, Time now) const;
  Status ReadKeptRowsOf(std::span<const iceberg::ManifestEntry> files, const States& states,
                        const iceberg::FlatRowSink& sink) const;
  // Returns the inventory's data files whose rows must be written again.
  Result<std::vector<iceberg::ManifestEntry>> FilesToReplace(const States& states) const;

  const Env& env_;
  OutputTable inventory_;
  OutputTable state_;
  States earlier_;
  // `attachment_` names the attachment of the inventory's newest commit, if this job made that commit.
  std::optional<std::string> attachment_;

  SortedRows new_rows_;
  std::mutex mutex_;  // Within Add, `mutex_` guards `added_`.
  std::map<TableKey, Added> added_;
};

}  // namespace lakehand::inventory
