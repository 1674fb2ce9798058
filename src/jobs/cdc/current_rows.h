#pragma once

#include <memory>
#include <string>
#include <vector>

#include "jobs/cdc/bronze.h"
#include "jobs/diff/comparison.h"

namespace lakehand::cdc {

// CurrentRows are the rows that bronze would have after an ingest. They are merged in scratch, and no table is changed.
class CurrentRows {
 public:
  // Opens bronze as it is now. What `context` refers to must outlive the result.
  static Result<std::unique_ptr<CurrentRows>> Open(const Context& context);
  explicit CurrentRows(const Context& context) : context_(context) {}

  // Merges the waiting files, and must be called once, before the other methods. A captured pipeline needs a
  // `checkpoint` that was read after Open. If `until` is not empty, the changes from that position on are left out.
  Status MergeWaiting(std::shared_ptr<const capture::Checkpoint> checkpoint, const std::string& until);

  // Returns the data columns, or null if there are none yet.
  [[nodiscard]] const SchemaPtr& schema() const { return merged_.schema; }
  // Returns the settings by which the table takes in values.
  [[nodiscard]] const changes::Source& source() const { return rules_.source; }
  // Returns the `from` side of a comparison, in the columns `wanted`. This object must outlive the parts. They fail
  // with kConflict if a file has been cleaned since Open.
  [[nodiscard]] std::vector<diff::Part> Parts(const SchemaPtr& wanted) const;

 private:
  Status MergeFiles(const Context& context, const std::string& until);
  Status StartWorkers(const std::vector<ObjectInfo>& waiting);
  Status ReadStored(std::size_t index, const SchemaPtr& wanted, const BatchSink& sink) const;
  Status ReadNew(const NewRows& rows, const SchemaPtr& wanted, const BatchSink& sink) const;

  const Context& context_;
  std::unique_ptr<TargetTable> bronze_;
  BronzeState state_;
  Ledger ledger_;
  MergeBase base_;
  Rules rules_;
  std::unique_ptr<jobs::WorkerPool> workers_;
  Merged merged_;
  FileOpener open_file_;
};

// Returns the checkpoint's entry for a captured pipeline's table. Fails if it has none, or if the table is stopped.
Result<const capture::CapturedTable*> FindRunningTable(const Pipeline& pipeline, const capture::Checkpoint& checkpoint);

}  // namespace lakehand::cdc
