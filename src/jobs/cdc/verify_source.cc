#include "jobs/cdc/verify_source.h"

#include <array>
#include <unordered_map>
#include <utility>

#include <arrow/api.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "jobs/cdc/current_rows.h"
#include "jobs/cdc/database_rows.h"
#include "jobs/cdc/verify.h"
#include "rows/arrow_result.h"
#include "rows/row_text.h"

namespace lakehand::cdc {
namespace {

// Suspects are the keys that differed in a first comparison.
struct Suspects {
  // This maps the hash of a key to that of its row in the database.
  std::unordered_map<std::size_t, std::size_t> rows;
  bool is_whole = true;  // There was room for them all.
};

// A KeyJudge decides which of a comparison's changes are keys that differ, and counts them.
class KeyJudge {
 public:
  // With `earlier`, a key differs only if it did so then too, with the same row in the database. The keys that differ
  // are added to `found`. Either may be null.
  KeyJudge(const DatabaseRows& database, RowCodec codec, const Suspects* earlier, Suspects* found)
      : database_(database), codec_(std::move(codec)), earlier_(earlier), found_(found) {}

  Status Add(std::span<const diff::Change> changes, const BatchPtr& rows) {
    std::int64_t next = 0;
    for (const diff::Change change : changes) {
      const std::int64_t stored = change == diff::Change::kInsert ? kNoRow : next++;
      const std::int64_t own = change == diff::Change::kDelete ? kNoRow : next++;
      LH_TRY(Judge(rows, stored, own));
    }
    return {};
  }

  SourceComparison Finish() && { return std::move(result_); }

 private:
  static constexpr std::int64_t kNoRow = -1;
  static constexpr std::size_t kMostKeys = 100;
  static constexpr std::size_t kMostSuspects = 500'000;

  // `stored` is the index of bronze's row, and `own` that of the database's.
  Status Judge(const BatchPtr& rows, std::int64_t stored, std::int64_t own) {
    DifferingKey differing;
    if (stored == kNoRow) differing.kind = DifferingKey::Kind::kMissing;
    if (own == kNoRow) differing.kind = DifferingKey::Kind::kExtra;
    const std::int64_t keyed = std::max(stored, own);
    std::string key;
    for (const int column : database_.key()) key += BytesAt(*rows, column, keyed);
    std::string row;
    for (int column = 0; own != kNoRow && column < rows->num_columns(); ++column) {
      if (!database_.IsCompared(column)) continue;
      const std::string value = BytesAt(*rows, column, own);
      row += value;
      if (stored != kNoRow && value != BytesAt(*rows, column, stored))
        differing.columns.push_back(rows->column_name(column));
    }
    if (differing.kind == DifferingKey::Kind::kChanged && differing.columns.empty()) return {};
    const std::hash<std::string> hash;
    if (!Counts(hash(key), hash(row))) return {};
    ++result_.differing;
    if (result_.keys.size() == kMostKeys) return {};
    const BatchPtr key_columns = LH_TRY(rows->SelectColumns(database_.key()));
    differing.key = LH_TRY(ToJsonLines(key_columns->Slice(keyed, 1)));
    differing.key.pop_back();
    result_.keys.push_back(std::move(differing));
    return {};
  }

  // A key that is no suspect was equal the first time, and its feed has yet to bring a later change.
  bool Counts(std::size_t key, std::size_t row) {
    if (found_ != nullptr) {
      found_->is_whole = found_->rows.size() < kMostSuspects;
      if (found_->is_whole) found_->rows[key] = row;
    }
    if (earlier_ == nullptr) return true;
    const auto suspect = earlier_->rows.find(key);
    const bool is_suspect = suspect != earlier_->rows.end();
    if (is_suspect && suspect->second == row) return true;
    if (is_suspect || !earlier_->is_whole) ++result_.unsettled;
    return false;
  }

  [[nodiscard]] std::string BytesAt(const arrow::RecordBatch& rows, int column, std::int64_t row) const {
    std::string bytes;
    codec_.AppendValue(rows.columns(), FieldPath{column}, row, bytes);
    return bytes;
  }

  const DatabaseRows& database_;
  RowCodec codec_;
  const Suspects* earlier_;
  Suspects* found_;
  SourceComparison result_;
};

// KeyJudge describes `earlier` and `found`.
Result<SourceComparison> CompareWithSnapshot(const Env& env, const CurrentRows& current,
                                             capture::TableSnapshot snapshot, const Suspects* earlier,
                                             Suspects* found) {
  const std::string position = snapshot.position;
  DatabaseRows database(std::move(snapshot), current.source(), current.schema());
  LH_TRY(database.ChooseColumns(/*compares_opaque=*/!position.empty()));
  // Bronze is read first, since another run may clean its files.
  diff::Comparison comparison{.schema = database.schema(), .parts = current.Parts(database.schema())};
  for (diff::Part& part : database.Parts()) comparison.parts.push_back(std::move(part));
  for (const int column : database.key()) comparison.key.push_back(FieldPath{column});
  RowCodec codec = LH_TRY(RowCodec::For(database.schema()));
  KeyJudge judge(database, std::move(codec), earlier, found);
  const auto add = [&](std::span<const diff::Change> changes, const BatchPtr& rows) {
    return judge.Add(changes, rows);
  };
  LH_TRY(diff::FindChanges(env, comparison, add));
  SourceComparison result = std::move(judge).Finish();
  result.position = position;
  result.rows = database.rows();
  result.columns_left_out = database.ColumnsLeftOut();
  return result;
}

// Bronze is opened before the snapshot is taken, so it has no later change. A load that the capture makes meanwhile
// lies beyond the snapshot too, and then the comparison starts again.
Result<SourceComparison> CompareAtOnePosition(const Context& context, const SourceAccess& source) {
  constexpr int kMostAttempts = 3;
  const Pipeline& pipeline = context.pipeline;
  capture::CapturedTable before = pipeline.captured->entry();
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    const auto current = LH_TRY(CurrentRows::Open(context));
    capture::TableSnapshot snapshot =
        LH_TRY(source.database.Read(source.table, pipeline.source, /*with_position=*/true));
    const std::shared_ptr<const capture::Checkpoint> checkpoint = LH_TRY(source.catch_up(snapshot.position));
    const capture::CapturedTable* after = LH_TRY(FindRunningTable(pipeline, *checkpoint));
    if (before.needs_load.empty() && after->since == before.since) {
      LH_TRY(current->MergeWaiting(checkpoint, snapshot.position));
      return CompareWithSnapshot(context.env(), *current, std::move(snapshot), nullptr, nullptr);
    }
    before = *after;
  }
  return Fail(ErrorKind::kConflict, "the table is being loaded").WithHint("Verify it again when the load has ended.");
}

Result<SourceComparison> CompareAsTheyStand(const Context& context, const SourceAccess& source, const Suspects* earlier,
                                            Suspects* found) {
  const Pipeline& pipeline = context.pipeline;
  capture::TableSnapshot snapshot =
      LH_TRY(source.database.Read(source.table, pipeline.source, /*with_position=*/false));
  const auto current = LH_TRY(CurrentRows::Open(context));
  std::shared_ptr<const capture::Checkpoint> checkpoint;
  if (pipeline.captured) {
    capture::Checkpoint read = LH_TRY(capture::ReadCheckpoint(context.store, pipeline.shared_source));
    checkpoint = std::make_shared<const capture::Checkpoint>(std::move(read));
  }
  LH_TRY(current->MergeWaiting(checkpoint, ""));
  return CompareWithSnapshot(context.env(), *current, std::move(snapshot), earlier, found);
}

Result<SourceComparison> CompareUntilSettled(const Context& context, const SourceAccess& source) {
  Suspects suspects;
  Result<SourceComparison> first = CompareAsTheyStand(context, source, nullptr, &suspects);
  if (!first || first->differing == 0) return first;
  context.env().events.BeginStep("waiting for the feed", 0, Unit::kItems);
  LH_TRY(context.env().Wait(source.settle));
  return CompareAsTheyStand(context, source, &suspects, nullptr);
}

void WarnOfWhatWasNotCompared(const Context& context, const SourceComparison& compared) {
  Events& events = context.env().events;
  if (!compared.columns_left_out.empty()) {
    events.Warn(
        fmt::format("{}: these columns were not compared, since bronze has them in another type or spelling: {}",
                    context.pipeline.name, fmt::join(compared.columns_left_out, ", ")));
  }
  if (compared.unsettled > 0) {
    events.Warn(fmt::format(
        "{}: {} of its keys differed twice, but changed in between, so their feed may only be behind. Verify again "
        "when they are quiet",
        context.pipeline.name, compared.unsettled));
  }
}

}  // namespace

Status VerifyAgainstSource(const Context& context, const SourceAccess& source, VerifyResult& result) {
  const SourceComparison compared =
      LH_TRY(source.catch_up ? CompareAtOnePosition(context, source) : CompareUntilSettled(context, source));
  WarnOfWhatWasNotCompared(context, compared);
  result.source = compared;
  if (compared.differing == 0) return {};
  const std::string way_on =
      source.catch_up ? fmt::format("`lakehand cdc reload {}` loads the table again", ShellWord(context.pipeline.name))
                      : "If the feed is not just behind, have it load the table again";
  AddFinding(result, Tier::kBronze, "differs_from_source",
             fmt::format("it differs from the database in {} of its keys, such as {}. {}", compared.differing,
                         compared.keys.front().key, way_on));
  return {};
}

std::string_view NameOf(DifferingKey::Kind kind) {
  static constexpr std::array<std::string_view, 3> kNames{"missing", "extra", "changed"};
  return kNames.at(std::to_underlying(kind));
}

}  // namespace lakehand::cdc
