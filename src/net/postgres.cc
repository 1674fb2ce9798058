#include "net/postgres.h"

#include <algorithm>
#include <utility>

#include <poll.h>

#include "base/text.h"
#include "net/postgres_connect_impl.h"

namespace lakehand::net {
namespace {

constexpr Duration kPostgresTimeout = std::chrono::seconds(60);
constexpr Duration kPostgresPoll = std::chrono::milliseconds(100);

using LibpqAnswer = std::unique_ptr<PGresult, decltype(&PQclear)>;

std::string_view RefusalField(const PGresult* answer, int field) {
  const char* text = PQresultErrorField(answer, field);
  return text == nullptr ? "" : text;
}

PostgresReply PostgresReplyOf(PGresult* answer) {
  PostgresReply reply{.changed_rows = ParseInt(PQcmdTuples(answer)).value_or(0)};
  for (int row = 0; row < PQntuples(answer); ++row) {
    PostgresRow& values = reply.rows.emplace_back(PQnfields(answer));
    for (int column = 0; std::optional<std::string>& value : values) {
      if (PQgetisnull(answer, row, column) == 0) value = PQgetvalue(answer, row, column);
      ++column;
    }
  }
  return reply;
}

bool IsCopyAnswer(const PGresult* answer) {
  const ExecStatusType status = PQresultStatus(answer);
  return status == PGRES_COPY_OUT || status == PGRES_COPY_IN || status == PGRES_COPY_BOTH;
}

// Returns whether the socket became ready.
bool AwaitPostgresSocket(int socket, bool for_writing, Duration most) {
  pollfd request{.fd = socket, .events = static_cast<short>(for_writing ? POLLIN | POLLOUT : POLLIN)};
  return poll(&request, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(most).count())) > 0;
}

// A server that waits for a lock does not notice a closed connection, so it would go on waiting.
void CancelAtServer(PGconn* connection) {
  const std::unique_ptr<PGcancelConn, decltype(&PQcancelFinish)> cancel(PQcancelCreate(connection), PQcancelFinish);
  if (!cancel || PQcancelStart(cancel.get()) == 0) return;
  PostgresPollingStatusType step = PGRES_POLLING_WRITING;
  while (step == PGRES_POLLING_READING || step == PGRES_POLLING_WRITING) {
    if (!AwaitPostgresSocket(PQcancelSocket(cancel.get()), step == PGRES_POLLING_WRITING, std::chrono::seconds(1))) {
      return;
    }
    step = PQcancelPoll(cancel.get());
  }
}

}  // namespace

class PostgresSession::Impl {
 public:
  Impl(const Env& env, std::string name, LibpqConnection connection)
      : env_(env), name_(std::move(name)), version_(PQserverVersion(connection.get())), link_(std::move(connection)) {}

  // Sends a statement, and returns its last answer, or the one that starts a copy.
  Result<LibpqAnswer> Exchange(const std::string& statement, const PostgresRow& parameters, Duration timeout) {
    LH_TRY(BeginCall(timeout));
    // libpq would end a text at its NUL, and so name another table.
    if (statement.contains('\0')) return Fail(ErrorKind::kUnsupported, "PostgreSQL cannot store a NUL character");
    std::vector<const char*> values;
    for (const std::optional<std::string>& value : parameters) {
      if (value && value->contains('\0')) return Fail(ErrorKind::kUnsupported, "PostgreSQL cannot store {:?}", *value);
      values.push_back(value ? value->c_str() : nullptr);
    }
    const int sent = values.empty() ? PQsendQuery(link_.get(), statement.c_str())
                                    : PQsendQueryParams(link_.get(), statement.c_str(), static_cast<int>(values.size()),
                                                        nullptr, values.data(), nullptr, nullptr, 0);
    LH_TRY(Flush(sent));
    return ReadAnswers();
  }

  Result<CopyMessage> ReadCopy(Duration wait) {
    if (!link_) return BeginCall(wait).error();
    int size = TakeCopyData();
    if (size == 0) size = LH_TRY(AwaitCopyData(wait));
    if (size > 0) return CopyMessage{CopyMessage::Kind::kData, {copy_data_.get(), static_cast<std::size_t>(size)}};
    if (size == 0) return CopyMessage{};
    LH_TRY(BeginCall(kPostgresTimeout));
    LH_TRY(FinishCopy(size));
    return CopyMessage{.kind = CopyMessage::Kind::kEnd};
  }

  Status WriteCopy(std::string_view data) {
    LH_TRY(BeginCall(kPostgresTimeout));
    return Flush(PQputCopyData(link_.get(), data.data(), static_cast<int>(data.size())));
  }

  Status EndCopy(Duration timeout) {
    LH_TRY(BeginCall(timeout));
    LH_TRY(Flush(PQputCopyEnd(link_.get(), nullptr)));
    int size = 0;
    while ((size = TakeCopyData()) >= 0) {
      if (size == 0) LH_TRY(AwaitServer(false));
    }
    return FinishCopy(size);
  }

  [[nodiscard]] bool is_open() const { return link_ != nullptr; }
  [[nodiscard]] std::string_view refusal_code() const { return refusal_code_; }
  [[nodiscard]] int version() const { return version_; }

 private:
  Status BeginCall(Duration timeout) {
    refusal_code_.clear();
    began_at_ = env_.clock.Now();
    timeout_ = timeout;
    return link_ ? Status() : Status(Close("the connection was lost"));
  }

  // `queued` is what libpq returned when it was given the bytes.
  Status Flush(int queued) {
    if (queued != 1) return Close(LibpqFailure(link_.get()));
    while (true) {
      const int left = PQflush(link_.get());
      if (left == 0) return {};
      if (left < 0) return Close(LibpqFailure(link_.get()));
      LH_TRY(AwaitServer(true));
    }
  }

  // Waits a moment for the server and reads what it has sent, or gives the call up.
  Status AwaitServer(bool for_writing) {
    // After a cancellation, a call still gets this long from its start, so that a commit or a rollback can end.
    constexpr Duration kGrace = std::chrono::milliseconds(100);
    const Duration waited = env_.clock.Now() - began_at_;
    if (waited > timeout_) {
      CancelAtServer(link_.get());
      return Close(fmt::format("no whole reply in {} s", timeout_ / std::chrono::seconds(1)));
    }
    if (waited > kGrace) LH_TRY(ObeyCancellation());
    AwaitPostgresSocket(PQsocket(link_.get()), for_writing, kPostgresPoll);
    return Consume();
  }

  Status ObeyCancellation() {
    Status going = env_.cancellation.Check();
    if (!going) {
      CancelAtServer(link_.get());
      link_.reset();
    }
    return going;
  }

  Status Consume() {
    if (PQconsumeInput(link_.get()) == 0) return Close(LibpqFailure(link_.get()));
    return {};
  }

  // The server runs no statement after one that it refuses, so a refusal is the last answer.
  Result<LibpqAnswer> ReadAnswers() {
    LibpqAnswer last(nullptr, PQclear);
    while (!last || !IsCopyAnswer(last.get())) {
      while (PQisBusy(link_.get()) != 0) LH_TRY(AwaitServer(false));
      PGresult* next = PQgetResult(link_.get());
      if (next == nullptr) break;
      last.reset(next);
    }
    const ExecStatusType status = PQresultStatus(last.get());
    if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK || IsCopyAnswer(last.get())) return last;
    if (!last || PQstatus(link_.get()) != CONNECTION_OK) return Close(LibpqFailure(link_.get()));
    refusal_code_ = RefusalField(last.get(), PG_DIAG_SQLSTATE);
    return Fail(refusal_code_ == "42501" ? ErrorKind::kDenied : ErrorKind::kFailed, "{}: {}", name_,
                RefusalField(last.get(), PG_DIAG_MESSAGE_PRIMARY));
  }

  // Returns the size of the next message, 0 if it has not yet come, -1 at the end of the copy, and -2 for a failure.
  int TakeCopyData() {
    copy_data_.reset();
    char* data = nullptr;
    const int size = PQgetCopyData(link_.get(), &data, /*async=*/1);
    copy_data_.reset(data);
    return size;
  }

  Result<int> AwaitCopyData(Duration wait) {
    // The server sends each change by itself. Waking for each costs both ends more than the change, so some are left
    // to gather first.
    constexpr Duration kNap = std::chrono::microseconds(250);
    LH_TRY(BeginCall(wait));
    for (bool has_napped = false;; has_napped = true) {
      LH_TRY(ObeyCancellation());
      LH_TRY(Consume());
      const int size = TakeCopyData();
      if (size != 0) return size;
      const Duration left = wait - (env_.clock.Now() - began_at_);
      if (left <= Duration::zero()) return 0;
      if (has_napped) {
        AwaitPostgresSocket(PQsocket(link_.get()), false, std::min(left, kPostgresPoll));
      } else {
        env_.clock.Sleep(kNap);
      }
    }
  }

  // `last_size` is what TakeCopyData last returned.
  Status FinishCopy(int last_size) {
    if (last_size != -1) return Close(LibpqFailure(link_.get()));
    const LibpqAnswer answer = LH_TRY(ReadAnswers());
    if (PQresultStatus(answer.get()) != PGRES_COPY_IN) return {};
    // The server has ended its half of the replication, and waits for ours.
    LH_TRY(Flush(PQputCopyEnd(link_.get(), nullptr)));
    LH_TRY(ReadAnswers());
    return {};
  }

  Error Close(std::string_view reason) {
    link_.reset();
    return Fail(ErrorKind::kTransient, "{}: {}", name_, reason).WithHint("Run the same command again.");
  }

  const Env& env_;
  std::string name_;
  int version_;
  LibpqConnection link_;  // The link is null once the session has ended.
  std::unique_ptr<char, decltype(&PQfreemem)> copy_data_{nullptr, PQfreemem};
  std::string refusal_code_;
  Time began_at_;
  Duration timeout_{};
};

PostgresSession::PostgresSession(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
PostgresSession::~PostgresSession() = default;

Result<std::unique_ptr<PostgresSession>> PostgresSession::Open(const Env& env, const PostgresOptions& options) {
  LH_TRY(env.cancellation.Check());
  LibpqConnection connection = LH_TRY(ConnectLibpq(options));
  auto impl = std::make_unique<Impl>(env, DescribePostgres(options), std::move(connection));
  return std::unique_ptr<PostgresSession>(new PostgresSession(std::move(impl)));
}

Result<PostgresReply> PostgresSession::Run(const std::string& statement, const PostgresRow& parameters,
                                           Duration timeout) {
  const LibpqAnswer answer = LH_TRY(impl_->Exchange(statement, parameters, timeout));
  return PostgresReplyOf(answer.get());
}

Status PostgresSession::StartCopy(const std::string& statement) {
  const LibpqAnswer answer = LH_TRY(impl_->Exchange(statement, {}, kPostgresTimeout));
  if (!IsCopyAnswer(answer.get())) return Fail(ErrorKind::kFailed, "the server has answered without starting a copy");
  return {};
}

Result<CopyMessage> PostgresSession::ReadCopy(Duration wait) { return impl_->ReadCopy(wait); }
Status PostgresSession::WriteCopy(std::string_view data) { return impl_->WriteCopy(data); }
Status PostgresSession::EndCopy(Duration timeout) { return impl_->EndCopy(timeout); }
bool PostgresSession::is_open() const { return impl_->is_open(); }
std::string_view PostgresSession::refusal_code() const { return impl_->refusal_code(); }
int PostgresSession::server_version() const { return impl_->version(); }

}  // namespace lakehand::net
