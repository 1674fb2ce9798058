#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/selection.h"
#include "jobs/job.h"

// This file runs a job that reads a table's files on many tables at once. The tables divide the run's memory, threads
// and requests among them by their size, so that small tables run side by side and a large one runs alone.

namespace lakehand::jobs {

// A TableRun is one table's part of a run over many. Only one thread at a time may use it.
class TableRun {
 public:
  virtual ~TableRun() = default;

  // Returns the table's JobEnv. Its limits are the table's share, and its warnings name the table.
  [[nodiscard]] virtual const JobEnv& job() const = 0;
  [[nodiscard]] virtual bool has_warned() const = 0;
  // Loads a table, and widens the share to suit its size. It may wait for other tables to end.
  virtual Result<catalog::LoadedTable> Load(const catalog::TableRef& table) = 0;
  // Widens the share to suit computing on files of this size. It may wait for other tables to end.
  virtual Status Widen(std::int64_t size_bytes) = 0;
};

// An Announce shows a line of progress at once, so that a run which is killed has left it in its log. Calls never
// overlap.
using Announce = std::function<void(std::string_view line)>;

struct ManyTables {
  std::string_view doing;  // `doing` begins the label of the step that counts the tables, as "Copying" does.
  std::vector<std::string> names;
  bool computes = false;  // With `computes`, the job runs rounds of Workload::kCompute, so each table needs a thread.
  Announce announce;      // `announce` may be unset.
  bool in_turn = false;   // With `in_turn`, the tables run one at a time, on the caller's thread.
};

// Calls `body` with the index of each table, from many threads. `body` keeps its own result, and returns a word that
// says how the table ended, or an empty one if that is not worth announcing. Fails if some tables had no turn, as after
// a cancellation.
Status ForEachTable(const JobEnv& job, const ManyTables& tables,
                    const std::function<std::string_view(std::size_t index, TableRun& run)>& body);

// Returns the tables that `selection` covers. Views and the like are left out, each with a warning.
Result<std::vector<catalog::Entry>> SelectTables(const Env& env, const catalog::Selection& selection);

}  // namespace lakehand::jobs
