#include "catalog/sql/postgres.h"

#include <utility>

#include "net/postgres.h"
#include "net/retry.h"

namespace lakehand::sql {
namespace {

// Only a busy server is worth waiting for. One that is out of reach most likely has another address.
Error FailureToConnect(const Error& error) {
  if (net::IsPostgresBusy(error)) return error;
  if (error.kind == ErrorKind::kDenied) return error.WithHint("Check the user and password in the catalog's uri.");
  return error.As(ErrorKind::kFailed)
      .WithHint("Check the catalog's uri, and that the server can be reached from here.");
}

Error FailureOfStatement(const Error& error, std::string_view code) {
  // These codes mean that there is no such table, or no such column.
  if (code == "42P01" || code == "42703") return error.As(ErrorKind::kNotFound);
  if (error.kind == ErrorKind::kDenied) {
    return error.WithHint(
        "On iceberg_tables and iceberg_namespace_properties, reading needs SELECT, and writing also needs "
        "INSERT, UPDATE and DELETE.");
  }
  // These codes mean a duplicate key or table, a lock that was not granted, a deadlock or a serialisation failure.
  if (code == "23505" || code == "42P07" || code == "55P03" || code == "40P01" || code == "40001") {
    return error.As(ErrorKind::kConflict).WithHint("Another program is writing to the catalog. Run this again.");
  }
  return error;
}

class Postgres final : public Connection {
 public:
  Postgres(const Env& env, net::PostgresOptions options) : env_(env), options_(std::move(options)) {}

  Result<Reply> Run(const std::string& statement, const Row& parameters) override {
    if (in_transaction_) return Exchange(statement, parameters);
    // Only reads and BEGIN come here, so one that meets a session which the server has closed can be sent again.
    if (session_) {
      Result<Reply> reply = Exchange(statement, parameters);
      if (session_ || !reply.Is(ErrorKind::kTransient)) return reply;
    }
    LH_TRY(net::Retry(env_, [this](net::Backoff& /*backoff*/) { return Open(); }));
    return Exchange(statement, parameters);
  }

  Status Begin() override {
    LH_TRY(Run("BEGIN", {}));
    in_transaction_ = true;
    const auto limited = Run("SET LOCAL lock_timeout = '10s'", {});
    if (limited) return {};
    RollBack();
    return limited.error();
  }

  Status Commit() override {
    const auto reply = Exchange("COMMIT", {});
    in_transaction_ = false;
    if (reply) return {};
    return session_ ? reply.error() : reply.error().As(ErrorKind::kUnknown);
  }

  void RollBack() override {
    if (std::exchange(in_transaction_, false) && !Exchange("ROLLBACK", {})) session_.reset();
  }

  [[nodiscard]] std::string Describe() const override { return net::DescribePostgres(options_); }

 private:
  Status Open() {
    auto session = net::PostgresSession::Open(env_, options_);
    if (!session) return FailureToConnect(session.error());
    session_ = *std::move(session);
    return {};
  }

  // Sends one statement and reads its reply. Drops the session if that has ended.
  Result<Reply> Exchange(const std::string& statement, const Row& parameters) {
    if (!session_) return Fail(ErrorKind::kTransient, "{}: the connection was lost", Describe());
    auto reply = session_->Run(statement, parameters);
    if (reply) return Reply{std::move(reply->rows), reply->changed_rows};
    if (session_->is_open()) return FailureOfStatement(reply.error(), session_->refusal_code());
    session_.reset();
    return reply.error();
  }

  const Env& env_;
  net::PostgresOptions options_;
  std::unique_ptr<net::PostgresSession> session_;
  bool in_transaction_ = false;
};

}  // namespace

Result<std::unique_ptr<Connection>> ConnectPostgres(const Env& env, std::string_view uri) {
  return std::make_unique<Postgres>(env, LH_TRY(net::ParsePostgresUri(uri)));
}

}  // namespace lakehand::sql
