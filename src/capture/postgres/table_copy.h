#pragma once

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

#include "capture/postgres/catalog.h"
#include "capture/postgres/snapshot.h"
#include "changes/captured/file.h"

namespace lakehand::postgres {

// SnapshotSessions lends out sessions that see one snapshot, and opens one when none is idle. It is thread-safe.
class SnapshotSessions {
 public:
  // `snapshot` must outlive this object.
  explicit SnapshotSessions(const Snapshot& snapshot) : snapshot_(snapshot) {}

  Result<SessionPtr> Borrow();
  // Lets go of the locks that the session has taken. Return no session whose last call failed.
  Status Return(SessionPtr session);

 private:
  const Snapshot& snapshot_;
  std::mutex mutex_;
  std::vector<SessionPtr> idle_;
};

using CopySink = std::function<Status(changes::CapturedRows rows)>;

// A TableCopy reads one table of a snapshot, in parts that may run side by side.
class TableCopy {
 public:
  // `table` is as the snapshot sees it. Fails as LayOutRows does.
  static Result<TableCopy> Plan(const Snapshot& snapshot, const Table& table, const changes::Source& source);

  [[nodiscard]] const RowLayout& layout() const { return layout_; }
  [[nodiscard]] std::int64_t parts() const { return parts_; }
  // Passes the rows of a part to `sink`. Part 0 gives a batch even if it has no row.
  Status Run(Session& session, std::int64_t part, const CopySink& sink) const;

 private:
  TableCopy() = default;

  [[nodiscard]] std::string Statement(std::int64_t part) const;
  Status ReadRows(Session& session, std::int64_t part, const CopySink& sink) const;
  Status CheckIsAsInSnapshot(Session& session) const;

  RowLayout layout_;
  Oid oid_ = 0;
  std::string name_;  // The name is quoted for SQL.
  std::string query_;
  std::int64_t parts_ = 1;
  std::int64_t pages_in_a_part_ = 0;
  std::int64_t time_us_ = 0;
  std::string position_;
};

}  // namespace lakehand::postgres
