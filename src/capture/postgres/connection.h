#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "net/postgres.h"

namespace lakehand::postgres {

using Session = net::PostgresSession;
using SessionPtr = std::unique_ptr<Session>;

// A Server opens sessions that spell every value alike, whatever the database's and the role's defaults are. Their
// search path is empty, and they wait only some seconds for a lock. `env` must outlive it and them. It is thread-safe.
struct Server {
  const Env& env;
  net::PostgresOptions options;

  [[nodiscard]] Result<SessionPtr> Connect() const;
  [[nodiscard]] Result<SessionPtr> ConnectForReplication() const;
};

// These quote a name and a text for SQL.
std::string QuotedName(std::string_view name);
std::string QuotedText(std::string_view text);

}  // namespace lakehand::postgres
