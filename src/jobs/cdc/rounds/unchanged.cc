#include "jobs/cdc/rounds/unchanged.h"

#include <map>
#include <set>

#include <arrow/api.h>

#include "base/url_encoding.h"
#include "changes/names.h"
#include "changes/unchanged_marks.h"
#include "jobs/cdc/rounds/column_defaults.h"
#include "rows/arrow_result.h"

namespace lakehand::cdc {
namespace {

// A RowPool gathers the row versions that `histories` name into one batch.
class RowPool {
 public:
  RowPool(const jobs::TaskContext& context, SchemaPtr schema, const std::vector<RowVersions>& histories)
      : context_(context), schema_(std::move(schema)) {
    for (const RowVersions& versions : histories) {
      for (const RowRef& row : versions.rows) IndexOf(row) = 0;
    }
  }

  Result<BatchPtr> Gather(const RowLocations& locations) {
    for (const merge::RowSlice& slice : locations.slices) {
      if (!WantsAny(in_scratch_, slice.split, slice.first_slot, slice.end_slot)) continue;
      const BatchPtr rows = LH_TRY(merge::LoadRows(context_.scratch, slice));
      const auto slots = std::static_pointer_cast<arrow::UInt32Array>(rows->GetColumnByName(kSlotColumn));
      LH_TRY(Pick(in_scratch_, slice.split, rows, [&](std::int64_t row) { return slots->Value(row); }));
    }
    const FileOpener open_file = LH_TRY(MakeFileOpener(context_.env, context_.source, locations.reading));
    for (std::uint32_t split = 0; split < locations.stored.size(); ++split) {
      if (!WantsAny(stored_, split, 0, std::numeric_limits<std::uint32_t>::max())) continue;
      const auto file = LH_TRY(open_file(locations.stored[split]));
      LH_TRY(GatherStored(split, *file));
    }
    return LH_TRY(arrow::ConcatenateRecordBatches(picked_));
  }

  std::uint32_t& IndexOf(const RowRef& row) { return (row.is_stored ? stored_ : in_scratch_)[row.id()]; }

 private:
  using Wanted = std::map<merge::RowId, std::uint32_t>;

  static bool WantsAny(const Wanted& wanted, std::uint32_t split, std::uint32_t first, std::uint32_t end) {
    return wanted.lower_bound({split, first}) != wanted.lower_bound({split, end});
  }

  Status GatherStored(std::uint32_t split, StoredFileReader& file) {
    for (int i = 0; i < std::ssize(file.row_groups()); ++i) {
      const auto first = static_cast<std::uint32_t>(file.row_groups()[i].first_row);
      if (!WantsAny(stored_, split, first, first + file.row_groups()[i].rows)) continue;
      LH_TRY(file.Scan(i, schema_, [&](const StoredBatch& batch) {
        const auto slot_of = [&](std::int64_t row) { return static_cast<std::uint32_t>(batch.first_row + row); };
        return Pick(stored_, split, batch.rows, slot_of);
      }));
    }
    return {};
  }

  Status Pick(Wanted& wanted, std::uint32_t split, const BatchPtr& rows,
              const std::function<std::uint32_t(std::int64_t)>& slot_of) {
    std::vector<std::uint32_t> taken;
    for (std::uint32_t row = 0; row < rows->num_rows(); ++row) {
      const auto found = wanted.find({split, slot_of(row)});
      if (found == wanted.end()) continue;
      found->second = count_++;
      taken.push_back(row);
    }
    if (taken.empty()) return {};
    const BatchPtr versions = LH_TRY(WithDefaultedColumns(LH_TRY(TakeRows(rows, taken)), schema_));
    picked_.push_back(LH_TRY(Conform(versions, schema_)));
    return {};
  }

  const jobs::TaskContext& context_;
  SchemaPtr schema_;
  Wanted in_scratch_;
  Wanted stored_;
  std::vector<BatchPtr> picked_;
  std::uint32_t count_ = 0;
};

// A ValueChooser picks, for one column, the row of each RowVersions that the value comes from.
class ValueChooser {
 public:
  ValueChooser(RowPool& pool, const arrow::StringArray& lists, changes::Caveats& caveats)
      : pool_(pool), caveats_(caveats) {
    for (const std::optional<std::string_view> list : lists)
      marks_.push_back(changes::MarksInUnchanged(list.value_or("")));
  }

  [[nodiscard]] const std::vector<std::string_view>& marks(const RowRef& row) const {
    return marks_[pool_.IndexOf(row)];
  }

  std::vector<std::uint32_t> Choose(const arrow::Array& column, const std::string& name,
                                    std::span<const RowVersions> histories) {
    // PostgreSQL keeps an array out of line only in a row of some 2 KB.
    constexpr std::int64_t kLargeArray = 32;
    const std::string unchanged = "," + changes::NameInUnchanged(name);
    const std::string doubtful = "?" + changes::NameInUnchanged(name);
    // A stored row has no list of its unchanged columns, but may hold a placeholder for which no value was found.
    const auto has_no_value = [&](const RowRef& row) {
      return std::ranges::contains(marks(row), unchanged) || std::ranges::contains(marks(row), doubtful) ||
             changes::IsPlaceholder(column, pool_.IndexOf(row));
    };
    std::vector<std::uint32_t> chosen;
    for (const RowVersions& versions : histories) {
      const auto real = std::ranges::find_if_not(versions.rows, has_no_value);
      const bool is_found = real != versions.rows.end();
      const auto is_null = [&](const RowRef& row) { return std::ranges::contains(marks(row), doubtful); };
      // A null may be meant, so it stays.
      const auto null = std::find_if(versions.rows.begin(), real, is_null);
      chosen.push_back(pool_.IndexOf(null != real ? *null : is_found ? *real : versions.rows.front()));
      if (null == real && !is_found) caveats_.Add(changes::CaveatKind::kUnchangedValue, name);
      const auto* lists = null != real && is_found ? dynamic_cast<const arrow::ListArray*>(&column) : nullptr;
      if (lists != nullptr && lists->value_length(pool_.IndexOf(*real)) >= kLargeArray) {
        caveats_.Add(changes::CaveatKind::kNullForArray, name);
      }
    }
    return chosen;
  }

 private:
  RowPool& pool_;
  changes::Caveats& caveats_;
  std::vector<std::vector<std::string_view>> marks_;
};

// `rows` has one row for each of `histories`.
Result<BatchPtr> WithIdsOfVersions(const BatchPtr& rows, std::span<const RowVersions> histories) {
  const auto has_id = [](const RowVersions& versions) { return versions.row_id != kNoRowId; };
  if (std::ranges::none_of(histories, has_id)) return rows;
  arrow::Int64Builder ids;
  for (const RowVersions& versions : histories)
    LH_TRY(has_id(versions) ? ids.Append(versions.row_id) : ids.AppendNull());
  const ArrayPtr column = LH_TRY(ids.Finish());
  return LH_TRY(rows->AddColumn(0, kRowIdColumn, column));
}

}  // namespace

RowRef RowRef::Of(const merge::RowVersion& version) {
  return {version.kind == merge::EntryKind::kStored, version.row.split, version.row.slot, version.partition};
}

Result<Filled> FillUnchanged(const jobs::TaskContext& context, const RowLocations& locations,
                             std::vector<RowVersions> histories) {
  Filled filled;
  if (histories.empty()) return filled;
  std::ranges::sort(histories, {}, [](const RowVersions& versions) {
    return std::pair(versions.rows[0].partition, versions.rows[0].id());
  });
  const SchemaPtr schema = LH_TRY(merge::UnpackSchema(locations.schema));
  RowPool pool(context, LH_TRY(schema->AddField(schema->num_fields(), arrow::field(kUnchangedColumn, arrow::utf8()))),
               histories);
  const BatchPtr gathered = LH_TRY(pool.Gather(locations));
  const auto lists = std::static_pointer_cast<arrow::StringArray>(gathered->column(schema->num_fields()));
  ValueChooser chooser(pool, *lists, filled.caveats);

  arrow::ArrayVector columns;
  std::set<std::string, std::less<>> typed;
  for (int i = 0; i < schema->num_fields(); ++i) {
    const BatchPtr alone = LH_TRY(gathered->SelectColumns({i}));
    columns.push_back(
        LH_TRY(TakeRows(alone, chooser.Choose(*alone->column(0), alone->column_name(0), histories)))->column(0));
    typed.insert(changes::NameInUnchanged(alone->column_name(0)));
  }
  for (const RowVersions& versions : histories) {
    const RowRef& row = versions.rows.front();
    if (filled.slices.empty() || filled.slices.back().partition != row.partition) {
      filled.slices.push_back({.split = locations.filled_split, .partition = row.partition});
    }
    ++filled.slices.back().rows;
    // A column that has had nothing but placeholders is not in the table yet.
    for (const std::string_view mark : chooser.marks(row)) {
      if (mark[0] == ',' && !typed.contains(mark.substr(1)))
        filled.caveats.Add(changes::CaveatKind::kUnchangedValue, UrlDecode(mark.substr(1)));
    }
  }
  const BatchPtr rows =
      LH_TRY(WithIdsOfVersions(arrow::RecordBatch::Make(schema, std::ssize(histories), columns), histories));
  LH_TRY(merge::SaveRows(context.scratch, rows, filled.slices));
  return filled;
}

// In PostgreSQL a position belongs to one row. Where a whole transaction shares one, the delete lies just before.
void FollowKeyChanges(std::span<RowVersions> histories, std::vector<OldKey> old_keys) {
  std::ranges::sort(old_keys, {},
                    [](const OldKey& old) { return std::pair(std::string_view(old.position), old.removal.id()); });
  for (RowVersions& versions : histories) {
    std::set<const OldKey*> followed;
    while (!versions.key_change.empty()) {
      const auto same =
          std::ranges::equal_range(old_keys, std::exchange(versions.key_change, {}), {}, &OldKey::position);
      const merge::RowId before{versions.rows.back().split, versions.rows.back().slot - 1};
      const auto removal_of = [](const OldKey& old) { return old.removal.id(); };
      const auto old = same.size() == 1 ? same.begin() : std::ranges::lower_bound(same, before, {}, removal_of);
      if (old == same.end() || (same.size() > 1 && removal_of(*old) != before) || !followed.insert(&*old).second) break;
      versions.rows.insert(versions.rows.end(), old->versions.rows.begin(), old->versions.rows.end());
      versions.key_change = old->versions.key_change;
    }
  }
}

Result<std::shared_ptr<FillRound>> FillRound::Prepare(const jobs::TaskContext& context, Plan plan) {
  return std::make_shared<FillRound>(context, std::move(plan));
}

Result<Filled> FillRound::Run(const Task& task) const {
  Filled filled = LH_TRY(FillUnchanged(context, plan, task));
  context.env.events.Advance(1);
  return filled;
}

}  // namespace lakehand::cdc
