#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "changes/caveats.h"
#include "jobs/cdc/ledger.h"

// What the pipeline's jobs did or, in a dry run, would do.

namespace lakehand::cdc {

struct Written {
  std::string instant;  // empty if nothing was committed
  std::int64_t files = 0;
  std::int64_t size_bytes = 0;  // 0 in a dry run
  std::int64_t rows = 0;        // the same
};

struct Cleaned {
  std::int64_t files = 0;
  std::int64_t size_bytes = 0;
  std::int64_t archived_instants = 0;
  std::optional<std::int64_t> stored_bytes;  // of the base files that are left, old versions too; if there is a table
};

struct ChangedColumn {
  std::string name;
  std::string from;  // types as Hive spells them
  std::string to;
};

struct IngestResult {
  std::vector<LedgerEntry> files;  // taken in by this run
  bool reloaded = false;
  bool truncated = false;
  std::int64_t inserted = 0;
  std::int64_t updated = 0;
  std::int64_t deleted = 0;
  std::int64_t late = 0;
  std::vector<std::string> added_columns;
  std::vector<ChangedColumn> changed_columns;
  std::vector<changes::Caveat> caveats;
  Written written;
  Cleaned cleaned;
};

enum class DayAction : std::uint8_t { kCopied, kRebuilt, kExists, kMissed };

struct DayResult {
  Date day;
  DayAction action = DayAction::kExists;
  std::string reason;  // why it stays missed
  std::string bronze_instant;
  std::optional<Date> built_on;  // the earlier day that stood in for the change files before it
  Written written;
  Cleaned cleaned;  // after the last day of a run
};

struct RetainResult {
  std::vector<Date> dropped;
  std::vector<Date> kept;
  std::string instant;
  Cleaned cleaned;
};

struct WaitingFile {
  std::string path;
  std::int64_t size_bytes = 0;
  Time modified;
  std::string reason;  // why the next ingest will not apply it; empty if nothing is known against it
};

struct StatusResult {
  std::string last_commit;
  std::optional<Time> last_commit_at;
  std::optional<Time> newest_event;
  Duration lag{};  // the age of the oldest waiting file
  std::int64_t files = 0;
  std::int64_t size_bytes = 0;
  std::vector<std::string> pending_instants;
  std::vector<WaitingFile> waiting;
  std::optional<Error> blocked;  // what the next ingest will stop with
  std::string blocked_by;        // the waiting file that it names, if any
  std::vector<LedgerEntry> ledger;
  std::vector<Date> days;
  std::int64_t silver_bytes = 0;
};

struct Finding {
  std::string table;  // bronze or silver
  std::string kind;
  std::string message;
};

struct VerifyResult {
  std::int64_t files = 0;
  std::int64_t rows = 0;
  std::vector<Finding> findings;
};

struct AdoptResult {
  bool was_adopted = false;  // before this run
  std::int64_t files_marked = 0;
  std::int64_t files_waiting = 0;
  std::string key_example;
  std::int64_t duplicates = 0;
  std::vector<std::string> duplicate_keys;  // a few
  bool duplicates_removed = false;
  std::vector<std::string> dropped_indexes;  // of the metadata tables
  Written written;
};

// Whatever one command did to one pipeline, as far as it came.
struct PipelineResult {
  std::string name;
  std::optional<IngestResult> ingest;
  std::optional<std::vector<DayResult>> days;
  std::optional<RetainResult> retain;
  std::optional<StatusResult> status;
  std::optional<VerifyResult> verify;
  std::optional<AdoptResult> adopt;
  std::optional<Error> error;
};

}  // namespace lakehand::cdc
