#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "base/instant_time.h"
#include "jobs/cdc/ingest.h"
#include "jobs/cdc/pending_files.h"
#include "jobs/cdc/restart.h"

namespace lakehand::cdc {

// An IngestFiles holds the files of one ingest: the new ones, and after a truncate or for a reload, those of the ledger
// that are read again. It keeps their entries until they go into the ledger.
class IngestFiles {
 public:
  // `context`, `pending` and `ledger` must outlive the IngestFiles.
  IngestFiles(const Context& context, const PendingFiles& pending, const BronzeState& state, Ledger& ledger);

  // Finds `applied` again. Call it when the whole ledger has taken the place of a short one.
  void FindApplied(const BronzeState& state);
  // Makes a new entry for each waiting file. It must be called first, and once.
  Status TakeWaiting(const IngestOptions& options);
  // Drops the entries of the new files that were to be read, so that they wait for a later run.
  void LeaveWaiting();
  // Keeps only the first new files, as many as fit in `size_bytes` together.
  void KeepFirst(std::int64_t size_bytes);
  // Adds to the files to read each applied file that may have changes from `since` on. Returns the entries of those
  // that are gone from the source, or have been replaced there.
  std::vector<const LedgerEntry*> ReadAgain(const changes::LogPoint& since);
  // Prepares for a reload, after which the table will hold none of the ledger's files but those that are read again.
  void ForgetOthers();

  // Returns the entries of the files whose changes the table held before this run. They point into the ledger, and are
  // valid until AddToLedger. A short ledger has only a few of them.
  [[nodiscard]] std::span<const LedgerEntry* const> applied() const { return applied_; }
  [[nodiscard]] const std::vector<LedgerEntry>& new_entries() const { return new_; }
  [[nodiscard]] std::vector<LedgerEntry> entries_read_again() const;
  // ToRead returns the entries of the files to read, in source order. The result of Inputs, and every `summaries`
  // argument, has one element for each of them, in that order.
  [[nodiscard]] std::vector<LedgerEntry*> ToRead();
  [[nodiscard]] std::vector<MergeInput> Inputs();

  // Records each file's newest log positions and time in its entry. Returns the observations of all files together.
  changes::Observations NotePositions(std::span<const InputSummary> summaries);
  // Fails with kConflict if a file that is read again has other content than it had.
  Status CheckUnchanged(std::span<const InputSummary> summaries);
  // Records in each entry what reading its file found, and marks the bad files as skipped.
  Status RecordSummaries(std::span<const InputSummary> summaries);
  // Adds the new entries to the ledger, as taken in at `instant`. After ForgetOthers, it also marks the applied files
  // that were not read again as superseded.
  void AddToLedger(const InstantTime& instant);

 private:
  struct RereadFile {
    std::size_t index = 0;  // The index is the entry's place in the ledger.
    LedgerEntry entry;
  };

  const Context& context_;
  const PendingFiles& pending_;
  Ledger& ledger_;
  std::vector<const LedgerEntry*> applied_;
  std::vector<LedgerEntry> new_;
  std::vector<RereadFile> again_;
  bool forgets_others_ = false;
};

}  // namespace lakehand::cdc
