#include "jobs/cdc/pending_files.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

#include "base/parallel.h"
#include "jobs/cdc/file_state.h"
#include "storage/path.h"

namespace lakehand::cdc {
namespace {

// A ListedFile is a file of the source, with the ledger's entry for it if there is one.
struct ListedFile {
  ObjectInfo file;
  const LedgerEntry* entry = nullptr;
  bool is_load = false;
  bool is_same = false;  // The file has the entry's content.
};

struct Comparison {
  std::vector<ListedFile> files;
  std::vector<const LedgerEntry*> gone;  // This has the latest entry of each path that is not listed.
  std::vector<ObjectInfo> unfinished;
};

Time LastWritten(const LedgerEntry& entry) { return Time(Duration(std::max(entry.modified_us, entry.moved_us))); }

Result<bool> IsUnfinished(const Context& context, const ObjectInfo& file) {
  if (changes::HasUnfinishedName(file.path)) return true;
  const std::string path = JoinPath(context.pipeline.source_location, file.path);
  return LocalPath(path) && LH_TRY(context.store.IsBeingWritten(path));
}

Result<Comparison> MatchByPath(const Context& context, const Ledger& ledger, const std::vector<ObjectInfo>& listing) {
  std::unordered_map<std::string_view, const LedgerEntry*> latest;
  for (const LedgerEntry& entry : ledger.entries()) latest[entry.path] = &entry;
  Comparison found;
  // A copied or touched file has a new etag, and only its content can tell whether it is the same.
  std::vector<LedgerEntry> doubtful;
  for (const ObjectInfo& file : listing) {
    const auto known = latest.extract(file.path);
    const LedgerEntry* entry = known ? known.mapped() : nullptr;
    const bool same_size = entry != nullptr && entry->size_bytes == file.size_bytes;
    if ((!same_size || entry->etag != file.etag) && LH_TRY(IsUnfinished(context, file))) {
      found.unfinished.push_back(file);
      continue;
    }
    if (same_size && entry->etag != file.etag) doubtful.push_back(EntryFor(file, LedgerStatus::kApplied));
    const bool is_load = changes::IsLoadFile(context.pipeline.source, file.path);
    found.files.push_back({file, entry, is_load, same_size});
  }
  LH_TRY(HashEntries(context, doubtful));
  auto hashed = doubtful.begin();
  for (ListedFile& listed : found.files) {
    if (listed.is_same && listed.entry->etag != listed.file.etag)
      listed.is_same = (hashed++)->content_hash == listed.entry->content_hash;
  }
  std::ranges::copy(latest | std::views::values, std::back_inserter(found.gone));
  return found;
}

// A renamed file keeps its time. Content alone would not do, since a later file may repeat an earlier one's change.
Status MatchRenamed(const Context& context, Comparison& found) {
  std::multimap<std::pair<std::int64_t, Time>, std::pair<ListedFile*, LedgerEntry>> unknown;
  for (ListedFile& listed : found.files) {
    if (listed.entry != nullptr) continue;
    unknown.emplace(std::pair(listed.file.size_bytes, listed.file.modified),
                    std::pair(&listed, EntryFor(listed.file, LedgerStatus::kApplied)));
  }
  for (const LedgerEntry* entry : found.gone) {
    const auto [first, end] = unknown.equal_range({entry->size_bytes, LastWritten(*entry)});
    for (auto each = first; each != end && entry->status != LedgerStatus::kSkipped; ++each) {
      auto& [listed, content] = each->second;
      if (listed->is_load != changes::IsLoadFile(context.pipeline.source, entry->path)) continue;
      LH_TRY(HashEntries(context, {&content, 1}));
      if (content.content_hash != entry->content_hash) continue;
      listed->entry = entry;
      listed->is_same = true;
      unknown.erase(each);
      break;
    }
  }
  return {};
}

// Returns the size at which each waiting file was applied, if its content still starts as it did then.
Result<std::map<std::string, std::int64_t>> FindGrown(const Context& context, const Ledger& ledger,
                                                      const std::vector<ObjectInfo>& changed_files) {
  std::unordered_map<std::string_view, std::int64_t> changed;
  for (const ObjectInfo& file : changed_files) changed[file.path] = file.size_bytes;
  std::map<std::string, std::int64_t> applied_bytes;
  for (const LedgerEntry& entry : ledger.entries() | std::views::reverse) {
    if (changed.empty()) break;
    const auto file =
        entry.status == LedgerStatus::kSkipped ? decltype(changed)::node_type() : changed.extract(entry.path);
    if (!file || entry.size_bytes == 0 || file.mapped() <= entry.size_bytes) continue;
    const std::string path = JoinPath(context.pipeline.source_location, entry.path);
    if (LH_TRY(HashContent(context.store, path, entry.size_bytes)) == entry.content_hash) {
      applied_bytes[entry.path] = entry.size_bytes;
    }
  }
  return applied_bytes;
}

RecordedFile RecordedBy(const LedgerEntry& entry, const BronzeState& state) {
  return {.status = entry.status,
          .modified = Time(Duration(entry.modified_us)),
          .last_written = LastWritten(entry),
          .is_before_last_reload = entry.instant < state.reload_instant};
}

FileFacts FactsOf(const ListedFile& listed, const BronzeState& state, std::span<const std::string> unskipped) {
  FileFacts facts{.is_load = listed.is_load,
                  .modified = listed.file.modified,
                  .is_unskipped = std::ranges::contains(unskipped, listed.file.path)};
  if (listed.entry == nullptr) return facts;
  facts.recorded = RecordedBy(*listed.entry, state);
  facts.recorded->has_same_content = listed.is_same;
  facts.recorded->has_same_etag = listed.entry->etag == listed.file.etag;
  facts.recorded->has_same_path = listed.entry->path == listed.file.path;
  return facts;
}

// Returns the entry of a renamed or touched file, as the file is now.
LedgerEntry UpdatedEntry(const ListedFile& listed, const SourceFacts& source) {
  LedgerEntry entry = *listed.entry;
  entry.path = listed.file.path;
  entry.etag = listed.file.etag;
  if (source.was_copied) entry.moved_us = listed.file.modified.time_since_epoch().count();
  return entry;
}

std::vector<ObjectInfo> WithLoadFirst(const changes::Source& source, std::vector<ObjectInfo> files) {
  std::ranges::stable_partition(files, [&](const ObjectInfo& file) { return changes::IsLoadFile(source, file.path); });
  return files;
}

}  // namespace

std::vector<ObjectInfo> ChangeFilesAmong(const Context& context, std::vector<ObjectInfo> files) {
  std::erase_if(files, [](const ObjectInfo& file) { return !changes::IsChangeFile(file.path); });
  if (const std::optional<Captured>& captured = context.pipeline.captured) {
    const capture::CapturedTable& table = captured->entry();
    std::erase_if(files, [&](const ObjectInfo& file) { return !captured->checkpoint->Counts(table, file.path); });
  }
  for (const ObjectInfo& link : files | std::views::filter(&ObjectInfo::is_folder)) {
    context.env().events.Warn(fmt::format("{} is a symbolic link to a folder, so its files are not read",
                                          JoinPath(context.pipeline.source_location, link.path)));
  }
  std::erase_if(files, [](const ObjectInfo& file) { return file.is_folder; });
  return files;
}

Result<std::vector<ObjectInfo>> ListChangeFilesByPath(const Context& context) {
  auto files = LH_TRY(context.store.List(context.pipeline.source_location, Depth::kAllFiles));
  return ChangeFilesAmong(context, std::move(files));
}

Result<std::vector<ObjectInfo>> ListChangeFiles(const Context& context) {
  return WithLoadFirst(context.pipeline.source, LH_TRY(ListChangeFilesByPath(context)));
}

std::string_view WhyUnfinished(const ObjectInfo& file) {
  return changes::HasUnfinishedName(file.path) ? "it is named like an unfinished download"
                                               : "it is still open for writing";
}

LedgerEntry EntryFor(const ObjectInfo& file, LedgerStatus status) {
  return {.path = file.path,
          .etag = file.etag,
          .status = status,
          .size_bytes = file.size_bytes,
          .modified_us = file.modified.time_since_epoch().count()};
}

Status HashEntries(const Context& context, std::span<LedgerEntry> entries) {
  const Env& env = context.env();
  return ParallelFor(env, entries.size(), 4 * env.limits.threads, [&](std::size_t i) -> Status {
    LedgerEntry& entry = entries[i];
    if (!entry.content_hash.empty() || entry.status == LedgerStatus::kSkipped) return {};
    entry.content_hash =
        LH_TRY(HashContent(context.store, JoinPath(context.pipeline.source_location, entry.path), entry.size_bytes));
    return {};
  });
}

Result<PendingFiles> CompareWithLedger(const Context& context, std::vector<ObjectInfo> files, const Ledger& ledger,
                                       const BronzeState& state, std::span<const std::string> unskipped) {
  PendingFiles pending;
  pending.listing = WithLoadFirst(context.pipeline.source, std::move(files));
  Comparison found = LH_TRY(MatchByPath(context, ledger, pending.listing));
  LH_TRY(MatchRenamed(context, found));
  pending.is_emptied = found.unfinished.empty() && std::ranges::none_of(found.files, &ListedFile::entry) &&
                       std::ranges::any_of(found.gone, [&](const LedgerEntry* entry) { return state.Holds(*entry); });
  pending.unfinished = std::move(found.unfinished);

  std::vector<FileFacts> facts;
  for (const ListedFile& listed : found.files) facts.push_back(FactsOf(listed, state, unskipped));
  const bool lacks_load_file = std::ranges::any_of(found.gone, [&](const LedgerEntry* entry) {
    return IsInCurrentLoad(changes::IsLoadFile(context.pipeline.source, entry->path), RecordedBy(*entry, state));
  });
  const SourceFacts source = SummariseSource(facts, lacks_load_file);
  if (source.reloaded_file) pending.reload = found.files[*source.reloaded_file].file.path;
  pending.reloaded_at = source.reloaded_at;

  std::vector<ObjectInfo> perhaps_grown;
  for (const auto& [listed, file] : std::views::zip(found.files, facts)) {
    const FileState file_state = ClassifyFile(file, source);
    if (IsToBeApplied(file_state)) {
      pending.waiting.push_back(listed.file);
    } else if (file_state != FileState::kUnchanged) {
      pending.updated_entries.emplace_back(listed.entry - ledger.entries().data(), UpdatedEntry(listed, source));
    }
    if (!file.is_load && (file_state == FileState::kChanged || file_state == FileState::kUnskipped)) {
      perhaps_grown.push_back(listed.file);
    }
  }
  pending.applied_bytes = LH_TRY(FindGrown(context, ledger, perhaps_grown));
  return pending;
}

Result<PendingFiles> FindPendingFiles(const Context& context, const Ledger& ledger, const BronzeState& state) {
  auto files = LH_TRY(ListChangeFilesByPath(context));
  return CompareWithLedger(context, std::move(files), ledger, state);
}

}  // namespace lakehand::cdc
