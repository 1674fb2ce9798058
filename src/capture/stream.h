#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/recorder.h"

namespace lakehand::capture {

// CaptureOptions hold globs of table names.
struct CaptureOptions {
  std::vector<std::string> reload;    // `cdc reload` names these.
  std::vector<std::string> skip_gap;  // These go on from the oldest message that their topic still has.
};

// A Backlog is what the source holds for us.
struct Backlog {
  std::string slot;                        // The slot is empty for a broker.
  bool is_active = false;                  // Some process is reading the slot.
  std::optional<std::int64_t> held_bytes;  // The slot keeps this much of the database's log from being removed.
  std::optional<std::int64_t> messages;    // This many offsets lie beyond the checkpoint.
  std::optional<Error> blocked;            // The next capture will stop with this, as for a lost slot.
};

// A ListedTable is a table that the settings select.
struct ListedTable {
  SourceTable table;
  std::optional<Error> refusal;           // This says why it cannot be captured, and what to do.
  std::optional<changes::Format> format;  // A topic's first message looks like this.
};

// A Diagnosis is one of the checks of `doctor`.
struct Diagnosis {
  std::string subject;
  Result<std::string> outcome;  // An error's hint has any SQL for an administrator, one statement to a line.
  bool is_warning = false;      // The error does not keep the other tables from being captured.
};

// A Stream is a database's log or a broker's topics. It connects when it first needs to, stays connected between calls,
// and connects anew after a failure. Only one thread at a time may use it. Errors hold no secret.
class Stream {
 public:
  virtual ~Stream() = default;

  [[nodiscard]] virtual std::string_view kind() const = 0;
  // Records every change that the source had committed when the call began, loads the tables that need it, commits, and
  // acknowledges. `recorder` has just begun, and may hold a checkpoint that another process wrote. What ails one table
  // goes into its CapturedTable::stop, and is no failure. Returns the names of the tables that it loaded.
  // Fails with kTransient if a new connection may help at once, and with kConflict if another process is capturing.
  virtual Result<std::vector<std::string>> Capture(Recorder& recorder, const CaptureOptions& options) = 0;
  // Removes from the source what Capture has made there. Returns a phrase for each, such as "the slot lakehand_shop".
  // `recorder` has just begun.
  virtual Result<std::vector<std::string>> Release(Recorder& recorder, bool dry_run) = 0;

  // These three change nothing, and work while another process is capturing.
  virtual Result<Backlog> Measure(const Checkpoint& checkpoint) = 0;
  virtual Result<std::vector<ListedTable>> ListTables() = 0;
  virtual std::vector<Diagnosis> Diagnose(const Checkpoint& checkpoint) = 0;
};

struct CaptureResult {
  Recorded recorded;
  std::vector<std::string> loaded;
  std::int64_t checkpoint = 0;  // This is Checkpoint::number.
  std::string position;
  std::optional<Backlog> backlog;
  std::int64_t expired_files = 0;
};

// Begins the recorder and has the stream capture. After kTransient it starts again from the checkpoint, a few times.
// The result lacks the backlog and the expired files.
Result<CaptureResult> RunCapture(const Env& env, Stream& stream, Recorder& recorder, const CaptureOptions& options);

}  // namespace lakehand::capture
