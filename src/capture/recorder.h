#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/env.h"
#include "capture/checkpoint.h"
#include "changes/captured/file.h"

namespace lakehand::capture {

struct Recorded {
  std::int64_t rows = 0;
  std::int64_t files = 0;
  std::int64_t size_bytes = 0;
};

// A Recorder is the only writer of a location's captured files and checkpoint. It holds rows in at most a quarter of
// the memory limit. Add and Commit may be called from many threads at once; every other method needs the recorder to
// itself. After a failure, only Begin may be called.
class Recorder {
 public:
  // Makes no request. `env` and `store` must outlive the recorder.
  Recorder(const Env& env, ObjectStore& store, std::string location, std::string kind);
  ~Recorder();

  // Reads the checkpoint, and abandons all that was not committed. Fails with kUsage if it is of another kind of
  // source, or if there is none and the location holds files.
  Status Begin();
  // Returns the checkpoint as it was last read or committed.
  [[nodiscard]] std::shared_ptr<const Checkpoint> committed() const;
  // Returns what the next commit will store. The recorder keeps its id, number, time and writers, and each table's
  // `since` and `files`. It forgets the writers whose files have all expired or been discarded.
  Checkpoint& next();

  // Holds or writes rows of a table that next() has. Rows that one thread adds keep their order.
  Status Add(const RulesPtr& table, changes::CapturedRows rows);
  // Writes JSON lines about bad messages into the table's folder, where no ingest reads them and nothing deletes them.
  // The file is `name`.jsonl, and writing the same name again replaces it. Returns its path.
  Result<std::string> SetAside(std::string_view table, std::string_view name, std::string_view lines);
  // Returns whether so much has been added, or the last commit is so long ago, that one is due at the next chance.
  [[nodiscard]] bool is_due() const;

  // Writes the rows that are held, calls `edit` on next() if it is set, and then stores the checkpoint, unless nothing
  // has changed. Once it has succeeded, and no sooner, the source may be told so. Fails with kConflict if another
  // process has committed since Begin.
  Status Commit(const std::function<void(Checkpoint&)>& edit = {});
  // Discards every file and held row of these tables, and commits. Their later files count from nothing.
  Status Discard(std::span<const std::string> tables);

  // Returns what has been committed since the last call.
  Recorded TakeRecorded();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace lakehand::capture
