#include "capture/postgres/connection.h"

#include <utility>

namespace lakehand::postgres {
namespace {

// Without row security, a query that it would narrow fails, so no row is left out in silence. The keepalives let the
// server drop the lock and the slot of a process whose machine is gone. Text in SQL_ASCII is checked here, since
// the server's check would end the log of every table at one bad value.
constexpr std::string_view kSessionSettings =
    "SET DateStyle = 'ISO, YMD'; SET TimeZone = 'UTC'; SET IntervalStyle = postgres; SET extra_float_digits = 3;"
    "SET bytea_output = hex; SET lc_monetary = 'C'; SET search_path = ''; SET standard_conforming_strings = on;"
    "SET quote_all_identifiers = off; SET row_security = off; SET lock_timeout = '10s'; SET statement_timeout = 0;"
    "SET idle_in_transaction_session_timeout = 0; SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10;"
    "SET tcp_keepalives_count = 3;"
    "SELECT set_config('client_encoding', 'SQL_ASCII', false) WHERE current_setting('server_encoding') = 'SQL_ASCII';";

Result<SessionPtr> ConnectWithSettings(const Env& env, net::PostgresOptions options) {
  options.insert({{"keepalives_idle", "30"},
                  {"keepalives_interval", "10"},
                  {"keepalives_count", "3"},
                  {"tcp_user_timeout", "60000"}});
  SessionPtr session = LH_TRY(Session::Open(env, options));
  std::string settings(kSessionSettings);
  if (session->server_version() >= 120000) settings += "SET jit = off; SET wal_sender_timeout = '60s';";
  if (session->server_version() >= 140000) settings += "SET idle_session_timeout = 0;";
  if (session->server_version() >= 170000) settings += "SET transaction_timeout = 0;";
  LH_TRY(session->Run(settings));
  return session;
}

std::string BetweenSqlQuotes(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

}  // namespace

Result<SessionPtr> Server::Connect() const {
  net::PostgresOptions ordinary = options;
  ordinary.erase("replication");
  return ConnectWithSettings(env, std::move(ordinary));
}

Result<SessionPtr> Server::ConnectForReplication() const {
  net::PostgresOptions replicating = options;
  replicating["replication"] = "database";
  return ConnectWithSettings(env, std::move(replicating));
}

std::string QuotedName(std::string_view name) { return BetweenSqlQuotes(name, '"'); }

std::string QuotedText(std::string_view text) { return BetweenSqlQuotes(text, '\''); }

}  // namespace lakehand::postgres
