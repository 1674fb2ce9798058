#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <set>
#include <utility>

#include "iceberg/spec/refs.h"
#include "iceberg/write/new_snapshot.h"
#include "jobs/cdc/silver.h"
#include "jobs/cdc/target/iceberg/commit.h"
#include "jobs/cdc/target/iceberg/days.h"
#include "jobs/cdc/target/iceberg/rounds/stored_files.h"
#include "jobs/cdc/target/iceberg/rounds/write.h"
#include "jobs/cdc/target/iceberg/schemas.h"
#include "jobs/cdc/target/iceberg/upkeep.h"
#include "jobs/cdc/target/iceberg/verify.h"

namespace lakehand::cdc {
namespace {

constexpr std::string_view kDayTagPrefix = "day-";

// The snapshots lie in the table's metadata.
using TaggedDays = std::map<Date, const iceberg::Snapshot*>;

// `table` may be null.
TaggedDays FindTaggedDays(const iceberg::TableMetadata* table) {
  TaggedDays days;
  if (table == nullptr) return days;
  for (const iceberg::SnapshotRef& ref : table->Refs()) {
    if (ref.type != "tag" || !ref.name.starts_with(kDayTagPrefix)) continue;
    const Result<Date> day = ParseDate(std::string_view(ref.name).substr(kDayTagPrefix.size()));
    const iceberg::Snapshot* snapshot = table->FindSnapshot(ref.snapshot_id);
    if (day && TagOfDay(*day) == ref.name && snapshot != nullptr) days.emplace(*day, snapshot);
  }
  return days;
}

// The name is empty for a snapshot of bronze itself.
std::string DayStateNameOf(const iceberg::Snapshot& snapshot) {
  return snapshot.SummaryText(kDayStateKey).value_or("");
}

// Returns the greatest name, which is the newest, or an empty one.
std::string NewestDayStateName(const TaggedDays& days) {
  std::string newest;
  for (const auto& [date, snapshot] : days) newest = std::max(newest, DayStateNameOf(*snapshot));
  return newest;
}

Days DescribeTaggedDays(const TaggedDays& tagged) {
  Days days;
  for (const auto& [date, snapshot] : tagged) {
    StoredDay& day = days[date];
    day.files = snapshot->SummaryCount("total-data-files").value_or(0);
    day.size_bytes = snapshot->SummaryCount("total-files-size").value_or(0);
    if (const std::string name = DayStateNameOf(*snapshot); !name.empty()) day.instant = InstantOfStateName(name);
  }
  return days;
}

// Returns the schema in which a day is read as the base of a later one. It has bronze's columns and names, so a renamed
// column keeps its values and a new one has its default. A column that the day has keeps the day's type.
iceberg::Schema SchemaOfTaggedBase(const iceberg::Schema& day, const iceberg::Schema& bronze) {
  iceberg::Schema schema;
  schema.id = day.id;
  for (const iceberg::Field& column : bronze.fields) {
    const iceberg::Field* own = iceberg::FindField(day, column.id);
    const auto retyped = std::ranges::find(day.fields, column.name, &iceberg::Field::name);
    if (own == nullptr && retyped != day.fields.end() && iceberg::FindField(bronze, retyped->id) == nullptr)
      own = &*retyped;
    schema.fields.push_back(own != nullptr ? *own : column);
    schema.fields.back().name = column.name;
  }
  return schema;
}

// Only `cdc retain` drops a day, so its tag overrides any limit on its age.
Status SetDayTag(iceberg::MetadataEdit& edit, Date day, std::int64_t snapshot_id) {
  const iceberg::TableMetadata& table = edit.base().metadata;
  const std::string name = TagOfDay(day);
  const auto is_limited = [&](const iceberg::SnapshotRef& ref) { return ref.name == name && ref.max_ref_age_ms; };
  std::optional<std::int64_t> max_age_ms;
  if (table.Properties().contains("history.expire.max-ref-age-ms") || std::ranges::any_of(table.Refs(), is_limited))
    max_age_ms = std::numeric_limits<std::int64_t>::max();
  return edit.SetTag(name, snapshot_id, max_age_ms);
}

// A DayTagCommit is one commit to the days of a table. It leaves main and the table's properties as they are.
class DayTagCommit {
 public:
  // The table must exist.
  DayTagCommit(OpenedTable& table, const TableWrite& write)
      : table_(table), write_(write), env_(table.context.env()), listed_(table.loaded->file.metadata) {}

  Result<Written> Run(const StateBuilder& build_state) {
    if (write_.operation != Operation::kDropDays) LH_TRY(LoadAgain().In(table_.ref.Describe()));
    const bool writes_rows = write_.operation == Operation::kReplaceDay && !write_.copied_snapshot_id;
    if (table_.context.job.dry_run) {
      if (writes_rows) result_.files = CountIcebergFiles(table_.context, *table_.metadata(), write_, false);
      return result_;
    }
    const std::string newest = NewestDayStateName(FindTaggedDays(table_.metadata()));
    const InstantTime last = newest.empty() ? InstantTime() : InstantOfStateName(newest);
    result_.instant = InstantTime::Next(env_.clock.Now(), std::max(last, write_.after));
    if (writes_rows) {
      LH_TRY(TagNewSnapshot(build_state));
    } else {
      LH_TRY(write_.copied_snapshot_id ? TagCopy(*write_.copied_snapshot_id) : DropTags());
    }
    return result_;
  }

 private:
  // The caller has opened bronze after the tags, and so may have seen a later snapshot and more columns.
  Status LoadAgain() {
    std::optional<catalog::LoadedTable> now = LH_TRY(LoadLatest(table_));
    LH_TRY(CheckTagsUnmoved(now->file.metadata));
    table_.loaded = std::move(now);
    return {};
  }

  [[nodiscard]] Status CheckTagsUnmoved(const iceberg::TableMetadata& now) const {
    const TaggedDays before = FindTaggedDays(&listed_);
    const TaggedDays after = FindTaggedDays(&now);
    for (const Date day : write_.days) {
      if (before.contains(day) != after.contains(day) ||
          (after.contains(day) && before.at(day)->id != after.at(day)->id))
        return ConflictDuringRun(fmt::format("another writer has changed the tag {}", TagOfDay(day)));
    }
    return {};
  }

  catalog::CommitResult Edit(const std::function<Status(iceberg::MetadataEdit&)>& change) {
    return CommitEdit(table_, [&](const catalog::LoadedTable* now) -> Result<std::optional<iceberg::MetadataEdit>> {
      LH_TRY(CheckTagsUnmoved(now->file.metadata));
      std::optional<iceberg::MetadataEdit> edit(std::in_place, now->file, env_.clock.Now());
      LH_TRY(change(*edit));
      return edit;
    });
  }

  Status DropTags() {
    const auto drop = [&](iceberg::MetadataEdit& edit) -> Status {
      for (const Date day : write_.days) edit.RemoveRef(TagOfDay(day));
      return {};
    };
    return Edit(drop).status;
  }

  Status TagCopy(std::int64_t snapshot_id) {
    result_.snapshot_id = snapshot_id;
    const auto tag = [&](iceberg::MetadataEdit& edit) -> Status {
      const iceberg::Snapshot* snapshot = edit.base().metadata.FindSnapshot(snapshot_id);
      if (snapshot == nullptr) return ConflictDuringRun(fmt::format("snapshot {} has expired", snapshot_id));
      result_.rows = snapshot->SummaryCount("total-records").value_or(0) -
                     snapshot->SummaryCount("total-position-deletes").value_or(0);
      result_.rows = std::max<std::int64_t>(result_.rows, 0);
      return SetDayTag(edit, write_.days.front(), snapshot_id);
    };
    return Edit(tag).status;
  }

  Status TagNewSnapshot(const StateBuilder& build_state) {
    LH_TRY(CheckOwnsTable(table_));
    const iceberg::TableMetadata basis = *table_.metadata();
    const WrittenFiles written = LH_TRY(WriteIcebergRows(table_.context, basis, write_, /*fills_day_columns=*/false));
    const StateWriter to{*table_.store, IcebergStateFolder(table_.location, iceberg::kPipelineDaysFolder),
                         result_.instant, NewStatePrefix(env_.ids, result_.instant)};
    iceberg::FileChanges changes{.operation = "append", .added = written.added, .summary = write_.notes};
    std::optional<iceberg::NewSnapshot> snapshot;
    const auto tag = [&](iceberg::MetadataEdit& edit) -> Status {
      const iceberg::TableMetadata& now = edit.base().metadata;
      const auto is_kept = [&](const iceberg::Field& field) {
        return std::ranges::contains(now.schema().fields, field);
      };
      if (!std::ranges::all_of(basis.schema().fields, is_kept))
        return ConflictDuringRun("one of its columns has changed");
      snapshot = LH_TRY(iceberg::NewSnapshot::WithoutParent(env_, *table_.store, now, changes));
      LH_TRY(snapshot->AddTo(edit));
      return SetDayTag(edit, write_.days.front(), snapshot->snapshot().id);
    };
    catalog::CommitResult commit{catalog::CommitState::kRejected, WriteState(to, build_state, changes)};
    if (commit.status) commit = Edit(tag);
    if (commit.state == catalog::CommitState::kRejected) {
      DeleteRejectedWrite(env_, written, to);
      return commit.status;
    }
    snapshot->KeepFiles();
    result_ = CountWrittenFiles(written);
    result_.instant = to.instant;
    result_.snapshot_id = snapshot->snapshot().id;
    return commit.status;
  }

  // Names the record in the summary of `changes`.
  static Status WriteState(const StateWriter& to, const StateBuilder& build_state, iceberg::FileChanges& changes) {
    NextState next = LH_TRY(build_state(to));
    StateRecord record{.version = next.version, .instant = to.instant, .files = std::move(next.files)};
    record.content = std::move(next.content);
    changes.summary[kDayStateKey] = LH_TRY(WriteStateRecord(to, record));
    return {};
  }

  OpenedTable& table_;
  const TableWrite& write_;
  const Env& env_;
  const iceberg::TableMetadata listed_;  // The caller has listed the days of this state of the table.
  Written result_;
};

// DayTags is the silver tier as tags on bronze. `table_` is bronze, with bronze's state.
class DayTags final : public IcebergTable {
 public:
  using IcebergTable::IcebergTable;

  // A lost state only costs work, since a day can also be rebuilt from all the change files.
  Status LoadState(bool warns) {
    Status loaded = ReadNewestState();
    if (!loaded.Is(ErrorKind::kNotFound) && !loaded.Is(ErrorKind::kCorrupt)) return loaded;
    fault_ = Fail(ErrorKind::kFailed, "the record of the rebuilt days of {} is lost: {}", table_.ref.Describe(),
                  loaded.error().message)
                 .WithHint(
                     "The days are whole. The next one that is rebuilt needs all the change files, and makes a "
                     "new record.");
    if (warns) table_.context.env().events.Warn(fmt::format("{}. {}", fault_->message, fault_->hint));
    return {};
  }

  [[nodiscard]] TableView view() const override {
    TableView known = IcebergTable::view();
    known.state_folder = DaysFolder();
    known.state_fault = fault_;
    return known;
  }

  [[nodiscard]] const Json& state() const override { return content_; }

  Result<LiveFiles> ListFiles(std::optional<Date> day) override {
    if (!day) return IcebergTable::ListFiles(std::nullopt);
    const iceberg::TableVersion version = LH_TRY(VersionOfDay(*day));
    const iceberg::Schema schema = SchemaOfTaggedBase(version.schema, table_.metadata()->schema());
    Result<LiveFiles> stored = ListIcebergFiles(table_.context, *table_.metadata(), version.snapshot, schema);
    if (stored) return stored;
    return ConflictIfExpired(table_, version.snapshot, stored.error()).In(NameOfTag(*day));
  }

  Result<Days> ListDays() override { return DescribeTaggedDays(FindTaggedDays(table_.metadata())); }

  Result<Written> Commit(const TableWrite& write, const StateBuilder& build_state) override {
    LH_CHECK(write.operation == Operation::kReplaceDay || write.operation == Operation::kDropDays);
    if (!table_.loaded) return ConflictDuringRun(fmt::format("{} was created", table_.ref.Describe()));
    const bool had_day = FindTaggedDays(table_.metadata()).contains(write.days.front());
    Json content = content_;
    const auto keep_content = [&](const StateWriter& to) {
      Result<NextState> next = build_state(to);
      if (next) content = next->content;
      return next;
    };
    Written written = LH_TRY(DayTagCommit(table_, write).Run(keep_content));
    content_ = std::move(content);
    frees_days_ = frees_days_ || had_day;
    return written;
  }

  Result<Cleaned> FollowUp(bool must_clean) override {
    Cleaned cleaned = LH_TRY(LookAfterTable(table_, {.frees_days = frees_days_, .must_clean = must_clean}));
    cleaned.stored_bytes.reset();  // That size is bronze's.
    return cleaned;
  }

  Status Verify(VerifyResult& result) override {
    OpenedTable silver = table_;
    silver.tier = Tier::kSilver;
    silver.state_fault = fault_;
    VerifyIcebergState(silver, result);
    // The current snapshot has been checked as bronze.
    std::set<const iceberg::Snapshot*> checked{table_.metadata()->current_snapshot()};
    for (const auto& [date, snapshot] : FindTaggedDays(table_.metadata())) {
      if (!checked.insert(snapshot).second) continue;
      const iceberg::TableVersion version = LH_TRY(VersionOfDay(date));
      const SchemaPtr columns = LH_TRY(ColumnsOfIcebergSchema(version.schema).In(NameOfTag(date)));
      const Result<LiveFiles> stored = ListFiles(date);
      LH_TRY(stored ? VerifyIcebergFiles(silver, NameOfTag(date), *stored, columns, result)
                    : AddFindingOrFail(silver, stored.error(), result));
    }
    return {};
  }

 private:
  [[nodiscard]] StateFolder DaysFolder() const {
    return IcebergStateFolder(table_.location, iceberg::kPipelineDaysFolder);
  }

  [[nodiscard]] std::string NameOfTag(Date day) const {
    return fmt::format("tag {} of {}", TagOfDay(day), table_.ref.Describe());
  }

  [[nodiscard]] Result<iceberg::TableVersion> VersionOfDay(Date day) const {
    const Time now = table_.context.env().clock.Now();
    return iceberg::ResolveRef(*table_.metadata(), TagOfDay(day), now).In(table_.ref.Describe());
  }

  // To drop a tag or to point it at bronze writes no record, so the newest one may list days that are gone.
  Status ReadNewestState() {
    const TaggedDays tagged = FindTaggedDays(table_.metadata());
    const std::string name = NewestDayStateName(tagged);
    if (name.empty()) return {};
    ObjectStore& store = table_.context.store;
    const StateRecord record = LH_TRY(ReadStateRecord(store, DaysFolder(), name));
    const SilverState recorded = LH_TRY(FromJson<SilverState>(record.content));
    SilverState kept;
    for (const auto& [date, day] : DescribeTaggedDays(tagged)) {
      const auto rebuilt = recorded.rebuilt.find(FormatDate(date));
      if (rebuilt != recorded.rebuilt.end() && rebuilt->second.instant == day.instant) kept.rebuilt.insert(*rebuilt);
    }
    NextState next = NextStateOf(kept);
    for (const std::string& file : next.files) LH_TRY(store.Stat(DaysFolder().PathOf(file)));
    content_ = std::move(next.content);
    return {};
  }

  Json content_;
  std::optional<Error> fault_;
  bool frees_days_ = false;
};

}  // namespace

Result<std::unique_ptr<TargetTable>> OpenDayTags(const Context& context, const OpenOptions* writing) {
  OpenedTable bronze = LH_TRY(OpenIcebergTable(context, Tier::kBronze, writing));
  auto tags = std::make_unique<DayTags>(std::move(bronze));
  LH_TRY(tags->LoadState(/*warns=*/writing != nullptr));
  return std::unique_ptr<TargetTable>(std::move(tags));
}

std::string TagOfDay(Date day) { return fmt::format("{}{}", kDayTagPrefix, FormatDate(day)); }

}  // namespace lakehand::cdc
