#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "capture/postgres/rows/lsn.h"
#include "capture/postgres/rows/types.h"
#include "capture/tables.h"
#include "changes/captured/file.h"

namespace lakehand::postgres {

struct LogTarget {
  capture::RulesPtr rules;
  Lsn from = 0;  // The table's load has every transaction whose commit record starts below this.
};

struct LogHandlers {
  // This is asked whenever the log describes a relation. The changes of one without a target are left out.
  std::function<std::optional<LogTarget>(Oid relation)> find_target;
  TypeFinder find_type;
  std::function<Status(const capture::RulesPtr& table, changes::CapturedRows rows)> add;
  // This says that a change cannot be captured, as when its identity lacks the key. The table's later ones are left
  // out.
  std::function<void(const capture::TableRules& table, const Error& why)> give_up;
};

// A LogDecoder turns the messages of pgoutput, in its protocol 1 with values as text, into rows. It serves one
// connection.
class LogDecoder {
 public:
  // The rows that it holds take about `held_bytes` at most, whatever the size of a transaction.
  LogDecoder(LogHandlers handlers, std::int64_t held_bytes);
  ~LogDecoder();

  // Takes one message, without the header of XLogData. Fails with kCorrupt if it is malformed, and as a handler does.
  Status Add(std::string_view message);
  // Passes on all the rows that it holds.
  Status Flush();

  [[nodiscard]] bool is_in_transaction() const;
  // Returns the end of the last commit record, or 0.
  [[nodiscard]] Lsn committed_until() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace lakehand::postgres
