#pragma once

#include <memory>
#include <string>

#include <libpq-fe.h>

#include "net/postgres.h"

namespace lakehand::net {

using LibpqConnection = std::unique_ptr<PGconn, decltype(&PQfinish)>;

// Logs in, and fails as PostgresSession::Open does. The connection never blocks, and drops the server's notices.
Result<LibpqConnection> ConnectLibpq(PostgresOptions options);

// Returns the first line of libpq's account of the last failure.
std::string LibpqFailure(const PGconn* connection);

}  // namespace lakehand::net
