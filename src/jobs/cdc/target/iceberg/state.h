#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "iceberg/update/metadata_edit.h"
#include "iceberg/update/metadata_names.h"
#include "jobs/cdc/state_files.h"

// Each commit of a pipeline is one snapshot, whose summary names its StateRecord under iceberg::kPipelineStateKey. The
// table's property of that name says the same, and outlasts the snapshot. docs/formats/iceberg-state.md describes them.

namespace lakehand::cdc {

// This property holds the id and the sequence number of the snapshot that the state goes with, as in 8231/17.
inline constexpr const char* kStateSnapshotKey = "lakehand.cdc.snapshot";
// The snapshot of a rebuilt day names its record under this key. That record lies in iceberg::kPipelineDaysFolder.
inline constexpr const char* kDayStateKey = "lakehand.cdc.day-state";

// A DayRecord says which commit wrote a day of silver. It is void once the day has another number of rows.
struct DayRecord {
  InstantTime instant;
  std::int64_t rows = 0;
};
LH_JSON_STRUCT(DayRecord, instant, rows)

// A StateRecord is one state. Its file is named PREFIX.json, and never changes.
struct StateRecord {
  static constexpr int kLatestVersion = 2;

  int version = 1;  // This is NextState::version.
  InstantTime instant;
  std::int64_t commits = 0;               // The pipeline has made this many commits to the table, this one included.
  std::string own_folder;                 // The pipeline made the table here, where no file was. It may be empty.
  std::string source_location;            // The ledger's paths are relative to this folder.
  std::map<std::string, DayRecord> days;  // The keys are dates. Only a silver table has any.
  std::vector<std::string> files;         // `files` and `content` are those of the NextState.
  Json content;
};
LH_JSON_STRUCT(StateRecord, version, instant, commits, own_folder, source_location, days, files, content)

// `folder` is iceberg::kPipelineStateFolder or iceberg::kPipelineDaysFolder. Each file lies alone in a folder of its
// name, as version-hint.text. Spark's orphan removal spares a folder that begins with an underscore, but Trino's goes
// through the whole location, and spares only that name.
StateFolder IcebergStateFolder(const std::string& location, std::string_view folder);

// Returns a new StateWriter::prefix: the instant, a dash and random digits.
std::string NewStatePrefix(IdGenerator& ids, const InstantTime& instant);
// Returns the instant that the name of a record, or of one of its files, begins with.
InstantTime InstantOfStateName(std::string_view name);
// Returns the greatest instant of any record that the table's properties or snapshots name, or an empty one. Those of
// rebuilt days do not count.
InstantTime NewestStateInstant(const iceberg::TableMetadata& table);

// Fails with kUnsupported for a later version.
Result<StateRecord> ReadStateRecord(ObjectStore& store, const StateFolder& folder, const std::string& name);
// Returns the record's name.
Result<std::string> WriteStateRecord(const StateWriter& to, const StateRecord& record);

// Returns the name of the record of `head`, or else of its nearest ancestor that has one. It is empty if there is none
// among those that the table keeps. `head` may be null.
std::string NearestStateName(const iceberg::TableMetadata& table, const iceberg::Snapshot* head);
// Returns the name of the record that the table's property gives or, without one, NearestStateName of its current
// snapshot.
std::string CurrentStateName(const iceberg::TableMetadata& table);
// Sets the two properties. An empty `name` says that the table has no state.
void SetCurrentState(iceberg::MetadataEdit& edit, const std::string& name, const iceberg::Snapshot& snapshot);

// A Standing says whether the current state describes the rows of the current snapshot.
enum class Standing : std::uint8_t {
  kHolds,    // No commit of ours has been undone or brought back.
  kMoved,    // Another engine has rolled the table back or forward, or has replaced it.
  kUnknown,  // The snapshots that would tell have expired, and so have the metadata files that had them.
};
// The table must have a state. It reads earlier metadata files only where the ancestry has a gap.
Result<Standing> StandingOfState(ObjectStore& store, const iceberg::MetadataFile& table);

}  // namespace lakehand::cdc
