#include "jobs/history/history.h"

#include <atomic>
#include <unordered_set>

#include "base/text.h"
#include "jobs/history/metadata_steps.h"
#include "jobs/many_tables.h"

namespace lakehand::history {
namespace {

// An EventCount counts the events of all tables of a run. It is thread-safe.
class EventCount {
 public:
  explicit EventCount(std::int64_t most) : most_(most) {}

  void Add(std::int64_t events) { count_ += events; }

  Status Check() const {
    if (count_ <= most_) return {};
    return Fail(ErrorKind::kUsage, "the history has over {} events, which is more than --memory holds", most_)
        .WithHint("Narrow it with --since, --until or the pattern, or raise --memory.");
  }

 private:
  std::int64_t most_;
  std::atomic<std::int64_t> count_ = 0;
};

std::set<std::int64_t> ExpiredSnapshots(const std::vector<Event>& events, const iceberg::TableMetadata& current) {
  std::unordered_set<std::int64_t> kept;
  for (const iceberg::Snapshot& snapshot : current.snapshots()) kept.insert(snapshot.id);
  std::set<std::int64_t> expired;
  const auto check = [&](std::optional<std::int64_t> id) {
    if (id && !kept.contains(*id)) expired.insert(*id);
  };
  for (const Event& event : events) {
    if (const auto* commit = std::get_if<Commit>(&event.what)) {
      check(commit->snapshot.id);
      check(commit->snapshot.parent_id);
    } else if (const auto* ref = std::get_if<RefUpdate>(&event.what)) {
      check(ref->from);
      check(ref->to);
    }
  }
  return expired;
}

Result<TableHistory> ReadCounting(const Env& env, const std::string& name, const catalog::LoadedTable& table,
                                  const Period& period, EventCount& count) {
  TableHistory history{.table = name, .uuid = table.file.metadata.uuid(), .metadata_location = table.file.path};
  LH_TRY(ForEachStep(env, *table.store, table.file, period, [&](const Step& step, const std::string& why) -> Status {
    std::vector<Event> events = LH_TRY(EventsOf(step, period));
    count.Add(std::ssize(events));
    std::ranges::move(events, std::back_inserter(history.events));
    if (!step.direct && period.Overlaps(step.when())) history.gaps.push_back({step.when(), why});
    return count.Check();
  }));
  history.expired = ExpiredSnapshots(history.events, table.file.metadata);
  return history;
}

Result<std::vector<catalog::Entry>> TablesToRead(const Env& env, const catalog::Selection& tables) {
  if (!tables.pattern.IsExact()) return jobs::SelectTables(env, tables);
  catalog::Selected selected = LH_TRY(catalog::Select(env, tables));
  if (selected.skipped.empty()) return std::move(selected.tables);
  const catalog::Entry& entry = selected.skipped.front();
  const std::string name = tables.catalog->Describe(entry.name);
  if (entry.definition_kind == catalog::DefinitionKind::kHudi) return HudiIsRefused(name);
  return Fail(ErrorKind::kUnsupported, "{}: it is {}", name, entry.skip_reason);
}

}  // namespace

Result<TableHistory> ReadTable(const Env& env, const std::string& name, const catalog::LoadedTable& table,
                               const Request& request) {
  EventCount count(request.max_events);
  return ReadCounting(env, name, table, request.period, count).In(name);
}

Result<std::vector<TableHistory>> ReadTables(const jobs::JobEnv& job, const catalog::Selection& tables,
                                             const Request& request) {
  std::vector<catalog::TableRef> refs;
  jobs::ManyTables many{.doing = "Reading"};
  for (const catalog::Entry& entry : LH_TRY(TablesToRead(job.env, tables))) {
    refs.push_back({tables.catalog, entry.name});
    many.names.push_back(refs.back().Describe());
  }
  EventCount count(request.max_events);
  const auto read = [&](std::size_t i, jobs::TableRun& run) -> Result<TableHistory> {
    LH_TRY(count.Check());
    const catalog::LoadedTable table = LH_TRY(run.Load(refs[i]));
    return ReadCounting(run.job().env, many.names[i], table, request.period, count);
  };
  std::vector<TableHistory> histories(refs.size());
  LH_TRY(jobs::ForEachTable(job, many, [&](std::size_t i, jobs::TableRun& run) -> std::string_view {
    Result<TableHistory> history = read(i, run).In(many.names[i]);
    histories[i] = history ? *std::move(history) : TableHistory{.table = many.names[i], .error = history.error()};
    return "";
  }));
  LH_TRY(job.env.cancellation.Check());
  LH_TRY(count.Check());
  return histories;
}

Error HudiIsRefused(const std::string& name) {
  return Fail(ErrorKind::kUnsupported, "{} is a Hudi table, and `history` reads Iceberg tables", name)
      .WithHint(fmt::format("See its timeline with: lakehand show {}", ShellWord(name)));
}

}  // namespace lakehand::history
