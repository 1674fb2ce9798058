#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "capture/postgres/connection.h"
#include "capture/postgres/rows/lsn.h"

namespace lakehand::postgres {

// A Snapshot is one point of the database, which any number of sessions can read for as long as this object lasts.
class Snapshot {
 public:
  // Makes the slot `name`, which stays. The server first waits for the transactions that are open, however long.
  static Result<std::unique_ptr<Snapshot>> OfNewSlot(const Server& server, const std::string& name);
  // Makes a slot that goes with the snapshot. Fails with kTransient if open transactions hold it up for a minute.
  static Result<std::unique_ptr<Snapshot>> OfTemporarySlot(const Server& server);
  // Takes a snapshot without a slot. Its `lsn` is 0.
  static Result<std::unique_ptr<Snapshot>> OfNow(const Server& server);
  ~Snapshot();

  // The snapshot has exactly the transactions whose commit record starts below this.
  [[nodiscard]] Lsn lsn() const { return lsn_; }
  // Returns the server's time just after the snapshot was taken.
  [[nodiscard]] std::int64_t time_us() const { return time_us_; }
  // Returns a new session in a read-only transaction that sees the snapshot. It is thread-safe.
  [[nodiscard]] Result<SessionPtr> Join() const;

 private:
  explicit Snapshot(Server server) : server_(std::move(server)) {}

  Status MakeSlot(const std::string& slot, bool is_temporary);

  Server server_;
  SessionPtr exporter_;  // The snapshot lasts while this session is left idle.
  std::string name_;
  std::string temporary_slot_;
  Lsn lsn_ = 0;
  std::int64_t time_us_ = 0;
};

}  // namespace lakehand::postgres
