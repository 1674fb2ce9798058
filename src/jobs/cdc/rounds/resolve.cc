#include "jobs/cdc/rounds/resolve.h"

#include <ranges>

#include <arrow/api.h>

#include "jobs/cdc/remembered_deletes.h"
#include "jobs/cdc/rounds/source_order.h"
#include "merge/resolution.h"
#include "rows/arrow_result.h"

namespace lakehand::cdc {
namespace {

using merge::EntryKind;
using merge::KeyEntry;

constexpr std::size_t kSampleKeys = 5;

RowVersions VersionsOfChain(const merge::RowChain& chain) {
  RowVersions versions{.key_change = chain.key_change};
  for (const merge::RowVersion& row : std::views::reverse(chain.rows)) versions.rows.push_back(RowRef::Of(row));
  return versions;
}

// A KeyResolver plays one key after another, and turns their resolutions into what the write round needs.
class KeyResolver {
 public:
  KeyResolver(const jobs::TaskContext& context, const ResolvePlan& plan)
      : context_(context),
        plan_(plan),
        player_(merge::ResolveRules{plan.run_of_split, plan.order, plan.key_changes}),
        lists_(context) {
    if (plan.shuffles_rows) lists_.Shuffle(plan.shuffle.bucket_bits, plan.run_of_split.size());
  }

  Status Add(KeyEntry entry) {
    if (entry.kind == EntryKind::kUpsert || entry.kind == EntryKind::kPartialUpsert)
      entry.partition = plan_.partitions_of_split[entry.row.split][entry.partition];
    if (entry.kind == EntryKind::kStored && !entry.position.empty()) row_id_ = RowIdCarriedBy(entry);
    player_.Play(entry);
    return IsWanted() ? ListLosers() : Status();
  }

  Status EndKey(std::string_view key) {
    if (IsWanted()) LH_TRY(Record(key, player_.resolution()));
    player_.Reset();
    row_id_ = kNoRowId;
    return {};
  }

  Result<ResolveOutput> Finish() {
    output_.lists = LH_TRY(lists_.Finish());
    output_.filled = LH_TRY(FillUnchanged(context_, plan_.locations, std::move(histories_)));
    if (const std::int64_t count = deleted_keys_.length(); count > 0) {
      arrow::ArrayVector columns;
      columns.push_back(LH_TRY(deleted_keys_.Finish()));
      columns.push_back(LH_TRY(deleted_orders_.Finish()));
      const SchemaPtr schema = arrow::schema({DeletesSchema()->field(0), DeletesSchema()->field(1)});
      output_.deletes = {{.rows = static_cast<std::uint32_t>(count)}};
      LH_TRY(merge::SaveRows(context_.scratch, arrow::RecordBatch::Make(schema, count, columns), output_.deletes));
    }
    return std::move(output_);
  }

 private:
  // The filter lets some keys through that the batch does not have.
  bool IsWanted() { return plan_.every_key || player_.resolution().changes > 0; }

  Status ListLosers() {
    std::vector<merge::RowVersion>& losers = player_.resolution().losers;
    for (const merge::RowVersion& loser : losers) LH_TRY(lists_.Add(loser));
    losers.clear();
    return {};
  }

  Status Record(std::string_view key, const merge::Resolution& resolution) {
    const merge::RowVersion* winner = resolution.survivor.rows.empty() ? nullptr : &resolution.survivor.rows.back();
    Count(key, winner, resolution);
    if (winner != nullptr && winner->kind == EntryKind::kPartialUpsert) {
      RowVersions versions = VersionsOfChain(resolution.survivor);
      versions.row_id = row_id_;
      (versions.key_change.empty() ? histories_ : output_.unfilled).push_back(std::move(versions));
      LH_TRY(lists_.Add(*winner));  // A filled row takes its place.
    }
    if (winner != nullptr && winner->kind == EntryKind::kUpsert && row_id_ != kNoRowId)
      LH_TRY(lists_.Add(*winner, row_id_));
    for (const merge::Resolution::Removal& removal : resolution.removals) {
      output_.old_keys.push_back({removal.position, RowRef::Of(removal.cause), VersionsOfChain(removal.removed)});
    }
    if (resolution.greatest_delete.empty()) return {};
    LH_TRY(deleted_keys_.Append(key));
    return AsResult(deleted_orders_.Append(std::string_view(resolution.greatest_delete)));
  }

  void Count(std::string_view key, const merge::RowVersion* winner, const merge::Resolution& resolution) {
    MergeCounts& counts = output_.counts;
    counts.late += resolution.late_changes;
    counts.ties += resolution.ties;
    if (winner == nullptr && resolution.stored_rows > 0) ++counts.deleted;
    if (winner != nullptr && winner->kind != EntryKind::kStored)
      ++(resolution.stored_rows > 0 ? counts.updated : counts.inserted);
    if (resolution.stored_rows <= 1) return;
    counts.duplicates += resolution.stored_rows - 1;
    if (output_.duplicate_keys.size() < kSampleKeys) output_.duplicate_keys.emplace_back(key);
  }

  const jobs::TaskContext& context_;
  const ResolvePlan& plan_;
  merge::KeyPlayer player_;
  std::int64_t row_id_ = kNoRowId;  // This is the lasting id of the key's stored row.
  RowListWriter lists_;
  ResolveOutput output_;
  std::vector<RowVersions> histories_;
  arrow::StringBuilder deleted_keys_;
  arrow::BinaryBuilder deleted_orders_;
};

}  // namespace

Result<std::shared_ptr<ResolveRound>> ResolveRound::Prepare(const jobs::TaskContext& context, Plan plan) {
  return std::make_shared<ResolveRound>(context, std::move(plan));
}

Result<ResolveOutput> ResolveRound::Run(const Task& task) const {
  const std::vector<merge::BlockPart> parts = LH_TRY(FindShuffledParts(context.scratch, plan.shuffle, task));
  KeyResolver resolver(context, plan);
  const auto add = [&](const KeyEntry& entry) { return resolver.Add(entry); };
  const auto end_key = [&](std::string_view key) { return resolver.EndKey(key); };
  LH_TRY(VisitInSourceOrder(context, parts, plan.run_of_split, add, end_key));
  context.env.events.Advance(1);
  return resolver.Finish();
}

}  // namespace lakehand::cdc
