#include "jobs/cdc/ingest_files.h"

#include <algorithm>
#include <unordered_map>

#include "jobs/cdc/ledger_files.h"
#include "storage/path.h"

namespace lakehand::cdc {

IngestFiles::IngestFiles(const Context& context, const PendingFiles& pending, const BronzeState& state, Ledger& ledger)
    : context_(context), pending_(pending), ledger_(ledger) {
  FindApplied(state);
}

void IngestFiles::FindApplied(const BronzeState& state) {
  applied_.clear();
  for (const LedgerEntry& entry : ledger_.entries()) {
    if (state.Holds(entry) && !pending_.reload) applied_.push_back(&entry);
  }
}

Status IngestFiles::TakeWaiting(const IngestOptions& options) {
  const Pipeline& pipeline = context_.pipeline;
  for (const ObjectInfo& file : pending_.waiting) {
    LedgerEntry& entry = new_.emplace_back(EntryFor(file, LedgerStatus::kApplied));
    if (const auto grown = pending_.applied_bytes.find(file.path);
        grown != pending_.applied_bytes.end() && !pending_.reload) {
      entry.from_bytes = grown->second;
    }
    if (std::ranges::contains(options.skip_files, file.path)) {
      if (pending_.reload && changes::IsLoadFile(pipeline.source, file.path)) {
        return Fail(ErrorKind::kUnsupported, "{} is part of a reload, which would lose its rows without it", file.path)
            .WithHint("Nothing was changed. Mend the file, or have DMS load the table again.");
      }
      entry.status = LedgerStatus::kSkipped;
      entry.reason = "left out with --skip-file";
    } else if (pending_.reload && file.modified < pending_.reloaded_at) {
      entry.status = LedgerStatus::kSuperseded;  // It would beat the load's newer rows.
    }
  }
  SetFileTimes(pipeline.source, applied_, ToRead());
  return {};
}

void IngestFiles::LeaveWaiting() {
  std::erase_if(new_, [](const LedgerEntry& entry) { return entry.status == LedgerStatus::kApplied; });
}

void IngestFiles::KeepFirst(std::int64_t size_bytes) {
  std::erase_if(new_, [&](const LedgerEntry& entry) { return (size_bytes -= entry.size_bytes) < 0; });
}

std::vector<const LedgerEntry*> IngestFiles::ReadAgain(const changes::LogPoint& since) {
  // A waiting file may have taken the place of an applied one.
  std::vector<LedgerEntry> all = ledger_.entries();
  all.insert(all.end(), new_.begin(), new_.end());
  const std::vector<const ObjectInfo*> listed = FindListed(all, pending_.listing);
  std::vector<const LedgerEntry*> gone;
  for (const LedgerEntry* entry : applied_) {
    if (EndsBefore(*entry, since)) continue;
    const auto index = static_cast<std::size_t>(entry - ledger_.entries().data());
    if (listed[index] != nullptr) {
      again_.push_back({index, *entry});
      again_.back().entry.status = LedgerStatus::kApplied;
    } else if (entry->changes > 0 || entry->status == LedgerStatus::kAdopted) {
      gone.push_back(entry);
    }
  }
  return gone;
}

void IngestFiles::ForgetOthers() {
  forgets_others_ = true;
  SetFileTimes(context_.pipeline.source, {}, ToRead());
}

std::vector<LedgerEntry> IngestFiles::entries_read_again() const {
  std::vector<LedgerEntry> entries;
  for (const RereadFile& file : again_) entries.push_back(file.entry);
  return entries;
}

std::vector<LedgerEntry*> IngestFiles::ToRead() {
  const changes::Source& source = context_.pipeline.source;
  std::vector<LedgerEntry*> entries;
  for (RereadFile& file : again_) entries.push_back(&file.entry);
  for (LedgerEntry& entry : new_) {
    if (entry.status == LedgerStatus::kApplied) entries.push_back(&entry);
  }
  // The names of DMS's files give their order more reliably than their arrival does.
  if (!again_.empty()) {
    std::ranges::stable_sort(entries, {},
                             [&](const LedgerEntry* entry) { return changes::TimeInName(source, entry->path); });
  }
  return entries;
}

std::vector<MergeInput> IngestFiles::Inputs() {
  std::unordered_map<std::string_view, const ObjectInfo*> listed;
  for (const ObjectInfo& file : pending_.listing) listed[file.path] = &file;
  std::vector<MergeInput> inputs;
  for (const LedgerEntry* entry : ToRead())
    inputs.push_back(InputOf(context_.pipeline, *entry, *listed.at(entry->path), 0));
  return inputs;
}

changes::Observations IngestFiles::NotePositions(std::span<const InputSummary> summaries) {
  changes::Observations all;
  for (auto summary = summaries.begin(); LedgerEntry* entry : ToRead()) {
    const changes::Observations& seen = (summary++)->seen;
    entry->change_position = seen.change_position;
    entry->load_position = seen.load_position;
    entry->newest_us = seen.newest_us;
    all.Add(seen);
  }
  return all;
}

Status IngestFiles::CheckUnchanged(std::span<const InputSummary> summaries) {
  for (auto summary = summaries.begin(); const LedgerEntry* entry : ToRead()) {
    const std::string& hash = (summary++)->content_hash;
    if (entry->instant.empty() || entry->content_hash == hash) continue;
    return Fail(ErrorKind::kConflict, "{} has other content than when it was applied",
                JoinPath(context_.pipeline.source_location, entry->path))
        .WithHint("Run the command again when the file is whole.");
  }
  return {};
}

Status IngestFiles::RecordSummaries(std::span<const InputSummary> summaries) {
  NotePositions(summaries);
  for (auto summary = summaries.begin(); LedgerEntry* entry : ToRead()) {
    entry->content_hash = summary->content_hash;
    entry->changes = summary->changes;
    entry->unordered_deletes = summary->unordered_deletes;
    entry->first_event_us = summary->first_event_us;
    entry->last_event_us = summary->last_event_us;
    entry->reason = (summary++)->problem;
    if (entry->reason.empty()) continue;
    entry->status = LedgerStatus::kSkipped;
    context_.env().events.Warn("skipped a bad file, and all its rows are lost: " + entry->reason);
  }
  return HashEntries(context_, new_);
}

void IngestFiles::AddToLedger(const InstantTime& instant) {
  if (forgets_others_) {
    for (const LedgerEntry* held : applied_) {
      LedgerEntry entry = *held;
      entry.status = LedgerStatus::kSuperseded;
      ledger_.Replace(held - ledger_.entries().data(), std::move(entry));
    }
    for (const RereadFile& file : again_) ledger_.Replace(file.index, file.entry);
  }
  applied_.clear();  // They point into the ledger, which is about to grow.
  for (LedgerEntry& entry : new_) {
    entry.instant = instant;
    ledger_.Add(entry);
  }
}

}  // namespace lakehand::cdc
