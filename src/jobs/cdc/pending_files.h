#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "jobs/cdc/bronze.h"

namespace lakehand::cdc {

// PendingFiles is the result of comparing the source's files with the ledger. Every path is relative to the source.
struct PendingFiles {
  // The waiting files are those to apply, in source order: a full load first, and then by path.
  std::vector<ObjectInfo> waiting;
  // The unfinished files are open for writing, or named like a download. They are not read yet.
  std::vector<ObjectInfo> unfinished;
  // For each waiting file that has only grown since it was applied, this is the size that it had then.
  std::map<std::string, std::int64_t> applied_bytes;
  std::vector<ObjectInfo> listing;  // The listing has every change file, applied or not.
  bool is_emptied = false;          // The source no longer has any of the files that were applied.
  // Each of `updated_entries` is an index in the ledger and the entry to put there, for a file that has its old content
  // under a new name, etag or time.
  std::vector<std::pair<std::size_t, LedgerEntry>> updated_entries;
  std::optional<std::string> reload;  // This is a load file that DMS has written again with other content, if any.
  Time reloaded_at;                   // The first file of that reload has this time.
};

// Returns the change files in a listing of the source, in its order. It warns of each link to a folder, and leaves it
// out. Of captured files it returns those that count.
std::vector<ObjectInfo> ChangeFilesAmong(const Context& context, std::vector<ObjectInfo> files);
// These two list the source, and return those change files. The second puts a full load first.
Result<std::vector<ObjectInfo>> ListChangeFilesByPath(const Context& context);
Result<std::vector<ObjectInfo>> ListChangeFiles(const Context& context);

// Compares `files`, which ChangeFilesAmong has chosen, with `ledger`, by the rules of file_state.h. It reads a file
// only where its size, etag and time leave a doubt, and writes nothing. A skipped file whose path is in `unskipped`
// counts as waiting.
Result<PendingFiles> CompareWithLedger(const Context& context, std::vector<ObjectInfo> files, const Ledger& ledger,
                                       const BronzeState& state, std::span<const std::string> unskipped = {});
// Lists the source, and compares it with `ledger` in that way.
Result<PendingFiles> FindPendingFiles(const Context& context, const Ledger& ledger, const BronzeState& state);

// Returns why a file of PendingFiles::unfinished is not read yet, as part of a sentence.
std::string_view WhyUnfinished(const ObjectInfo& file);

// Returns an entry with what a listing tells of `file`. It has no content hash yet.
LedgerEntry EntryFor(const ObjectInfo& file, LedgerStatus status);

// Reads the file of each entry that has no content hash, and sets that hash. Skipped entries are left alone.
Status HashEntries(const Context& context, std::span<LedgerEntry> entries);

}  // namespace lakehand::cdc
