#include "jobs/many_tables.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "base/parallel.h"
#include "iceberg/relocate/position_deletes.h"
#include "storage/budget.h"

namespace lakehand::jobs {
namespace {

// Returns how many tables may be under way at once, if all are small.
int TablesAtOnce(const Limits& limits, const ManyTables& tables) {
  constexpr std::int64_t kMostTables = 16;
  constexpr std::int64_t kWaitingTablesPerThread = 8;
  constexpr std::int64_t kLeastTableBytes = 32 << 20;
  if (tables.in_turn) return 1;
  const auto most = std::min<std::int64_t>({kMostTables, std::ssize(tables.names), limits.requests,
                                            limits.threads * (tables.computes ? 1 : kWaitingTablesPerThread),
                                            limits.memory_bytes / kLeastTableBytes});
  return static_cast<int>(std::max<std::int64_t>(most, 1));
}

// A share of the run's limits is counted in requests: a table with a quarter of the requests also has a quarter of the
// memory and of the threads.
//
// Returns the share that suits a table, going by its snapshots' summaries. A table that does not count its files there
// gets the whole.
int ShareFor(const Limits& limits, const iceberg::TableMetadata& table) {
  constexpr std::int64_t kFilesPerRequest = 64;
  constexpr std::int64_t kStoredBytesPerRequest = 256 << 20;
  constexpr std::int64_t kMemoryBytesPerFile = 4 << 10;
  constexpr std::int64_t kMostFiles = std::int64_t{1} << 30U;
  constexpr std::int64_t kMostStoredBytes = std::int64_t{1} << 60U;
  std::int64_t live_files = 0;
  std::int64_t other_files = 0;
  std::int64_t stored_bytes = 0;
  std::int64_t deleted_rows = 0;
  for (const iceberg::Snapshot& snapshot : table.snapshots()) {
    if (!snapshot.SummaryCount("total-data-files")) return limits.requests;
    const auto count = [&](const char* key, std::int64_t most) {
      return std::clamp<std::int64_t>(snapshot.SummaryCount(key).value_or(0), 0, most);
    };
    live_files = std::max(live_files, count("total-data-files", kMostFiles) + count("total-delete-files", kMostFiles));
    // Each snapshot also has a manifest list and, as a rule, a manifest of its own.
    other_files += 2 + count("deleted-data-files", kMostFiles) + count("removed-delete-files", kMostFiles);
    stored_bytes = std::max(stored_bytes, count("total-files-size", kMostStoredBytes));
    deleted_rows = std::max(deleted_rows, count("total-position-deletes", kMostFiles));
  }
  const std::int64_t files = std::min(live_files + other_files, kMostFiles);
  const std::int64_t memory_bytes =
      (files * kMemoryBytesPerFile) + iceberg::MemoryForDeletes(iceberg::FileFormat::kParquet, 0, deleted_rows);
  const std::int64_t share = std::max({files / kFilesPerRequest, stored_bytes / kStoredBytesPerRequest,
                                       1 + (memory_bytes * limits.requests / limits.memory_bytes)});
  return static_cast<int>(std::min<std::int64_t>(share, limits.requests));
}

// Returns the share that suits computing on files of this size: that of a thread or more, unless the work is so little
// that its requests take longer.
int ShareForComputing(const Limits& limits, std::int64_t size_bytes) {
  constexpr std::int64_t kLittleBytes = 2 << 20;
  constexpr std::int64_t kBytesPerThread = 32 << 20;
  if (size_bytes <= kLittleBytes) return 1;
  const auto threads = std::min<std::int64_t>(1 + (size_bytes / kBytesPerThread), limits.threads);
  return static_cast<int>(std::max<std::int64_t>(limits.requests * threads / limits.threads, 1));
}

// OneTableEvents passes on one table's events, under its name. Its steps are only traced, unless ShowSteps was called.
class OneTableEvents final : public Events {
 public:
  OneTableEvents(Events& run, std::string_view name) : run_(run), name_(name) {}

  void Warn(std::string_view message) override {
    has_warned_ = true;
    run_.Warn(Named(message));
  }

  void Alert(std::string_view message) override {
    has_warned_ = true;
    run_.Alert(Named(message));
  }

  void Trace(std::string_view message) override { run_.Trace(Named(message)); }

  void BeginStep(std::string_view label, std::int64_t total, Unit unit) override {
    if (shows_steps_) {
      run_.BeginStep(Named(label), total, unit);
    } else {
      Trace(label);
    }
  }

  void Advance(std::int64_t amount) override {
    if (shows_steps_) run_.Advance(amount);
  }

  // Has the table's steps take the place of the run's. Call it only while no other table is under way.
  void ShowSteps() { shows_steps_ = true; }
  [[nodiscard]] bool shows_steps() const { return shows_steps_; }
  [[nodiscard]] bool has_warned() const { return has_warned_; }

 private:
  [[nodiscard]] std::string Named(std::string_view text) const {
    const std::string label = fmt::format("{}: ", name_);
    return text.starts_with(label) ? std::string(text) : label + std::string(text);
  }

  Events& run_;
  std::string_view name_;
  std::atomic<bool> has_warned_ = false;
  std::atomic<bool> shows_steps_ = false;
};

// A TableCounter keeps the step that counts the tables. It is thread-safe.
class TableCounter {
 public:
  TableCounter(Events& events, const ManyTables& tables) : events_(events), tables_(tables) {
    events_.BeginStep(fmt::format("{} tables", tables_.doing), std::ssize(tables_.names), Unit::kItems);
  }

  // Counts a table as done. `showed_steps` says whether its own steps have ended the one that counts.
  void Finish(std::size_t index, std::string_view word, bool showed_steps) {
    const std::scoped_lock lock(mutex_);
    const std::int64_t total = std::ssize(tables_.names);
    ++done_;
    if (showed_steps) {
      events_.BeginStep(fmt::format("{} the remaining tables", tables_.doing), total - done_, Unit::kItems);
    } else {
      events_.Advance(1);
    }
    if (word.empty() || !tables_.announce) return;
    tables_.announce(
        fmt::format("{} tables: {} of {}: {} {}", tables_.doing, done_, total, tables_.names[index], word));
  }

 private:
  Events& events_;
  const ManyTables& tables_;
  std::mutex mutex_;
  std::int64_t done_ = 0;
};

class SharedTableRun final : public TableRun {
 public:
  // Waits until `shares` has room for `share`.
  SharedTableRun(const JobEnv& run, OneTableEvents& events, Budget& shares, int share)
      : whole_(run.env.limits),
        events_(events),
        shares_(shares),
        held_(shares.Take(share)),
        env_{run.env.clock, run.env.ids, events, run.env.cancellation, whole_},
        job_{env_, run.executor, run.dry_run} {
    SetLimits(share);
  }

  [[nodiscard]] const JobEnv& job() const override { return job_; }
  [[nodiscard]] bool has_warned() const override { return events_.has_warned(); }

  Result<catalog::LoadedTable> Load(const catalog::TableRef& table) override {
    Result<catalog::LoadedTable> loaded = catalog::LoadTable(table);
    if (!loaded) return loaded;
    const int share = ShareFor(whole_, loaded->file.metadata);
    if (share > env_.limits.requests) {
      SetLimits(share);
      held_.reset();  // Two tables that waited while holding a share could each wait for the other's.
      held_ = shares_.TryTake(share);
    }
    if (!held_) {
      // The wait may be long, so the metadata is not kept in memory meanwhile, and is read afresh afterwards.
      loaded = Error();
      held_ = shares_.Take(share);
      LH_TRY(env_.cancellation.Check());
      loaded = catalog::LoadTable(table);
    }
    if (share == whole_.requests) events_.ShowSteps();
    return loaded;
  }

  Status Widen(std::int64_t size_bytes) override {
    const int share = ShareForComputing(whole_, size_bytes);
    if (share > env_.limits.requests) {
      SetLimits(share);
      held_.reset();
      held_ = shares_.Take(share);
    }
    if (share == whole_.requests) events_.ShowSteps();
    return env_.cancellation.Check();
  }

 private:
  void SetLimits(int share) {
    env_.limits.requests = share;
    env_.limits.threads = std::max(1, whole_.threads * share / whole_.requests);
    env_.limits.memory_bytes = whole_.memory_bytes / whole_.requests * share;
  }

  const Limits& whole_;
  OneTableEvents& events_;
  Budget& shares_;
  Budget::Share held_;
  Env env_;
  JobEnv job_;
};

}  // namespace

Status ForEachTable(const JobEnv& job, const ManyTables& tables,
                    const std::function<std::string_view(std::size_t index, TableRun& run)>& body) {
  const Env& env = job.env;
  if (tables.names.empty()) return {};
  const int at_once = TablesAtOnce(env.limits, tables);
  Budget shares(env.limits.requests);
  TableCounter counter(env.events, tables);
  return ParallelFor(env, tables.names.size(), at_once, [&](std::size_t i) -> Status {
    OneTableEvents events(env.events, tables.names[i]);
    SharedTableRun run(job, events, shares, env.limits.requests / at_once);
    if (tables.names.size() == 1) events.ShowSteps();
    LH_TRY(env.cancellation.Check());
    const std::string_view word = body(i, run);
    if (env.cancellation.Check()) counter.Finish(i, word, events.shows_steps());
    return {};
  });
}

Result<std::vector<catalog::Entry>> SelectTables(const Env& env, const catalog::Selection& selection) {
  catalog::Selected selected = LH_TRY(catalog::Select(env, selection));
  for (const catalog::Entry& entry : selected.skipped) {
    env.events.Warn(fmt::format("{} is skipped: it is {}", selection.catalog->Describe(entry.name), entry.skip_reason));
  }
  return std::move(selected.tables);
}

}  // namespace lakehand::jobs
