#include <algorithm>
#include <cstdlib>
#include <initializer_list>

#include "base/secrets.h"
#include "base/text.h"
#include "base/url_encoding.h"
#include "net/http.h"
#include "net/postgres_connect_impl.h"

namespace lakehand::net {
namespace {

Error BadPostgresUri() {
  return Fail(ErrorKind::kUsage, "expected postgresql://user:password@host:port/database, with libpq's options")
      .WithHint("It must be a URI. Within a user, a password or an option, write @ as %40, and % as %25.");
}

// libpq gives no code for a refused connection, only a message.
bool RefusalSays(std::string_view refusal, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return refusal.contains(phrase); });
}

Error FailureToLogIn(const PGconn* connection, const PostgresOptions& options) {
  const Error error = Fail(ErrorKind::kFailed, "{}: {}", DescribePostgres(options), LibpqFailure(connection));
  if (IsPostgresBusy(error)) return error.As(ErrorKind::kTransient).WithHint("Run the same command again.");
  const std::string_view refusal = PQerrorMessage(connection);
  if (PQconnectionNeedsPassword(connection) != 0)
    return error.As(ErrorKind::kDenied).WithHint("Give the password in PGPASSWORD, in ~/.pgpass or in the URI.");
  if (RefusalSays(refusal, {"authentication failed", "pg_hba.conf"})) {
    return error.As(ErrorKind::kDenied)
        .WithHint(options.contains("password")
                      ? "Check the user and password in the URI, where % is written %25, and pg_hba.conf."
                      : "Check the user, the password in PGPASSWORD or ~/.pgpass, and pg_hba.conf.");
  }
  if (RefusalSays(refusal, {"permission denied", "not permitted to log in", "replication role"})) {
    return error.As(ErrorKind::kDenied).WithHint("Check the user's rights with `lakehand doctor`.");
  }
  const bool is_out_of_reach =
      RefusalSays(refusal, {"Is the server running", "timeout expired", "could not translate host name",
                            "server closed the connection", "terminating connection", "could not receive data",
                            "could not send", "SSL SYSCALL error", "unexpected eof"});
  return error.As(is_out_of_reach ? ErrorKind::kTransient : ErrorKind::kFailed)
      .WithHint("Check the URI, and that the server can be reached from here.");
}

// To libpq, `system` is where its own OpenSSL looks, and a bundled one does not know where this system keeps them.
void NameSystemCertificates(PostgresOptions& options) {
  const auto setting = [&](const char* key, const char* variable) -> std::string {
    if (options.contains(key)) return options.at(key);
    const char* value = std::getenv(variable);
    return value == nullptr ? "" : value;
  };
  if (setting("sslrootcert", "PGSSLROOTCERT") != "system" || std::getenv("SSL_CERT_DIR") != nullptr) return;
  const std::string mode = setting("sslmode", "PGSSLMODE");
  const std::string file = SystemCaFile();
  // libpq refuses `system` with a weaker mode, and must still see it to do so.
  if (file.empty() || (!mode.empty() && mode != "verify-full")) return;
  options["sslrootcert"] = file;
  options["sslmode"] = "verify-full";
}

}  // namespace

// The user and password are split off here, because SQLAlchemy allows a bare / or ? in a password, where libpq would
// take a part of it for a host and print it.
Result<PostgresOptions> ParsePostgresUri(std::string_view uri) {
  PostgresOptions options = {{"connect_timeout", "10"}, {"fallback_application_name", "lakehand"}};
  const std::size_t slashes = uri.find("://");
  if (slashes == std::string_view::npos) return BadPostgresUri();
  std::string_view rest = uri.substr(slashes + 3);
  const std::size_t at = rest.find('@');
  const std::string_view user = rest.substr(0, std::min(at, rest.find(':')));
  if (at != std::string_view::npos && !user.contains('/')) {
    options["user"] = UrlDecode(user);
    if (user.size() < at) options["password"] = UrlDecode(rest.substr(user.size() + 1, at - user.size() - 1));
    const std::string_view login = rest.substr(0, at);
    rest.remove_prefix(at + 1);
    // An @ in an option, as in host:5432/db?user=a@b&password=c, would make a host of what follows it.
    const bool is_in_option =
        login.contains("user=") || login.contains("password=") || rest.substr(0, rest.find('?')).contains('&');
    if (is_in_option || rest.contains('@')) return BadPostgresUri();
  }
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
      PQconninfoParse(fmt::format("postgresql://{}", rest).c_str(), nullptr), PQconninfoFree);
  if (!parsed) return BadPostgresUri();
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) options[option->keyword] = option->val;
  }
  options["client_encoding"] = "UTF8";
  for (const auto& [key, value] : options) {
    if (key.ends_with("password") || key.ends_with("_secret") || key.starts_with("scram_")) RememberSecret(value);
  }
  return options;
}

std::string DescribePostgres(const PostgresOptions& options) {
  const auto part = [&](const char* prefix, const char* key) {
    return options.contains(key) ? prefix + options.at(key) : "";
  };
  return fmt::format("postgresql://{}{}{}", part("", "host"), part(":", "port"), part("/", "dbname"));
}

bool IsPostgresBusy(const Error& error) {
  return RefusalSays(error.message,
                     {"too many clients", "too many connections", "connection slots are reserved",
                      "exceeds max_wal_senders", "exceeds \"max_wal_senders\"", "the database system is"});
}

Result<LibpqConnection> ConnectLibpq(PostgresOptions options) {
  NameSystemCertificates(options);
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (const auto& [key, value] : options) {
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  keys.push_back(nullptr);
  values.push_back(nullptr);
  LibpqConnection connection(PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/0), PQfinish);
  // libpq may have found the password outside the uri, and it is a secret wherever it came from.
  if (const char* password = PQpass(connection.get())) RememberSecret(password);
  if (PQstatus(connection.get()) != CONNECTION_OK || PQsetnonblocking(connection.get(), 1) != 0) {
    return FailureToLogIn(connection.get(), options);
  }
  PQsetNoticeProcessor(connection.get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
  return connection;
}

std::string LibpqFailure(const PGconn* connection) {
  const std::string_view text = PQerrorMessage(connection);
  return std::string(Trim(text.substr(0, text.find('\n'))));
}

}  // namespace lakehand::net
