#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "capture/stream.h"
#include "changes/caveats.h"
#include "jobs/cdc/ledger.h"
#include "jobs/cdc/target/table_format.h"

// These types say what the pipeline's jobs did or, in a dry run, would do.

namespace lakehand::cdc {

struct Written {
  InstantTime instant;  // The instant is empty if nothing was committed.
  std::int64_t files = 0;
  std::int64_t size_bytes = 0;              // `size_bytes` is 0 in a dry run.
  std::int64_t rows = 0;                    // `rows` is 0 in a dry run.
  std::optional<std::int64_t> snapshot_id;  // This is set if the format has such ids.
};

struct Cleaned {
  std::int64_t files = 0;
  std::int64_t size_bytes = 0;
  std::int64_t archived_instants = 0;
  // `stored_bytes` is the size of the data files that are left: on Hudi with their old versions, and on Iceberg those
  // of the current snapshot. It is nullopt if there is no table.
  std::optional<std::int64_t> stored_bytes;
};

struct ChangedColumn {
  std::string name;
  std::string from;  // `from` and `to` are types as Hive spells them.
  std::string to;
};

struct IngestResult {
  std::vector<LedgerEntry> files;  // The files are those that this run took in.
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
  // This is bronze's TableView::version when the run ended. It is empty if IngestOptions::listing was too old.
  std::string table_version;
};

// A DayAction says whether a silver day was copied from bronze, was rebuilt from change files, existed already, or
// could not be rebuilt.
enum class DayAction : std::uint8_t { kCopied, kRebuilt, kExists, kMissed };

struct DayResult {
  Date day;
  DayAction action = DayAction::kExists;
  std::string reason;  // The reason says why a missed day stays missed.
  InstantTime bronze_instant;
  std::optional<Date> built_on;  // `built_on` is the earlier day from which this one was rebuilt, if any.
  Written written;
  Cleaned cleaned;  // `cleaned` is set only for the last day of a run.
};

struct RetainResult {
  std::vector<Date> dropped;
  std::vector<Date> kept;
  InstantTime instant;
  std::optional<std::int64_t> snapshot_id;
  Cleaned cleaned;
};

struct WaitingFile {
  std::string path;
  std::int64_t size_bytes = 0;
  Time modified;
  // The reason says why the next ingest will not apply the file. It is empty if no obstacle is known.
  std::string reason;
};

struct StatusResult {
  InstantTime last_commit;
  std::optional<Time> last_commit_at;
  std::optional<std::int64_t> snapshot_id;
  std::optional<Time> newest_event;
  Duration lag{};  // The lag is the age of the oldest waiting file.
  std::int64_t files = 0;
  std::int64_t size_bytes = 0;
  std::vector<InstantTime> pending_instants;
  std::vector<WaitingFile> waiting;
  std::optional<Error> blocked;  // `blocked` is the error that the next ingest will stop with.
  std::string blocked_by;        // `blocked_by` is the waiting file that the error names, if any.
  std::vector<LedgerEntry> ledger;
  std::vector<Date> days;
  std::int64_t silver_bytes = 0;
};

// A VerifyFinding is a fault that `cdc verify` reports.
struct VerifyFinding {
  std::string table;  // The table is "bronze" or "silver".
  std::string kind;
  std::string message;
};

// A DifferingKey is one whose row in bronze is not the database's.
struct DifferingKey {
  enum class Kind : std::uint8_t { kMissing, kExtra, kChanged };

  Kind kind = Kind::kChanged;
  std::string key;                   // This is a JSON object of the key's columns.
  std::vector<std::string> columns;  // These differ, in a row that has changed.
};

// A SourceComparison is what `cdc verify --against-source` found.
struct SourceComparison {
  std::string position;   // The position is empty unless both sides were read at the same one.
  std::int64_t rows = 0;  // The database has this many.
  std::int64_t differing = 0;
  std::int64_t unsettled = 0;      // These keys differed, but kept changing, so that their feed may only be behind.
  std::vector<DifferingKey> keys;  // These are the first of those that differ.
  std::vector<std::string> columns_left_out;
};

struct VerifyResult {
  std::int64_t files = 0;
  std::int64_t rows = 0;
  std::vector<VerifyFinding> findings;
  std::optional<SourceComparison> source;
};

struct AdoptResult {
  bool was_adopted = false;  // `was_adopted` is set if the table was adopted before this run.
  std::int64_t files_marked = 0;
  std::int64_t files_waiting = 0;
  std::string key_example;
  std::int64_t duplicates = 0;
  std::vector<std::string> duplicate_keys;  // `duplicate_keys` has a few of the keys that are stored more than once.
  bool duplicates_removed = false;
  std::vector<std::string> dropped_indexes;  // The dropped indexes are those of the metadata tables.
  Written written;
};

struct ConvertResult {
  bool was_converted = false;  // Bronze was converted before this run, which only added the days that were missing.
  std::int64_t ledger_files = 0;
  Written written;         // This is bronze's commit.
  std::vector<Date> days;  // This run converted these.
};

// A PipelineResult holds whatever one command did to one pipeline, up to the `error` that stopped it, if any. A
// captured pipeline has one for its source, with `capture` or `released`, and then one for each table.
struct PipelineResult {
  std::string name;
  TableFormat format = TableFormat::kHudi;
  std::optional<IngestResult> ingest;
  std::optional<std::vector<DayResult>> days;
  std::optional<RetainResult> retain;
  std::optional<StatusResult> status;
  std::optional<VerifyResult> verify;
  std::optional<AdoptResult> adopt;
  std::optional<ConvertResult> convert;
  std::optional<capture::CaptureResult> capture;
  std::optional<std::vector<std::string>> released;
  std::optional<Error> error;
};

}  // namespace lakehand::cdc
