#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/cdc/merge.h"
#include "jobs/cdc/pipeline.h"
#include "jobs/cdc/results.h"
#include "jobs/cdc/state_files.h"
#include "jobs/cdc/target/row_format.h"
#include "jobs/cdc/target/stored_files.h"

// A target is a table format that a pipeline writes. The pipeline's steps know a table only as a TargetTable, and their
// tasks only through row_format.h and stored_files.h.

namespace lakehand::cdc {

// A TableView is what is known of an opened table without a request.
struct TableView {
  std::string name;         // The name is the one for messages.
  std::string_view format;  // This names the format in messages, as "Hudi" does.
  bool exists = false;
  bool has_day_columns = false;             // The table's schema has kDayColumns, which the format fills.
  InstantTime last_commit;                  // This is empty if there has been none.
  std::vector<InstantTime> pending;         // These commits have begun, and are not complete.
  std::optional<std::int64_t> snapshot_id;  // This is the current snapshot, if the format has such ids.
  bool keeps_defaults = false;              // A new column's default reaches the older rows.
  StateFolder state_folder;
  // This is set if the state is lost or no longer describes the rows, as after another engine has undone a commit. It
  // names a way on.
  std::optional<Error> state_fault;
  // The version changes whenever the table's rows or its state may have. It is empty if that cannot be told.
  std::string version;
};

// A StoredDay describes one day of silver.
struct StoredDay {
  std::int64_t files = 0;
  std::int64_t size_bytes = 0;
  // This is the instant of the commit that wrote all the day's rows. It is empty unless there is known to be one.
  InstantTime instant;
};
using Days = std::map<Date, StoredDay>;

enum class Operation : std::uint8_t {
  kStateOnly,
  kUpsert,      // The base is the table itself, which gets the merge.
  kReplaceAll,  // The table's rows become those of the base after the merge.
  kReplaceDay,  // The rows of one day of silver become those of the base after the merge.
  kDropDays,
};

// A TableWrite describes one commit. It owns nothing that it points to.
struct TableWrite {
  Operation operation = Operation::kStateOnly;
  KeyFormat key;     // A table that does not exist yet is made with this key.
  SchemaPtr schema;  // This is the table's next schema. It may be null if no row is written.
  // The next three are set if rows are written. The workers are those of the merge.
  jobs::WorkerPool* workers = nullptr;
  const MergeBase* base = nullptr;
  const Merged* merged = nullptr;
  bool rewrites_every_file = false;  // TargetTable::NeedsRewriting has said so.
  std::vector<Date> days;            // These are the days to drop, or the one to replace.
  // The commit keeps these for people to read.
  std::map<std::string, std::string> notes;
  // This is set if the base is all of that snapshot of bronze, and the merge is empty.
  std::optional<std::int64_t> copied_snapshot_id;
  // If TableView::keeps_defaults, these are the columns' defaults by name, as ParseLiteral reads them.
  std::map<std::string, std::string> defaults;
  InstantTime after;  // A first commit whose state comes from another table gets a later instant than this.
};

// A StateBuilder writes the files of the next state, and returns it. It is called once the rows are written, and at
// most once for each Commit. If that is rejected, the next one has the same instant and another prefix.
using StateBuilder = std::function<Result<NextState>(const StateWriter& to)>;

// A TargetTable is one of a pipeline's tables, which need not exist, as it was opened or as its own last commit left
// it. Only one thread at a time may use it. In a dry run no method writes.
class TargetTable {
 public:
  virtual ~TargetTable() = default;

  [[nodiscard]] virtual TableView view() const = 0;
  // Returns the NextState::content of the last commit, or null if there is none.
  [[nodiscard]] virtual const Json& state() const = 0;
  [[nodiscard]] virtual RowFormatSpec row_format() const = 0;

  // Returns the columns in the types of changes::Changes, or null if there are none yet. Fails with kUnsupported if we
  // cannot write them.
  virtual Result<SchemaPtr> ReadSchema() = 0;
  // Returns whether the stored files must be written again before the table can go from one schema to the other.
  // `stored` may be null.
  [[nodiscard]] virtual bool NeedsRewriting(const SchemaPtr& stored, const SchemaPtr& next) const = 0;
  // Returns the live files of the whole table, or of one of its ListDays.
  virtual Result<LiveFiles> ListFiles(std::optional<Date> day) = 0;
  virtual Result<Days> ListDays() = 0;

  // Starts the workers that merge and write for this table. It must outlive them.
  virtual Result<std::unique_ptr<jobs::WorkerPool>> StartWorkers() = 0;
  // Writes the rows, and commits them together with the state. It creates the table if need be. After kUnknown the
  // commit may stand, and after any other failure readers see the table as it was. A dry run only counts the files.
  virtual Result<Written> Commit(const TableWrite& write, const StateBuilder& build_state) = 0;
  // Runs the follow-ups, which every run finishes whether or not it committed. If deleting is denied, that is only a
  // warning. So is any other failure to delete a file, unless `must_clean` is set.
  virtual Result<Cleaned> FollowUp(bool must_clean) = 0;
  // Adds the table's files, rows and faults to `result`. The table must exist.
  virtual Status Verify(VerifyResult& result) = 0;

  // A format overrides those of the remaining methods that it needs.
  //
  // Call it after kConflict. Returns true if other engines have changed the table's files and nothing else that the run
  // depends on. The table is then at their last commit, and the run may find its keys again and commit.
  virtual Result<bool> CatchUp() { return false; }
  // Keeps the live files from being cleaned for as long as this object lasts. It may move to a later commit.
  virtual Status Pin() { return {}; }
  // Puts back the settings that a table which we made has lost. The table must exist.
  virtual Status RestoreSettings(const KeyFormat& /*key*/) { return {}; }
  // Returns how another engine's table spells the `configured` key, and may set `example` to one of its keys. `base`
  // has all its files.
  virtual Result<KeyFormat> LearnKeyFormat(const MergeBase& /*base*/, const KeyFormat& configured,
                                           std::string& /*example*/) {
    return configured;
  }
  // Deletes the indexes that we would not keep up to date, and returns their names. The table must exist.
  virtual Result<std::vector<std::string>> DropIndexes() { return std::vector<std::string>(); }
};

struct OpenOptions {
  // `roll_back` is a dead writer's pending instant to remove, from whichever of the pipeline's tables has it.
  std::optional<InstantTime> roll_back;
  // With `reloads`, the caller makes every row again, so a ledger that is ahead of the rows is no fault.
  bool reloads = false;
  bool adopts = false;         // The caller takes the table over, and must leave its history whole.
  bool allow_indexes = false;  // The caller will call DropIndexes.
};

// For these functions, the pipeline must have the tier. What `context` refers to must outlive the table.
//
// Opens a table, and writes nothing.
Result<std::unique_ptr<TargetTable>> OpenForReading(const Context& context, Tier tier);
// Opens a table, and settles what a dead run left. Fails if the table cannot be written at this moment, or does not
// match the pipeline.
Result<std::unique_ptr<TargetTable>> OpenForWriting(const Context& context, Tier tier, const OpenOptions& options = {});

// Returns the TableView::version that bronze would have if it were opened now, in at most three requests. `store` need
// not reach a table that has a catalog.
Result<std::string> ReadBronzeVersion(const Env& env, ObjectStore& store, const Pipeline& pipeline);

// A SilverSurvey is what `cdc status` shows of silver.
struct SilverSurvey {
  Days days;
  std::vector<InstantTime> pending;
};
Result<SilverSurvey> SurveySilver(const Context& context);

}  // namespace lakehand::cdc
