#include "jobs/cdc/short_ledger.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "jobs/cdc/captured_files.h"
#include "jobs/cdc/ledger_files.h"

namespace lakehand::cdc {
namespace {

// ProvenNew holds the files that no entry knows. It is nullopt unless they are sure to be all that there is to do.
using ProvenNew = std::optional<std::vector<ObjectInfo>>;

const LedgerEntry& EntryWithGreatestPath(const Ledger& ledger) {
  return *std::ranges::max_element(ledger.entries(), {}, &LedgerEntry::path);
}

// Whoever asks a new question of IngestFiles::applied in an ingest without a restart must add its witness here.
std::vector<LedgerEntry> WitnessesOf(const Ledger& ledger, const BronzeState& state) {
  std::set<const LedgerEntry*> chosen{&EntryWithGreatestPath(ledger)};
  const auto choose_greatest = [&](const auto& value_of, const std::function<bool(const LedgerEntry&)>& counts) {
    auto held = ledger.entries() |
                std::views::filter([&](const LedgerEntry& entry) { return state.Holds(entry) && counts(entry); });
    if (const auto greatest = std::ranges::max_element(held, {}, value_of); greatest != held.end())
      chosen.insert(&*greatest);
  };
  // Only DMS's names have a meaning, so the witnesses stay right if the pipeline's format changes.
  const changes::Source dms{.format = changes::Format::kDms};
  const auto time_in_name = [&](const LedgerEntry& entry) { return changes::TimeInName(dms, entry.path); };

  // These serve the warnings, and IsNamedOutOfOrder.
  const auto any = [](const LedgerEntry& /*entry*/) { return true; };
  choose_greatest(&LedgerEntry::changes, any);
  choose_greatest(&LedgerEntry::change_position, any);
  choose_greatest(&LedgerEntry::load_position, any);
  choose_greatest(&LedgerEntry::newest_us, any);
  choose_greatest(time_in_name, any);
  // These serve SetFileTimes.
  const auto gave_its_time = [&](const LedgerEntry& entry) { return GaveTimeOfWriting(dms, entry); };
  choose_greatest(time_in_name, gave_its_time);
  choose_greatest(&LedgerEntry::modified_us, gave_its_time);
  // These serve RulesOf.
  const auto lacks_positions = [](const LedgerEntry& entry) { return !entry.has_positions() && entry.changes != 0; };
  choose_greatest(&LedgerEntry::last_event_us, lacks_positions);
  choose_greatest(&LedgerEntry::modified_us, lacks_positions);

  std::vector<LedgerEntry> witnesses;
  for (const LedgerEntry* entry : chosen) witnesses.push_back(*entry);
  return witnesses;
}

// The time and the warnings of a file that DMS named before an applied one depend on its neighbours in the ledger.
bool IsNamedOutOfOrder(const changes::Source& source, std::span<const ObjectInfo> files, const Ledger& ledger,
                       const BronzeState& state) {
  Time newest{};
  for (const LedgerEntry& entry : ledger.entries()) {
    if (state.Holds(entry)) newest = std::max(newest, changes::TimeInName(source, entry.path).value_or(newest));
  }
  return std::ranges::any_of(
      files, [&](const ObjectInfo& file) { return changes::TimeInName(source, file.path).value_or(newest) < newest; });
}

// Compares every entry with `listing`, which is sorted by path. So a late file is new like any other.
Result<ProvenNew> FindNewInListing(const Context& context, const StateFolder& folder, const StoredLedger& stored,
                                   const std::vector<ObjectInfo>& listing) {
  enum class Match : std::uint8_t { kNone, kSame, kOther };
  std::vector<Match> matches(listing.size(), Match::kNone);  // The last entry for a path decides.
  Time newest_gone = Time::min();
  auto file = listing.begin();
  const auto match = [&](const FileStamp& entry) {
    // Most entries come in the listing's order.
    if (file == listing.end() || file->path != entry.path)
      file = std::ranges::lower_bound(listing, entry.path, std::less<>(), &ObjectInfo::path);
    const Time written{Duration(entry.written_us)};
    if (file == listing.end() || file->path != entry.path) {
      newest_gone = std::max(newest_gone, written);
      return;
    }
    const bool is_same = file->size_bytes == entry.size_bytes && file->etag == entry.etag && file->modified <= written;
    matches[file++ - listing.begin()] = is_same ? Match::kSame : Match::kOther;
  };
  LH_TRY(ForEachStamp(context.store, folder, stored, match));

  std::vector<ObjectInfo> files;
  for (std::size_t i = 0; i < listing.size(); ++i) {
    if (matches[i] == Match::kSame) continue;
    // A file that is no newer than one which is gone may be that one, renamed.
    if (matches[i] == Match::kOther || listing[i].modified <= newest_gone) return ProvenNew();
    files.push_back(listing[i]);
  }
  // This may call for the warning of PendingFiles::is_emptied.
  if (files.size() == listing.size() && context.pipeline.source.format == changes::Format::kDms) return ProvenNew();
  return ProvenNew(std::move(files));
}

// Every path of the ledger has counted. If they and the later files are as many as have ever counted, no other file
// waits, and none is lost.
Result<ProvenNew> FindNewByCount(const Context& context, const Ledger& ledger, const BronzeState& state) {
  const capture::Checkpoint& checkpoint = *context.pipeline.captured->checkpoint;
  const capture::CapturedTable& table = context.pipeline.captured->entry();
  const std::string& last = EntryWithGreatestPath(ledger).path;
  // If an old checkpoint was put back, a file that waits may have taken the number of the last one.
  const bool has_expired = capture::NumberOfFile(last).value_or(table.kept_from) < table.kept_from;
  if (!has_expired && !checkpoint.Counts(table, last)) return ProvenNew();
  if (state.capture_missing != 0 || LH_TRY(HasNewLoad(context.pipeline, state))) return ProvenNew();
  auto later = LH_TRY(context.store.ListAfter(context.pipeline.source_location, last));
  std::vector<ObjectInfo> files = ChangeFilesAmong(context, std::move(later));
  return state.ledger.paths + std::ssize(files) == table.files ? ProvenNew(std::move(files)) : ProvenNew();
}

Result<std::vector<ObjectInfo>> ChangeFilesOfIngest(const Context& context, const IngestOptions& options) {
  if (options.listing != nullptr) return ChangeFilesAmong(context, *options.listing);
  return ListChangeFilesByPath(context);
}

}  // namespace

Result<LedgerAndFiles> OpenLedger(const Context& context, const IngestOptions& options, const StateFolder& folder,
                                  const BronzeState& state) {
  LedgerAndFiles found;
  std::optional<std::vector<ObjectInfo>> listing;
  if (!state.ledger.witnesses.empty() && !options.reload && options.skip_files.empty() &&
      options.unskip_files.empty()) {
    found.ledger = Ledger::Short(state.ledger);
    if (!context.pipeline.captured) listing = LH_TRY(ChangeFilesOfIngest(context, options));
    ProvenNew files = LH_TRY(listing ? FindNewInListing(context, folder, state.ledger, *listing)
                                     : FindNewByCount(context, found.ledger, state));
    if (files && !IsNamedOutOfOrder(context.pipeline.source, *files, found.ledger, state)) {
      found.pending = LH_TRY(CompareWithLedger(context, *std::move(files), Ledger(), state));
      return found;
    }
  }
  found.ledger = LH_TRY(Ledger::Load(context.store, folder, state.ledger));
  if (!listing) listing = LH_TRY(ChangeFilesOfIngest(context, options));
  found.pending = LH_TRY(CompareWithLedger(context, *std::move(listing), found.ledger, state, options.unskip_files));
  return found;
}

Status SaveLedger(const StateWriter& to, const Ledger& ledger, BronzeState& state) {
  state.ledger = LH_TRY(ledger.Save(to));
  if (!state.ledger.segments.empty()) state.ledger.witnesses = WitnessesOf(ledger, state);
  return {};
}

}  // namespace lakehand::cdc
