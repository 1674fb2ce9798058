#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "capture/postgres/connection.h"
#include "capture/postgres/rows/log_decoder.h"
#include "capture/postgres/stream.h"

namespace lakehand::postgres {

// A LogReader is a replication connection that is reading a slot. After a failure it may only be destroyed.
class LogReader {
 public:
  // Asks for the transactions whose commit starts at `from` or later. If the slot is beyond that, the server starts
  // there without a word.
  static Result<std::unique_ptr<LogReader>> Open(const Server& server, const Settings& settings, Lsn from,
                                                 LogHandlers handlers);
  LogReader(const Env& env, SessionPtr session, Lsn from, LogHandlers handlers);
  ~LogReader();

  // Passes whole transactions to the handlers, until the position reaches `target` or `should_pause` says so.
  Status Read(Lsn target, const std::function<bool()>& should_pause);
  // Tells the server that it need not keep what lies before the position.
  Status Acknowledge();

  // Every transaction whose commit starts before the position has been passed on, and no other.
  [[nodiscard]] Lsn position() const { return position_; }
  // Returns whether the server may be about to drop the connection, since it has not heard from us.
  [[nodiscard]] bool has_been_silent() const;
  // Returns whether the last call failed because the server could not send its log.
  [[nodiscard]] bool was_refused() const { return !session_->refusal_code().empty(); }

 private:
  Status Take(std::string_view message);
  Status SendStatus(Lsn flushed, bool wants_reply);

  const Env& env_;
  SessionPtr session_;
  LogDecoder decoder_;
  Lsn position_;
  Lsn acknowledged_;
  Time last_sent_;
};

}  // namespace lakehand::postgres
