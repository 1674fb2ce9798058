#include "jobs/inventory/inventory.h"

#include <algorithm>
#include <limits>
#include <mutex>
#include <numeric>
#include <set>

#include "base/document_limit.h"
#include "base/parallel.h"
#include "jobs/inventory/outputs.h"
#include "jobs/inventory/renames.h"

namespace lakehand::inventory {
namespace {

bool IsReadable(TableStatus status) { return status == TableStatus::kOk || status == TableStatus::kStale; }
bool IsFailing(TableStatus status) { return status == TableStatus::kUnreadable || status == TableStatus::kUnsupported; }

void AddToHistory(const iceberg::FlatRow& row, InventoriedTable& table_result) {
  if (auto commit = ParseCommit(row, table_result.state.uuid)) table_result.history.Add(*std::move(commit));
}

// This class examines the tables of one run. It is thread-safe.
class TableExaminer {
 public:
  // `outputs` is null if the run only reports.
  TableExaminer(const jobs::JobEnv& job, const Request& request, Outputs* outputs)
      : job_(job), request_(request), catalog_(*request.tables.catalog), outputs_(outputs), now_(job.env.clock.Now()) {}

  // Returns the result for one table. Fails only if the whole run must fail. A result of kFailed leaves no trace, so
  // the table can be examined again.
  Result<InventoriedTable> Examine(catalog::Entry entry, History history) const {
    InventoriedTable table_result{.table = catalog_.Describe(entry.name),
                                  .state = {.key = TableKey::Of(catalog_.name(), entry.name)},
                                  .history = std::move(history)};
    const TableState* earlier = Earlier(table_result.state.key);
    if (earlier != nullptr) table_result.state = *earlier;
    table_result.limit = LimitOf(entry.name);

    if (!entry.fully_loaded && entry.skip_reason.empty()) {
      Result<catalog::Entry> loaded = catalog_.Load(entry.name);
      if (loaded.Is(ErrorKind::kNotFound)) return Absent(std::move(table_result), "no longer there");
      if (!loaded) return Failed(std::move(table_result), loaded.error());
      entry = *std::move(loaded);
    }
    if (!entry.skip_reason.empty()) return Absent(std::move(table_result), entry.skip_reason);
    if (outputs_ != nullptr && outputs_->IsOutput(catalog_, entry)) return Absent(std::move(table_result), kOwnOutput);
    if (earlier != nullptr && earlier->snapshots && IsReadable(earlier->status) &&
        earlier->metadata_location == entry.metadata_location) {
      return Unchanged(std::move(table_result), std::move(entry));
    }
    return Read(std::move(table_result), std::move(entry), earlier == nullptr ? Change::kNew : Change::kChanged);
  }

 private:
  static constexpr const char* kOwnOutput = "an output of this inventory";

  [[nodiscard]] const TableState* Earlier(const TableKey& key) const {
    if (outputs_ == nullptr) return nullptr;
    const auto found = outputs_->earlier().find(key);
    return found == outputs_->earlier().end() ? nullptr : &found->second;
  }

  [[nodiscard]] std::optional<AgeLimit> LimitOf(const catalog::TableName& name) const {
    for (const FreshnessRule& rule : request_.freshness) {
      if (rule.tables.Matches(catalog_.name(), name, catalog_.traits().name_case)) return rule.limit;
    }
    return request_.max_age.transform([](Duration max_age) { return AgeLimit{max_age}; });
  }

  // Returns whether this run commits the tables' states, so that the next one knows what it has reported.
  [[nodiscard]] bool RecordsStates() const { return outputs_ != nullptr && !job_.dry_run; }

  // The table is opened only if its state was stored without `last_data_at`.
  Result<InventoriedTable> Unchanged(InventoriedTable table_result, catalog::Entry entry) const {
    if (TableState& state = table_result.state; state.last_commit_at && !state.last_data_at) {
      const Result<catalog::LoadedTable> table = catalog::LoadTable(catalog_, std::move(entry));
      if (!table) return Failed(std::move(table_result), table.error());
      state.last_data_at = LastDataAt(state, table->file.metadata);
    }
    return WithFreshness(std::move(table_result), Change::kUnchanged);
  }

  Result<InventoriedTable> Read(InventoriedTable table_result, catalog::Entry entry, Change change) const {
    const Result<catalog::LoadedTable> table = catalog::LoadTable(catalog_, std::move(entry));
    if (!table) return Failed(std::move(table_result), table.error());
    const iceberg::TableMetadata& metadata = table->file.metadata;
    if (outputs_ != nullptr && outputs_->IsOutput(metadata)) return Absent(std::move(table_result), kOwnOutput);
    if (RecordsStates()) {
      LH_TRY(outputs_->Add(table_result.state.key, metadata));
      if (IsFailing(table_result.state.status)) table_result.readability_change = ReadabilityChange::kRecovered;
    }
    table_result.state = StateOf(table_result.state, table->file.path, metadata);
    if (request_.with_history) {
      LH_TRY(SnapshotRows(table_result.state.key, metadata, [&](const iceberg::FlatRow& row) {
        AddToHistory(row, table_result);
        return Status();
      }));
    }
    return WithFreshness(std::move(table_result), change);
  }

  [[nodiscard]] InventoriedTable WithFreshness(InventoriedTable table_result, Change change) const {
    const std::optional<Time> last = table_result.AgeCountedFrom();
    const bool stale = table_result.limit && last && now_ - *last > table_result.limit->max_age;
    table_result.state.status = stale ? TableStatus::kStale : TableStatus::kOk;
    table_result.change = change;
    const bool turned = table_result.limit && std::exchange(table_result.state.judged_stale, stale) != stale;
    if (turned && RecordsStates()) {
      table_result.freshness_change = stale ? FreshnessChange::kTurnedStale : FreshnessChange::kRecovered;
    }
    return table_result;
  }

  // Returns the result for a name that holds no table to record. If it held one before, that table counts as dropped.
  [[nodiscard]] InventoriedTable Absent(InventoriedTable table_result, std::string reason) const {
    const TableState* earlier = Earlier(table_result.state.key);
    if (earlier == nullptr || earlier->status == TableStatus::kDropped) {
      table_result.change = Change::kSkipped;
      table_result.skip_reason = std::move(reason);
      return table_result;
    }
    table_result.change = Change::kDropped;
    table_result.state.status = TableStatus::kDropped;
    table_result.state.snapshot_id.reset();
    table_result.state.size_bytes.reset();
    table_result.state.records.reset();
    table_result.state.error.reset();
    return table_result;
  }

  Result<InventoriedTable> Failed(InventoriedTable table_result, const Error& error) const {
    if (error.kind == ErrorKind::kInterrupted) return error;
    if (RecordsStates() && !IsFailing(table_result.state.status))
      table_result.readability_change = ReadabilityChange::kTurnedUnreadable;
    table_result.change = Change::kFailed;
    table_result.state.status =
        error.kind == ErrorKind::kUnsupported ? TableStatus::kUnsupported : TableStatus::kUnreadable;
    table_result.state.error = error.message;
    table_result.error = error.In(table_result.table);
    return table_result;
  }

  const jobs::JobEnv& job_;
  const Request& request_;
  catalog::Catalog& catalog_;
  Outputs* outputs_;
  Time now_;
};

// Returns the entries that are listed, and those that an earlier run knew but that are not listed. A listing can hide a
// table, so each of the latter is asked for by name.
Result<std::vector<catalog::Entry>> EntriesToExamine(const Env& env, const catalog::Selection& selection,
                                                     const States& earlier) {
  catalog::Selected selected = LH_TRY(catalog::Select(env, selection));
  std::vector<catalog::Entry> entries = std::move(selected.tables);
  std::ranges::move(selected.skipped, std::back_inserter(entries));
  if (const auto why = entries.empty() && !earlier.empty() ? selection.catalog->WhyAbsent() : std::nullopt) {
    env.events.Warn(fmt::format("no table is marked as dropped. {}", *why));
    return entries;
  }
  std::set<catalog::TableName> listed;
  for (const catalog::Entry& entry : entries) listed.insert(entry.name);
  for (const auto& [key, state] : earlier) {
    if (key.catalog != selection.catalog->name() || state.status == TableStatus::kDropped) continue;
    const auto name = key.Name();
    if (name && !listed.contains(*name) && selection.Covers(*name))
      entries.push_back({.name = *name, .fully_loaded = false});
  }
  std::ranges::sort(entries, {}, &catalog::Entry::name);
  return entries;
}

// Returns the size of the largest metadata that each of `workers` may read, if together they have half of the memory.
std::int64_t MostMetadataBytes(const Env& env, int workers) {
  constexpr std::int64_t kParsedBytesPerByte = 12;
  // A reply with a token or with credentials always fits, since its failure would be remembered for other tables.
  constexpr std::int64_t kLeastBytes = 64 << 10;
  if (workers == 1) return std::numeric_limits<std::int64_t>::max();
  return std::max(env.limits.memory_bytes / 2 / workers / kParsedBytesPerByte, kLeastBytes);
}

// Examines many tables at once. Those whose metadata is too large for that are put off, and examined again by fewer
// workers: in the end by one, which has no limit.
Result<std::vector<InventoriedTable>> ExamineAll(const Env& env, const TableExaminer& examiner,
                                                 const std::vector<catalog::Entry>& entries) {
  std::vector<InventoriedTable> tables(entries.size());
  std::vector<std::size_t> left(entries.size());
  std::ranges::iota(left, 0);
  std::mutex mutex;
  for (int workers = env.limits.requests; !left.empty(); workers = (workers + 7) / 8) {
    const std::vector<std::size_t> due = std::exchange(left, {});
    workers = std::clamp(workers, 1, static_cast<int>(due.size()));
    const auto examine = [&](std::size_t place) -> Status {
      const std::size_t i = due[place];
      DocumentLimit limit(MostMetadataBytes(env, workers));
      tables[i] = LH_TRY(examiner.Examine(entries[i], History(entries.size())));
      if (tables[i].change == Change::kFailed && limit.was_exceeded()) {
        const std::scoped_lock lock(mutex);
        left.push_back(i);
      } else {
        env.events.Advance(1);
      }
      return {};
    };
    LH_TRY(ParallelFor(env, due.size(), workers, examine));
  }
  return tables;
}

// Adds to each table's history the rows that the inventory already has for it, and will keep.
Status AddEarlierHistory(const Env& env, const Outputs& outputs, InventoryResult& results) {
  std::map<TableKey, InventoriedTable*> by_key;
  for (InventoriedTable& table_result : results.tables) by_key.emplace(table_result.state.key, &table_result);
  env.events.BeginStep("Reading the inventory", 0, Unit::kItems);
  return outputs.ReadKeptRows(outputs.earlier(), [&](iceberg::FlatRow& row) -> Status {
    if (const auto found = by_key.find(EarlierRow(row).key()); found != by_key.end()) AddToHistory(row, *found->second);
    return {};
  });
}

Status Write(const jobs::JobEnv& job, Outputs& outputs, InventoryResult& results) {
  States states = outputs.earlier();
  for (const InventoriedTable& table_result : results.tables) {
    if (table_result.change != Change::kSkipped) states[table_result.state.key] = table_result.state;
  }
  results.inventory_written = outputs.InventoryIsBehind(states);
  results.state_written = results.inventory_written || outputs.StateTableIsBehind();
  results.adopted = outputs.BeingAdopted();
  if (job.dry_run || !results.state_written) return {};

  job.env.events.BeginStep("Writing the inventory", 0, Unit::kItems);
  if (results.inventory_written) LH_TRY(outputs.CommitInventory(states));
  if (const Status copied = outputs.CommitStateTable(states); !copied) {
    results.state_written = false;
    results.state_error = copied.error();
    std::erase(results.adopted, outputs.state_name());
  }
  return {};
}

Result<std::optional<Origin>> OriginOfAdopted(const Request& request) {
  if (!request.adopt) return std::nullopt;
  const catalog::Catalog& catalog = *request.tables.catalog;
  const Result<catalog::Namespace> ns = catalog::FoldNamespace(request.tables.pattern.ns(), catalog.traits().name_case);
  if (!ns) {
    return ns.error().In("--adopt").WithHint(
        "The earlier rows name no namespace. Give the one that the other job listed, and widen the pattern "
        "afterwards.");
  }
  return Origin{catalog.name(), catalog::FormatNamespace(*ns)};
}

}  // namespace

Result<InventoryResult> Run(const jobs::JobEnv& job, const Request& request) {
  const Env& env = job.env;
  // The output tables are opened before the listing, so that a run with an older view of the catalog conflicts with one
  // that has a newer.
  std::unique_ptr<Outputs> outputs;
  const std::optional<Origin> origin = LH_TRY(OriginOfAdopted(request));
  if (request.into) outputs = LH_TRY(Outputs::Open(env, request.into->inventory, request.into->state, origin));
  const States none;
  const std::vector<catalog::Entry> entries =
      LH_TRY(EntriesToExamine(env, request.tables, outputs ? outputs->earlier() : none));

  const TableExaminer examiner(job, request, outputs.get());
  env.events.BeginStep("Reading tables", std::ssize(entries), Unit::kItems);
  InventoryResult results;
  results.tables = LH_TRY(ExamineAll(env, examiner, entries));
  if (outputs) MarkRenames(outputs->earlier(), results.tables);
  if (request.with_history) {
    if (outputs && !job.dry_run) LH_TRY(AddEarlierHistory(env, *outputs, results));
    for (InventoriedTable& table_result : results.tables) table_result.history.Finish();
  }
  if (outputs) LH_TRY(Write(job, *outputs, results));
  return results;
}

}  // namespace lakehand::inventory
