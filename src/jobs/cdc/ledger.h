#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "storage/object_store.h"

// Which change files a bronze table has taken in. docs/formats/ledger.md describes how it is stored.

namespace lakehand::cdc {

inline constexpr std::string_view kApplied = "applied";
inline constexpr std::string_view kSkipped = "skipped";
inline constexpr std::string_view kAdopted = "adopted";        // applied by the table's earlier writer
inline constexpr std::string_view kSuperseded = "superseded";  // older than a reload

struct LedgerEntry {
  std::string path;  // relative to the source
  std::string content_hash;
  std::string stamp;  // the store's, when the content was last known to be this
  std::string status;
  std::string reason;   // for a skipped file
  std::string instant;  // of the run that took it in
  std::int64_t size_bytes = 0;
  std::int64_t modified_us = 0;
  std::int64_t moved_us = 0;  // the time that the file got when the whole source was last copied
  std::int64_t changes = 0;
  std::int64_t unordered_deletes = 0;
  std::int64_t first_event_us = 0;
  std::int64_t last_event_us = 0;
  std::int64_t from_bytes = 0;  // of a file that has grown, the size at which it was applied before
  // The time that its changes got if they had none. It is 0, and the three below are unknown, in the entries of
  // release 0.1.0 and in adopted ones.
  std::int64_t file_time_us = 0;
  std::string change_position;  // these three as in changes::Observations
  std::string load_position;
  std::int64_t newest_us = 0;

  [[nodiscard]] bool has_positions() const { return file_time_us != 0; }
  [[nodiscard]] const std::string& newest_position() const { return std::max(change_position, load_position); }
};
LH_JSON_STRUCT(LedgerEntry, path, content_hash, stamp, status, reason, instant, size_bytes, modified_us, moved_us,
               changes, unordered_deletes, first_event_us, last_event_us, from_bytes, file_time_us, change_position,
               load_position, newest_us)

// The newest entries are kept in the job's state itself, and the others in one Parquet file beside it.
struct StoredLedger {
  std::string file;
  std::vector<LedgerEntry> recent;
};
LH_JSON_STRUCT(StoredLedger, file, recent)

class Ledger {
 public:
  static Result<Ledger> Load(ObjectStore& store, const std::string& location, const StoredLedger& stored);

  // In source order. A path whose content has changed occurs more than once.
  [[nodiscard]] const std::vector<LedgerEntry>& entries() const { return entries_; }
  void Add(LedgerEntry entry) { entries_.push_back(std::move(entry)); }
  void Replace(std::size_t index, LedgerEntry entry);

  // Writes a new file, named after `instant`, if the recent entries have become many or an older one has changed.
  Result<StoredLedger> Save(ObjectStore& store, const std::string& location, const std::string& instant) const;

 private:
  std::vector<LedgerEntry> entries_;
  std::string file_;
  std::size_t filed_ = 0;  // how many entries the file holds
  bool file_is_stale_ = false;
};

}  // namespace lakehand::cdc
