#pragma once

// These functions interpret what the ledger's entries say about their files, for the runs that read those files again.

#include <span>
#include <string>
#include <vector>

#include "jobs/cdc/bronze.h"

namespace lakehand::cdc {

// Returns, for each entry, the file in `listing` that may still hold its content, or null. Only the file's hash can
// tell for sure.
std::vector<const ObjectInfo*> FindListed(std::span<const LedgerEntry> entries, const std::vector<ObjectInfo>& listing);

// Returns the input that reads just the bytes that `entry` covers, even if the `listed` file has grown since.
MergeInput InputOf(const Pipeline& pipeline, const LedgerEntry& entry, const ObjectInfo& listed, std::uint32_t run);

// Returns whether all the changes of a file come before `point`, as far as its entry can tell.
bool EndsBefore(const LedgerEntry& entry, const changes::LogPoint& point);

// Sets `file_time_us` in each of `arriving`. If OrdersByFileTime, a DMS change file gets the time in its name, so that
// the order of upload does not matter, and a load file gets no later time than those. Any other file gets the time at
// which it was written. `applied` are the files whose changes the table keeps; a time from a name is shifted where it
// would sort wrongly against theirs.
void SetFileTimes(const changes::Source& source, std::span<const LedgerEntry* const> applied,
                  std::span<LedgerEntry* const> arriving);
// Returns whether the entry's file is no load, and has changes that got its time of writing if they had none.
bool GaveTimeOfWriting(const changes::Source& source, const LedgerEntry& entry);
// Returns whether changes without a time of their own are ordered by their files' times.
bool OrdersByFileTime(const changes::Source& source);

}  // namespace lakehand::cdc
