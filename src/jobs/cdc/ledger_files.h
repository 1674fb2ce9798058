#pragma once

// What the entries of the ledger say about their files, for the runs that read those again.

#include <span>
#include <string>
#include <vector>

#include "jobs/cdc/bronze.h"

namespace lakehand::cdc {

// For each entry, the listed file that may still hold its content, or null. Only reading the file makes sure.
std::vector<const ObjectInfo*> FindListed(std::span<const LedgerEntry> entries, const std::vector<ObjectInfo>& listing);

// Reads just what `entry` stands for, even if the `listed` file has grown since.
MergeInput InputOf(const Pipeline& pipeline, const LedgerEntry& entry, const ObjectInfo& listed, std::uint32_t run);

// Whether all the changes of a file come before `point`, as far as its entry can tell.
bool EndsBefore(const LedgerEntry& entry, const changes::LogPoint& point);

// Gives each arriving file its `file_time_us`. Where that orders the changes, it is the time in the name of a DMS file,
// so that the order of upload does not matter. Otherwise it is the time of writing. `applied` are the files that the
// table keeps.
void SetFileTimes(const changes::Source& source, std::span<const LedgerEntry* const> applied,
                  std::span<LedgerEntry* const> arriving);
// Whether it is the files' times that order changes without a time of their own.
bool OrdersByFileTime(const changes::Source& source);

}  // namespace lakehand::cdc
