#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "base/time.h"

namespace lakehand::report {

// An Outcome says how a command ended. The values are the exit codes, which are part of the public interface.
enum class Outcome : std::uint8_t {
  kOk = 0,
  kFailed = 1,
  kUsage = 2,
  kPartial = 3,
  kDrift = 4,
  kRetry = 5,
  kUnknown = 6,
  kInterrupted = 130,  // After SIGTERM the exit code is 143.
};

Outcome OutcomeOf(const Error& error);
// Returns the outcome of a run over several tables, given each table's outcome.
Outcome CombineOutcomes(std::span<const Outcome> outcomes);
// Returns the outcome as the "status" member of our JSON output spells it.
std::string_view StatusName(Outcome outcome);

// Returns {"kind", "message", "hint", "retryable"}, which is the shape of every "error" member in our output.
Json ErrorJson(const Error& error);

// A Metric is one figure about one table.
struct Metric {
  enum class Name : std::uint8_t {
    kRows,
    kRowsWritten,
    kLagSeconds,
    kBytesStored,
    kBytesCopied,
    kFilesCompacted,
    kFilesDeleted,
    kBytesDeleted,
    kDataFiles,
    kSmallFiles,
    kDeleteFiles,
    kSnapshots,
    kBytesToFree,
    kRowsCaptured,
    kHeldLogBytes,
    kWaitingMessages,
  };
  Name name;
  std::string table;
  std::int64_t value = 0;
};

// A Report holds a command's result, both as JSON and as text.
struct Report {
  Outcome outcome = Outcome::kOk;
  // The printer adds "schema_version", "status" and "warnings" to `json`. 64-bit ids in it are strings.
  Json json = Json::object();
  // `text` goes to stdout. It ends with a one-line summary and a line break.
  std::string text;
  // `errors` holds the errors of single tables, each naming its table. They go to stderr, even under --quiet.
  std::vector<Error> errors;
  // `problems` has a sentence for each table that is found wanting without an error, such as one that is stale. Each
  // begins with its table's name. They go to alerts and to the JSON, and to stderr if --quiet hides `text`.
  std::vector<std::string> problems;
  // `already_alerted` holds the messages of the errors and problems that need no alert, because an earlier run or pass
  // has sent one, or a notice does. A watch does not print them again either.
  std::set<std::string> already_alerted;

  std::vector<Metric> metrics;
  // `began` is set for one pass among several. Otherwise the run began with the command.
  std::optional<Time> began;
  // `notices` holds messages that are worth an alert even if nothing has failed, such as that a table has turned stale.
  std::vector<std::string> notices;
  // With `drift_is_in_notices`, the outcome kDrift causes no alert by itself, since `notices` reports any new drift.
  bool drift_is_in_notices = false;
};

}  // namespace lakehand::report
