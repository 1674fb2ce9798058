#include "capture/postgres/load.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <optional>
#include <utility>

#include "base/parallel.h"
#include "capture/postgres/table_copy.h"

namespace lakehand::postgres {
namespace {

// Each session keeps one of the database's cores busy, and the database has other work.
constexpr int kMostLoadSessions = 8;

class ParallelLoad {
 public:
  ParallelLoad(const Env& env, const Snapshot& snapshot, std::span<const TableLoad> tables, capture::Recorder& recorder,
               const LoadEnded& ended)
      : env_(env),
        snapshot_(snapshot),
        tables_(tables),
        recorder_(recorder),
        ended_(ended),
        sessions_(snapshot),
        states_(tables.size()) {}

  Status Run() {
    std::vector<std::size_t> order(tables_.size());
    std::ranges::iota(order, 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t index) { return tables_[index].table.size_bytes; });
    std::int64_t total_bytes = 0;
    for (const std::size_t index : order) {
      LH_TRY(Plan(index));
      if (states_[index].copy) total_bytes += tables_[index].table.size_bytes;
    }
    env_.events.BeginStep("Loading", total_bytes, Unit::kBytes);
    return ParallelFor(env_, parts_.size(), std::min(env_.limits.threads, kMostLoadSessions),
                       [&](std::size_t next) { return RunPart(parts_[next].first, parts_[next].second); });
  }

 private:
  struct State {
    std::optional<TableCopy> copy;
    std::int64_t parts_left = 0;
    Status outcome;
  };

  Status Plan(std::size_t index) {
    Result<TableCopy> copy = TableCopy::Plan(snapshot_, tables_[index].table, tables_[index].rules->source);
    if (!copy) return ended_(index, copy.error());
    for (std::int64_t part = 0; part < copy->parts(); ++part) parts_.emplace_back(index, part);
    states_[index].parts_left = copy->parts();
    states_[index].copy = *std::move(copy);
    return {};
  }

  Status RunPart(std::size_t index, std::int64_t part) {
    State& state = states_[index];
    std::unique_lock lock(states_mutex_);
    const bool is_wanted = state.outcome.has_value();
    lock.unlock();
    Status outcome;
    if (is_wanted) LH_TRY(CopyPart(index, part, outcome));
    env_.events.Advance(tables_[index].table.size_bytes / state.copy->parts());

    lock.lock();
    if (state.outcome) state.outcome = std::move(outcome);
    if (--state.parts_left > 0) return {};
    lock.unlock();
    const std::scoped_lock telling(ended_mutex_);
    return ended_(index, state.outcome);
  }

  // Sets `outcome` to what ends only this table, and returns what ends the whole load.
  Status CopyPart(std::size_t index, std::int64_t part, Status& outcome) {
    SessionPtr session = LH_TRY(sessions_.Borrow());
    Status recorded;
    outcome = states_[index].copy->Run(*session, part, [&](changes::CapturedRows rows) {
      recorded = recorder_.Add(tables_[index].rules, std::move(rows));
      return recorded;
    });
    LH_TRY(recorded);
    if (outcome) return sessions_.Return(std::move(session));
    return outcome.Is(ErrorKind::kTransient) || outcome.Is(ErrorKind::kInterrupted) ? outcome : Status();
  }

  const Env& env_;
  const Snapshot& snapshot_;
  std::span<const TableLoad> tables_;
  capture::Recorder& recorder_;
  const LoadEnded& ended_;
  SnapshotSessions sessions_;
  std::vector<std::pair<std::size_t, std::int64_t>> parts_;  // Each is a table's index and a part of that table.
  std::mutex states_mutex_;                                  // The mutex guards each state's count and outcome.
  std::vector<State> states_;
  std::mutex ended_mutex_;
};

}  // namespace

Status LoadTables(const Env& env, const Snapshot& snapshot, std::span<const TableLoad> tables,
                  capture::Recorder& recorder, const LoadEnded& ended) {
  return ParallelLoad(env, snapshot, tables, recorder, ended).Run();
}

}  // namespace lakehand::postgres
