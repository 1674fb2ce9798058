#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/env.h"

namespace lakehand::net {

// PostgresOptions are libpq's. What they leave out follows its conventions, such as PGPASSWORD and ~/.pgpass.
using PostgresOptions = std::map<std::string, std::string>;

// Reads postgresql[+driver]://user:password@host:port/database?option=value, and remembers its secrets. Fails with
// kUsage if `uri` is malformed. No error quotes it.
Result<PostgresOptions> ParsePostgresUri(std::string_view uri);
// Returns postgresql://host:port/database, for messages.
std::string DescribePostgres(const PostgresOptions& options);
// Returns whether PostgresSession::Open failed because the server is full, starting or stopping.
bool IsPostgresBusy(const Error& error);

using PostgresRow = std::vector<std::optional<std::string>>;

struct PostgresReply {
  std::vector<PostgresRow> rows;
  std::int64_t changed_rows = 0;
};

struct CopyMessage {
  enum class Kind : std::uint8_t { kData, kNoneYet, kEnd };

  Kind kind = Kind::kNoneYet;
  std::string_view data;  // The data is a row of COPY, or a message of replication. It lasts until the next call.
};

// A PostgresSession is one connection, for one thread at a time. Errors name the server. A lost connection, a timeout
// and a server that is out of reach, full, starting or stopping are kTransient; a refused login or right is kDenied;
// any other refusal is kFailed. Each wait obeys a cancellation, but for that of Open, which ends at `connect_timeout`.
// A statement that is given up is cancelled at the server, and ends the session.
class PostgresSession {
 public:
  // `env` must outlive the session.
  static Result<std::unique_ptr<PostgresSession>> Open(const Env& env, const PostgresOptions& options);
  ~PostgresSession();

  // Runs a statement. Without parameters it uses the simple protocol, which is all that a replication connection has.
  // It may then be several statements, and the reply is the last one's.
  Result<PostgresReply> Run(const std::string& statement, const PostgresRow& parameters = {},
                            Duration timeout = std::chrono::seconds(60));
  // Runs COPY TO STDOUT or START_REPLICATION, up to its first data.
  Status StartCopy(const std::string& statement);
  // Waits at most `wait` for the next message. After kEnd the session takes statements again.
  Result<CopyMessage> ReadCopy(Duration wait);
  // Sends a message of replication, and returns once it has left.
  Status WriteCopy(std::string_view data);
  // Ends replication, and drops the messages that still come. Once it has succeeded, the server has read all that was
  // written and has let go of the slot. Fails with kTransient, and ends the session, if that takes over `timeout`.
  // Only a new session can replicate again.
  Status EndCopy(Duration timeout = std::chrono::seconds(10));

  [[nodiscard]] bool is_open() const;
  // Returns the SQLSTATE of the last call's refusal, or an empty string.
  [[nodiscard]] std::string_view refusal_code() const;
  // Returns a number such as 150018.
  [[nodiscard]] int server_version() const;

 private:
  class Impl;
  explicit PostgresSession(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace lakehand::net
