#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hudi/table_reader.h"

namespace lakehand::hudi {

// A PendingCommit holds what a job hands to the TableWriter once its files are written: the body of the commit, and the
// job's next state. The last three members become the `content`, `files` and `version` of the next JobState.
struct PendingCommit {
  CommitMetadata commit;
  Json state;
  std::vector<std::string> state_files;
  int state_version = 1;
};

// A TableWriter changes one table, which need not exist yet. Reading and planning need no lease, so a run that finds
// nothing to do, or bad input, leaves no trace. Each method that writes takes the lease, and fails with kConflict if
// anyone has written since Open. Only one thread at a time may use a TableWriter.
class TableWriter : public TableReader {
 public:
  // Reads the lease, the table and the job's state, and writes nothing. `env` and `store` must outlive the writer.
  static Result<std::unique_ptr<TableWriter>> Open(const Env& env, ObjectStore& store, const std::string& location);
  TableWriter(const Env& env, ObjectStore& store, std::string location, std::unique_ptr<Lease> lease);

  // Returns a store that accepts writes and deletes only while the lease is held.
  [[nodiscard]] ObjectStore& store() const { return *store_; }

  // Fails with kConflict if another run holds the lease, and with kUnsupported if TableConfig::CheckWritable does.
  Status CheckCanWrite() const;
  // Returns the oldest pending instant that another engine began, or nullopt. Do not write while there is one.
  Result<std::optional<Instant>> FindForeignPending() const;
  // Settles the write that a dead run of ours left. Completes it if it was decided (LeaseRecord::decided) and no other
  // engine has got in its way since, and otherwise rolls it back.
  Status Recover();
  // Rolls back another writer's pending instant, on the user's word that the writer is dead. Does nothing if the
  // instant is gone, and fails with kUsage if it is completed.
  Status RollBackForeign(const InstantTime& instant);
  // Takes the lease, or makes sure that it is still ours.
  Status Lock();

  // Writes the table's properties, which creates the table if there is none.
  Status SaveConfig(const TableConfig& config);
  // Makes the state that `write` returns current, without a commit. `write` puts its files at StatePath, named after
  // the instant that it is given. The table must exist.
  Status SaveState(const std::function<Result<PendingCommit>(const InstantTime& instant)>& write);
  // Starts an instant, has `write` write its files, and commits them with the state. Returns the instant. The table
  // must exist. After kUnknown the commit may stand, and the next Recover settles it. After any other failure, readers
  // see the table as it was.
  Result<InstantTime> Commit(std::string_view action, std::string_view operation,
                             const std::function<Result<PendingCommit>(const InstantTime& instant)>& write);
  // Writes the metadata file of each of `partitions`, without which Spark does not see the partition. It must be called
  // under the lease, before the data is written.
  Status AddPartitions(const std::set<std::string>& partitions, const InstantTime& instant);

 private:
  // Returns the instant of our own write that `pending` is or rolls back, or nullopt if it is another writer's.
  Result<std::optional<InstantTime>> OwnInstantOf(const Instant& pending) const;
  [[nodiscard]] InstantTime NewInstant() const;
  [[nodiscard]] std::string StagedBodyPath(const InstantTime& instant) const;
  Result<std::string> WriteState(const InstantTime& instant, const PendingCommit& pending_commit, InstantTime commit);
  Status Begin(const InstantTime& instant, std::string_view action, std::string_view operation);
  Status Decide(const InstantTime& instant, std::string_view action, const PendingCommit& pending_commit);
  Status CheckUndisturbed(const InstantTime& instant);
  Status Complete();
  // Returns whether the commit that the lease has decided can still be completed.
  Result<bool> CanStillComplete();
  Status Undo(const InstantTime& instant);

  const Env& env_;
};

}  // namespace lakehand::hudi
