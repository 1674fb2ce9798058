#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "base/instant_time.h"
#include "base/json.h"
#include "jobs/cdc/state_files.h"

// The ledger records which change files a bronze table has taken in. docs/formats/ledger.md describes how it is stored.
namespace lakehand::cdc {

// A LedgerStatus says what became of a change file.
enum class LedgerStatus : std::uint8_t {
  kApplied,     // An ingest merged its changes into the table.
  kSkipped,     // It was left out, because it is bad or because the user said so.
  kAdopted,     // The table's earlier writer applied it.
  kSuperseded,  // A reload came after it, so the table holds none of its changes.
};

// Returns the name under which a status is stored and shown, such as "applied".
std::string_view NameOf(LedgerStatus status);

// A LedgerEntry records one content of one change file. Times are microseconds since 1970.
struct LedgerEntry {
  std::string path;  // The path is relative to the source.
  std::string content_hash;
  std::string etag;  // The file had this etag when it was last known to have this content.
  LedgerStatus status = LedgerStatus::kApplied;
  std::string reason;   // This says why a skipped file was skipped.
  InstantTime instant;  // The run of this instant took the file in.
  std::int64_t size_bytes = 0;
  std::int64_t modified_us = 0;
  std::int64_t moved_us = 0;  // The file got this time when the whole source was last copied.
  std::int64_t changes = 0;
  std::int64_t unordered_deletes = 0;
  std::int64_t first_event_us = 0;
  std::int64_t last_event_us = 0;
  std::int64_t from_bytes = 0;  // If the file has grown, it was applied before at this size.
  // The file's changes got the time `file_time_us` if they had none of their own. It is 0 in the entries of release
  // 0.1.0 and in adopted ones, whose positions and `newest_us` are unknown.
  std::int64_t file_time_us = 0;
  // The positions and `newest_us` are those of the file's changes::Observations.
  std::string change_position;
  std::string load_position;
  std::int64_t newest_us = 0;

  [[nodiscard]] bool has_positions() const { return file_time_us != 0; }
  [[nodiscard]] const std::string& newest_position() const { return std::max(change_position, load_position); }
};

void to_json(Json& json, const LedgerEntry& entry);
void from_json(const Json& json, LedgerEntry& entry);

// A LedgerSegment is a Parquet file beside the state, with entries that follow each other in the ledger.
struct LedgerSegment {
  std::string name;
  std::int64_t size_bytes = 0;
  std::int64_t entries = 0;
};
LH_JSON_STRUCT(LedgerSegment, name, size_bytes, entries)

// A StoredLedger is the ledger as the job's state holds it. The newest entries are `recent`. A small ledger has the
// others in `file`, and uses no other member. A large one has them in `segments`, oldest first.
struct StoredLedger {
  std::string file;
  std::vector<LedgerEntry> recent;
  std::vector<LedgerSegment> segments;
  std::vector<LedgerEntry> witnesses;  // These few entries stand for all the others (short_ledger.h).
  std::int64_t paths = 0;              // This counts the distinct paths of all entries.
};
LH_JSON_STRUCT(StoredLedger, file, recent, segments, witnesses, paths)

// A FileStamp is the part of an entry that a listing can confirm.
struct FileStamp {
  std::string_view path;
  std::string_view etag;
  std::int64_t size_bytes = 0;
  std::int64_t written_us = 0;  // This is the later of `modified_us` and `moved_us`.
};

// Calls `visit` for each entry of a ledger that has segments, in order. It holds only a batch of them at a time.
Status ForEachStamp(ObjectStore& store, const StateFolder& folder, const StoredLedger& stored,
                    const std::function<void(const FileStamp&)>& visit);

// A Ledger holds a table's entries in memory. It is for one thread at a time.
class Ledger {
 public:
  // Reads the ledger of a table. Fails with kUnsupported if an entry has an unknown status. If `least_path` is set,
  // entries with lesser paths may be left out, and the result must not be saved.
  static Result<Ledger> Load(ObjectStore& store, const StateFolder& folder, const StoredLedger& stored,
                             std::string_view least_path = {});
  // Returns a short ledger, which has the witnesses in place of the segments' entries. Only entries with new paths may
  // be added to it, and none may be replaced.
  static Ledger Short(const StoredLedger& stored);

  [[nodiscard]] bool is_short() const { return is_short_; }
  // Returns the entries in the order in which they were applied. A path whose content has changed has several.
  [[nodiscard]] const std::vector<LedgerEntry>& entries() const { return entries_; }
  void Add(LedgerEntry entry);
  void Replace(std::size_t index, LedgerEntry entry);

  // Returns what the next state must hold, but for the witnesses, which SaveLedger adds. It first writes one new file
  // if the recent entries have become many or an older one has changed. Nothing counts until that state is committed.
  Result<StoredLedger> Save(const StateWriter& to) const;

 private:
  std::vector<LedgerEntry> entries_;
  std::vector<LedgerSegment> segments_;  // A small ledger's file is its one segment.
  std::size_t filed_ = 0;                // The first `filed_` entries are those of the segments, or their witnesses.
  std::size_t first_replaced_ = std::numeric_limits<std::size_t>::max();
  bool is_short_ = false;
  std::int64_t paths_ = 0;  // This is StoredLedger::paths, if the ledger is short.
};

}  // namespace lakehand::cdc
