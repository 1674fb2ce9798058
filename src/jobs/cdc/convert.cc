#include "jobs/cdc/convert.h"

#include <algorithm>
#include <atomic>

#include <arrow/api.h>
#include <fmt/ranges.h>

#include "base/parallel.h"
#include "base/text.h"
#include "changes/names.h"
#include "jobs/cdc/bronze.h"
#include "jobs/cdc/day_columns.h"
#include "jobs/cdc/rounds/fitting.h"
#include "jobs/cdc/short_ledger.h"
#include "jobs/cdc/silver.h"

namespace lakehand::cdc {
namespace {

SchemaPtr LoadColumnAlone() {
  return arrow::schema({arrow::field(std::string(changes::kSourceLoad), arrow::boolean())});
}

// Returns whether a stored row came from a full load.
Result<bool> HoldsLoadedRow(const Context& context, const LiveFiles& stored) {
  const Env& env = context.env();
  const FileOpener open_file = LH_TRY(MakeFileOpener(env, context.store, stored.reading));
  std::atomic<bool> found = false;
  const auto look = [&](const StoredBatch& batch) -> Status {
    if (batch.rows->column(0)->null_count() < batch.rows->num_rows()) found = true;
    return {};
  };
  LH_TRY(ParallelFor(env, stored.files.size(), env.limits.threads, [&](std::size_t i) -> Status {
    if (found.load()) return {};
    const auto file = LH_TRY(open_file(stored.files[i].file));
    for (int row_group = 0; row_group < std::ssize(file->row_groups()); ++row_group)
      LH_TRY(file->Scan(row_group, LoadColumnAlone(), look));
    return {};
  }));
  return found.load();
}

// A Conversion is one run of `cdc convert`.
class Conversion {
 public:
  Conversion(const Context& from, const Context& to) : from_(from), to_(to) {}

  Result<ConvertResult> Run() {
    LH_TRY(OpenOldBronze().In(from_.pipeline.name));
    LH_TRY(CheckSameRules());
    WarnOfExclusions();
    const auto bronze = LH_TRY(OpenForWriting(to_, Tier::kBronze));
    result_.was_converted = LH_TRY(IsConverted(*bronze));
    result_.ledger_files = std::ssize(ledger_.entries());
    LH_TRY(OpenOldSilver().In(from_.pipeline.name));
    // A silver table that cannot be written is refused before bronze is.
    if (!days_.empty() && !to_.pipeline.silver->as_tags) LH_TRY(OpenForWriting(to_, Tier::kSilver));
    if (!result_.was_converted) {
      if (const Status converted = ConvertBronze(*bronze); !converted) return WithWayOn(converted.error(), *bronze);
    }
    LH_TRY(bronze->FollowUp(/*must_clean=*/false));
    if (days_.empty()) return std::move(result_);
    const SchemaPtr columns = LH_TRY(bronze->ReadSchema());
    LH_TRY(ConvertDays(columns && FindColumn(columns, changes::kSourceLoad)));
    return std::move(result_);
  }

 private:
  // In the dry run of `from_`, a pin writes nothing, but a listing still fails if a cleaner has overtaken it.
  Result<std::unique_ptr<TargetTable>> OpenOld(Tier tier) const {
    auto table = LH_TRY(OpenForReading(from_, tier));
    if (!table->view().last_commit.empty()) LH_TRY(table->Pin());
    return table;
  }

  Status OpenOldBronze() {
    old_bronze_ = LH_TRY(OpenOld(Tier::kBronze));
    const TableView view = old_bronze_->view();
    if (view.state_fault) return *view.state_fault;
    if (NeedsAdopting(*old_bronze_)) {
      return Fail(ErrorKind::kUnsupported, "{} was written by another engine, and has no ledger of applied files",
                  view.name)
          .WithHint(fmt::format("First take it over with `lakehand cdc adopt {} --applied-before TIME`.",
                                ShellWord(from_.pipeline.name)));
    }
    columns_ = LH_TRY(old_bronze_->ReadSchema());
    if (!columns_) {
      return Fail(ErrorKind::kNotFound, "there is no {} table with data at {}", view.format, view.name)
          .WithHint(fmt::format("`lakehand cdc ingest {}` makes a new table from the change files.",
                                ShellWord(to_.pipeline.name)));
    }
    if (view.has_day_columns) columns_ = WithoutDayColumns(columns_);
    state_ = LH_TRY(ReadBronzeState(from_.pipeline, *old_bronze_));
    ledger_ = LH_TRY(Ledger::Load(from_.store, view.state_folder, state_.ledger));
    return {};
  }

  Status OpenOldSilver() {
    if (!from_.pipeline.silver) return {};
    if (!to_.pipeline.silver) {
      Warn(fmt::format("it has no silver, so the days of {} are not converted", from_.pipeline.name));
      return {};
    }
    old_silver_ = LH_TRY(OpenOld(Tier::kSilver));
    days_ = LH_TRY(old_silver_->ListDays());
    old_days_ = LH_TRY(ReadSilverState(*old_silver_));
    return {};
  }

  // The stored rows and the remembered deletes mean something only under the settings that made them.
  [[nodiscard]] Status CheckSameRules() const {
    const changes::Source& source = to_.pipeline.source;
    const std::string hint = fmt::format("Give {} the setting of {}.", to_.pipeline.name, from_.pipeline.name);
    const auto compare = [&](std::string_view setting, const std::vector<std::string>& stored,
                             const std::vector<std::string>& configured) -> Status {
      if (std::ranges::equal(stored, configured, EqualsIgnoringCase)) return {};
      return Fail(ErrorKind::kUsage, "its {} is [{}], but that of {} is [{}]", setting, fmt::join(configured, ", "),
                  old_bronze_->view().name, fmt::join(stored, ", "))
          .WithHint(hint);
    };
    LH_TRY(compare("key", state_.key.fields, source.key));
    LH_TRY(compare("order-by", state_.order_by, source.order_by));
    const Status hashing = CheckHashing(to_.pipeline, state_, columns_);
    if (!hashing) return hashing.error().WithHint(hint);
    return {};
  }

  // On Hudi, an excluded `a b` covers the feed's `a-b` too. On Iceberg those are two columns.
  void WarnOfExclusions() {
    for (const std::string& name : to_.pipeline.source.excluded) {
      if (changes::StoredName(name) == name) continue;
      Warn(
          fmt::format("exclude-columns has '{}'. If the feed has other punctuation there, that column will now be "
                      "stored: spell it as the feed does, or as '{}'",
                      name, changes::StoredName(name)));
    }
  }

  // Returns false if the table has no rows and no state. Fails if it has others than those of a conversion.
  [[nodiscard]] Result<bool> IsConverted(const TargetTable& bronze) const {
    const TableView view = bronze.view();
    if (view.state_fault) return *view.state_fault;
    const Error is_taken =
        Fail(ErrorKind::kUnsupported, "{} has commits that do not come from {}", view.name, from_.pipeline.name)
            .WithHint("Give `bronze.table` a name that is free.");
    if (NeedsAdopting(bronze)) return is_taken;
    if (bronze.state().is_null()) return false;
    const BronzeState state = LH_TRY(ReadBronzeState(to_.pipeline, bronze));
    const Ledger ledger = LH_TRY(Ledger::Load(to_.store, view.state_folder, state.ledger));
    // A later run may change an entry's path or status, but not its instant.
    const std::vector<LedgerEntry>& old = ledger_.entries();
    const auto unseen =
        std::ranges::mismatch(old, ledger.entries(), {}, &LedgerEntry::instant, &LedgerEntry::instant).in1;
    if (unseen == old.end() && state.adopted == state_.adopted) return true;
    if (unseen == old.begin() || unseen == old.end()) return is_taken;
    return Fail(ErrorKind::kUnsupported, "{} has taken in more files since it was converted, such as {}",
                from_.pipeline.name, unseen->path)
        .WithHint(fmt::format(
            "Nothing was changed. `lakehand cdc ingest {0}` applies them too, if they are still in its source, and "
            "`lakehand cdc snapshot {0} --date D` rebuilds a day. Otherwise give {0} new tables, and convert again.",
            ShellWord(to_.pipeline.name)));
  }

  // Only its rows tell of a load that came in files with ordinary names and without positions.
  [[nodiscard]] Result<bool> NeedsLoadColumn(const TargetTable& bronze, const LiveFiles& stored) const {
    if (!bronze.row_format().has_load_column) return false;
    if (FindColumn(columns_, changes::kSourceLoad)) {
      return Fail(ErrorKind::kUnsupported, "the column name '{}' is reserved", changes::kSourceLoad)
          .WithHint(fmt::format("Give it another name under source.rename, and run `lakehand cdc reload {}` first.",
                                ShellWord(from_.pipeline.name)));
    }
    const auto is_load = [&](const LedgerEntry& entry) {
      return state_.Holds(entry) &&
             (changes::IsLoadFile(to_.pipeline.source, entry.path) || !entry.load_position.empty());
    };
    if (std::ranges::any_of(ledger_.entries(), is_load)) return true;
    return HoldsLoadedRow(to_, stored);
  }

  Status ConvertBronze(TargetTable& bronze) {
    MergeBase base{.schema = columns_};
    base.stored = LH_TRY(old_bronze_->ListFiles(std::nullopt));
    if (LH_TRY(NeedsLoadColumn(bronze, base.stored))) base.schema = LH_TRY(EvolveSchema(columns_, LoadColumnAlone()));
    const SchemaPtr stored = LH_TRY(bronze.ReadSchema());
    const SchemaPtr schema = LH_TRY(EvolveSchema(stored, base.schema).In(bronze.view().name));
    const auto workers = LH_TRY(bronze.StartWorkers());
    const Merged nothing;
    TableWrite write{.operation = Operation::kReplaceAll,
                     .key = state_.key,
                     .schema = schema,
                     .workers = workers.get(),
                     .base = &base,
                     .merged = &nothing};
    write.after = old_bronze_->view().last_commit;
    Ledger ledger;
    for (const LedgerEntry& entry : ledger_.entries()) {
      write.after = std::max(write.after, entry.instant);
      ledger.Add(entry);
    }
    const auto build_state = [&](const StateWriter& writer) -> Result<NextState> {
      BronzeState state = state_;
      LH_TRY(SaveLedger(writer, ledger, state));
      state.deletes = LH_TRY(CopyDeletes(*old_bronze_, state_.deletes, writer));
      return NextStateOf(state);
    };
    result_.written = LH_TRY(bronze.Commit(write, build_state));
    return {};
  }

  // The hints of a write are made for an ingest, which reads change files and has a table.
  [[nodiscard]] Error WithWayOn(const Error& error, const TargetTable& bronze) const {
    if (error.message.contains("Iceberg reserves the column name")) {
      return error.WithHint(fmt::format(
          "Give it another name under source.rename in both pipelines, and run `lakehand cdc reload {}` first.",
          ShellWord(from_.pipeline.name)));
    }
    if (bronze.view().exists || !error.hint.contains("NOT NULL")) return error;
    return error.WithHint(fmt::format(
        "Create {} with another engine, without rows and with key columns that take nulls, and convert again.",
        bronze.view().name));
  }

  [[nodiscard]] Result<std::vector<DeletesFile>> CopyDeletes(const TargetTable& old, std::vector<DeletesFile> files,
                                                             const StateWriter& writer) const {
    const StateFolder folder = old.view().state_folder;
    for (std::size_t i = 0; i < files.size(); ++i) {
      const std::string path = folder.PathOf(files[i].name);
      files[i].name = fmt::format("{}-deletes-{}-{}.parquet", writer.prefix, files[i].level, i);
      LH_TRY(writer.store.Copy(from_.store, path, writer.folder.PathOf(files[i].name)));
    }
    return files;
  }

  Status ConvertDays(bool has_load_column) {
    const auto silver = LH_TRY(OpenForWriting(to_, Tier::kSilver));
    const Days present = LH_TRY(silver->ListDays());
    for (const auto& [date, day] : days_) {
      if (!present.contains(date)) result_.days.push_back(date);
    }
    if (to_.job.dry_run) return {};
    if (!result_.days.empty()) {
      SchemaPtr columns = WithoutDayColumns(LH_TRY(old_silver_->ReadSchema()));
      if (!columns) return Fail(ErrorKind::kCorrupt, "no commit of {} has a schema", old_silver_->view().name);
      if (has_load_column) columns = LH_TRY(EvolveSchema(columns, LoadColumnAlone()));
      const SchemaPtr schema = LH_TRY(SchemaForDays(*silver, columns));
      const auto workers = LH_TRY(silver->StartWorkers());
      for (const Date day : result_.days)
        LH_TRY(ConvertDay(*silver, *workers, schema, day).In(fmt::format("cannot convert {}", FormatDate(day))));
    }
    LH_TRY(silver->FollowUp(/*must_clean=*/false));
    return {};
  }

  // Returns the schema in which silver stores days that have `columns`.
  [[nodiscard]] Result<SchemaPtr> SchemaForDays(TargetTable& silver, const SchemaPtr& columns) const {
    const TableView view = silver.view();
    SchemaPtr stored = LH_TRY(silver.ReadSchema());
    if (!view.has_day_columns) {
      for (const std::string& name : columns->field_names()) {
        if (!FindColumn(stored, name)) Warn(fmt::format("its days leave out column '{}', which bronze lacks", name));
      }
      return stored;
    }
    const Result<SchemaPtr> evolved = EvolveSchema(stored, columns);
    if (evolved && !silver.NeedsRewriting(stored, WithDayColumns(*evolved))) return WithDayColumns(*evolved);
    return Fail(ErrorKind::kUnsupported, "{} has a column in another type than {}", view.name, old_silver_->view().name)
        .WithHint("Give `silver.table` a name that is free, and convert again.");
  }

  Status ConvertDay(TargetTable& silver, jobs::WorkerPool& workers, const SchemaPtr& schema, Date day) {
    MergeBase base{.schema = schema};
    base.stored = LH_TRY(old_silver_->ListFiles(day));
    const Merged nothing;
    TableWrite write{.operation = Operation::kReplaceDay,
                     .key = state_.key,
                     .schema = schema,
                     .workers = &workers,
                     .base = &base,
                     .merged = &nothing};
    write.days.push_back(day);
    const auto old = old_days_.rebuilt.find(FormatDate(day));
    const bool is_rebuilt = old != old_days_.rebuilt.end() && old->second.instant == days_.at(day).instant;
    if (is_rebuilt) write.notes["lakehand.cut"] = FormatTime(Time(Duration(old->second.cut_us)));
    SilverState state = LH_TRY(ReadSilverState(silver));
    const auto build_state = [&](const StateWriter& writer) -> Result<NextState> {
      state.rebuilt.erase(FormatDate(day));
      if (!is_rebuilt) return NextStateOf(state);
      RebuiltDay record = old->second;
      record.instant = writer.instant;
      record.deletes = LH_TRY(CopyDeletes(*old_silver_, old->second.deletes, writer));
      state.rebuilt[FormatDate(day)] = std::move(record);
      return NextStateOf(state);
    };
    const Result<Written> written = silver.Commit(write, build_state);
    if (written) return {};
    if (!written.Is(ErrorKind::kCorrupt) || silver.view().has_day_columns) return written.error();
    return written.error().WithHint(
        "A tag has the types of bronze. If they cannot hold this day, set `silver.table` instead, and convert again.");
  }

  void Warn(std::string_view text) const { to_.env().events.Warn(fmt::format("{}: {}", to_.pipeline.name, text)); }

  const Context& from_;
  const Context& to_;
  std::unique_ptr<TargetTable> old_bronze_;
  SchemaPtr columns_;  // These are the old bronze's, without the day columns.
  BronzeState state_;
  Ledger ledger_;
  std::unique_ptr<TargetTable> old_silver_;
  SilverState old_days_;
  Days days_;  // These are the old silver's. There are none unless both pipelines have the tier.
  ConvertResult result_;
};

}  // namespace

Result<ConvertResult> Convert(const Context& from, const Context& to) {
  LH_CHECK(from.pipeline.format == TableFormat::kHudi && to.pipeline.format == TableFormat::kIceberg);
  const jobs::JobEnv only_reads{from.env(), from.job.executor, true};
  const Context old{only_reads, from.store, from.pipeline};
  return Conversion(old, to).Run();
}

}  // namespace lakehand::cdc
