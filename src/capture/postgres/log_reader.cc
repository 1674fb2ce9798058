#include "capture/postgres/log_reader.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <utility>

#include "capture/postgres/rows/pgoutput_reader.h"

namespace lakehand::postgres {
namespace {

// XLogData is 'w', two LSNs and a time, and then a message of pgoutput. A keepalive is 'k', an LSN, a time and a flag.
constexpr std::size_t kXLogDataHeaderBytes = 25;
constexpr std::size_t kKeepaliveBytes = 18;

constexpr Duration kAskForKeepaliveAfter = std::chrono::milliseconds(200);
// A server that is sorting out a large transaction may answer nothing for minutes.
constexpr Duration kLongestReaderWait = std::chrono::minutes(10);
// This is well below the wal_sender_timeout of our sessions.
constexpr Duration kLongestReaderSilence = std::chrono::seconds(45);

void AppendStatusField(std::string& message, std::uint64_t value) {
  for (int shift = 56; shift >= 0; shift -= 8) message += static_cast<char>(value >> shift);
}

}  // namespace

Result<std::unique_ptr<LogReader>> LogReader::Open(const Server& server, const Settings& settings, Lsn from,
                                                   LogHandlers handlers) {
  SessionPtr session = LH_TRY(server.ConnectForReplication());
  LH_TRY(session->StartCopy(
      fmt::format("START_REPLICATION SLOT {} LOGICAL {} (proto_version '1', publication_names {})",
                  QuotedName(settings.slot), FormatLsn(from), QuotedText(QuotedName(settings.publication)))));
  return std::make_unique<LogReader>(server.env, std::move(session), from, std::move(handlers));
}

LogReader::LogReader(const Env& env, SessionPtr session, Lsn from, LogHandlers handlers)
    : env_(env),
      session_(std::move(session)),
      decoder_(std::move(handlers), std::clamp<std::int64_t>(env.limits.memory_bytes / 16, 1 << 20, 32 << 20)),
      position_(from),
      acknowledged_(from),
      last_sent_(env.clock.Now()) {}

// Closing a connection that has unread data resets it, which could lose the last acknowledgement.
LogReader::~LogReader() {
  const Status ended = session_->EndCopy(std::chrono::seconds(2));
  if (!ended) env_.events.Trace(ended.error().message);
}

Status LogReader::Read(Lsn target, const std::function<bool()>& should_pause) {
  Duration waited{};
  // The position moves only between transactions.
  while (position_ < target) {
    LH_TRY(env_.cancellation.Check());
    const net::CopyMessage message = LH_TRY(session_->ReadCopy(kAskForKeepaliveAfter));
    if (message.kind == net::CopyMessage::Kind::kEnd)
      return Fail(ErrorKind::kTransient, "the server has stopped sending its log");
    if (message.kind == net::CopyMessage::Kind::kNoneYet) {
      waited += kAskForKeepaliveAfter;
      if (waited > kLongestReaderWait) return Fail(ErrorKind::kTransient, "the server has sent nothing for 10 minutes");
      LH_TRY(SendStatus(/*flushed=*/0, /*wants_reply=*/true));
      continue;
    }
    waited = {};
    const Lsn before = position_;
    LH_TRY(Take(message.data));
    if (position_ != before && should_pause()) break;
  }
  return decoder_.Flush();
}

Status LogReader::Take(std::string_view message) {
  if (message.starts_with('w') && message.size() > kXLogDataHeaderBytes) {
    LH_TRY(decoder_.Add(message.substr(kXLogDataHeaderBytes)));
    if (!decoder_.is_in_transaction()) position_ = std::max(position_, decoder_.committed_until());
    return {};
  }
  if (!message.starts_with('k') || message.size() < kKeepaliveBytes)
    return Fail(ErrorKind::kCorrupt, "the server has sent a message that replication does not have");
  const Lsn sent = PgoutputReader(message.substr(1)).Take<Lsn>();
  if (!decoder_.is_in_transaction()) position_ = std::max(position_, sent);
  const bool wants_reply = message[kKeepaliveBytes - 1] != 0;
  return wants_reply ? SendStatus(/*flushed=*/0, /*wants_reply=*/false) : Status();
}

// The flushed LSN moves the slot. It is withdrawn at once, because the server may take any reader that has one for a
// synchronous standby, and every commit would then wait for the next pass.
Status LogReader::Acknowledge() {
  acknowledged_ = position_;
  LH_TRY(SendStatus(acknowledged_, /*wants_reply=*/false));
  return SendStatus(/*flushed=*/0, /*wants_reply=*/false);
}

Status LogReader::SendStatus(Lsn flushed, bool wants_reply) {
  last_sent_ = env_.clock.Now();
  std::string message = "r";
  // These are the LSNs that are written, flushed and applied.
  for (const Lsn lsn : {acknowledged_, flushed, acknowledged_}) AppendStatusField(message, lsn);
  AppendStatusField(message, static_cast<std::uint64_t>(last_sent_.time_since_epoch().count() - kServerEpochUs));
  message += wants_reply ? '\1' : '\0';
  return session_->WriteCopy(message);
}

bool LogReader::has_been_silent() const { return env_.clock.Now() - last_sent_ > kLongestReaderSilence; }

}  // namespace lakehand::postgres
