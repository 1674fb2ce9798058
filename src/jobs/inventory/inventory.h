#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/selection.h"
#include "jobs/inventory/rows.h"
#include "jobs/job.h"

namespace lakehand::inventory {

// An AgeLimit says that a table is stale once its rows have not changed for longer than `max_age`.
struct AgeLimit {
  Duration max_age{};
  bool any_commit = false;  // With `any_commit`, a commit that changes no rows keeps the table fresh too.
};

struct FreshnessRule {
  catalog::Pattern tables;
  AgeLimit limit;
};

struct OutputNames {
  catalog::TableRef inventory;
  catalog::TableRef state;
};

struct Request {
  catalog::Selection tables;
  std::optional<OutputNames> into;       // If `into` is nullopt, the run only reports.
  std::vector<FreshnessRule> freshness;  // The first rule that matches a table overrides `max_age`.
  std::optional<Duration> max_age;
  // `adopt` takes over output tables that a Spark job wrote. Their rows are taken to describe the tables of the
  // pattern's one namespace.
  bool adopt = false;
  bool with_history = false;
};

// Change says how a table has changed since the last run with the same output tables.
enum class Change : std::uint8_t { kNew, kChanged, kUnchanged, kDropped, kFailed, kSkipped };

// FreshnessChange says whether a table has just turned stale or recovered. Each change is reported by the one run that
// commits it, so never by a run without output tables or by a dry run.
enum class FreshnessChange : std::uint8_t { kNone, kTurnedStale, kRecovered };

// ReadabilityChange says whether a table has just become unreadable, or readable again. It is reported as a
// FreshnessChange is.
enum class ReadabilityChange : std::uint8_t { kNone, kTurnedUnreadable, kRecovered };

struct InventoriedTable {
  std::string table;  // The table is named as catalog:namespace.table.
  Change change = Change::kUnchanged;
  TableState state;
  std::optional<AgeLimit> limit;
  std::string skip_reason;     // `skip_reason` is set with kSkipped.
  std::optional<Error> error;  // `error` is set with kFailed, and names the table.
  FreshnessChange freshness_change = FreshnessChange::kNone;
  ReadabilityChange readability_change = ReadabilityChange::kNone;
  // `renamed_from` is the name that this name's table had in the last run, and `renamed_to` is the present name of the
  // table that this name held then. `change` and `state` still describe the name, so a former name counts as dropped.
  std::optional<std::string> renamed_from;
  std::optional<std::string> renamed_to;
  // `history` is filled if the request asks for it. With output tables, it covers all that the inventory holds of the
  // table.
  History history;

  // Returns whether the name holds no table because its table was renamed.
  [[nodiscard]] bool IsFormerName() const { return change == Change::kDropped && renamed_to; }

  // Returns the time from which the table's age is counted, or nullopt if it has no current snapshot.
  [[nodiscard]] std::optional<Time> AgeCountedFrom() const {
    return limit && limit->any_commit ? state.last_commit_at : state.last_data_at;
  }
};

struct InventoryResult {
  std::vector<InventoriedTable> tables;  // The tables are in the order of their names.
  // In a dry run, `inventory_written` and `state_written` say whether those tables would be written.
  bool inventory_written = false;
  bool state_written = false;
  std::vector<std::string> adopted;  // `adopted` names the output tables that this run took over.
  // `state_error` says why the state table was not written. The inventory is committed all the same, and the next run
  // catches up.
  std::optional<Error> state_error;
};

// Examines the selected tables, and writes the output tables if the request names them. A table that cannot be read has
// the error in its own result. A failed listing, or a failed commit of the inventory, fails the run.
Result<InventoryResult> Run(const jobs::JobEnv& job, const Request& request);

}  // namespace lakehand::inventory
