#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "jobs/cdc/inbox.h"
#include "jobs/cdc/ingest.h"
#include "jobs/cdc/restart.h"

namespace lakehand::cdc {

// An Intake is the files of one ingest: the new ones, and after a truncate or for a reload, those of the ledger that
// are read again. It keeps their entries until they go into the ledger.
class Intake {
 public:
  // All but `state` outlive the intake.
  Intake(const Context& context, const Inbox& inbox, const BronzeState& state, Ledger& ledger);

  // Makes an entry for each waiting file.
  Status TakeWaiting(const IngestOptions& options);
  // Drops the entries of the new files that were to be read.
  void LeaveWaiting();
  void KeepFirst(std::int64_t size_bytes);
  // Reads again each file of the table that may have changes from `since` on, and returns those that are gone.
  std::vector<const LedgerEntry*> ReadAgain(const changes::LogPoint& since);
  // For a reload: the table will hold none of the ledger's files but those that are read again.
  void ForgetOthers();

  // The files that the table held before this run.
  [[nodiscard]] std::span<const LedgerEntry* const> applied() const { return applied_; }
  [[nodiscard]] const std::vector<LedgerEntry>& new_entries() const { return new_; }
  [[nodiscard]] std::vector<LedgerEntry> entries_read_again() const;
  // The files to read, in source order. The inputs and the summaries below follow them.
  [[nodiscard]] std::vector<LedgerEntry*> ToRead();
  [[nodiscard]] std::vector<MergeInput> Inputs();

  // Records the log positions in each file, and returns all that was seen.
  changes::Observations NotePositions(std::span<const InputSummary> summaries);
  // Refuses a file that is read again and has other content than it had.
  Status CheckUnchanged(std::span<const InputSummary> summaries);
  // Records what each file gave, and skips the bad ones.
  Status Account(std::span<const InputSummary> summaries);
  void AddToLedger(const std::string& instant);

 private:
  struct Again {
    std::size_t index = 0;  // in the ledger
    LedgerEntry entry;
  };

  const Context& context_;
  const Inbox& inbox_;
  Ledger& ledger_;
  std::vector<const LedgerEntry*> applied_;
  std::vector<LedgerEntry> new_;
  std::vector<Again> again_;
  bool forgets_others_ = false;
};

}  // namespace lakehand::cdc
