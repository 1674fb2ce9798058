#include "jobs/cdc/restart.h"

#include <algorithm>
#include <set>

#include <fmt/ranges.h>

#include "base/text.h"
#include "changes/envelope/log_position.h"
#include "jobs/cdc/ledger_files.h"
#include "storage/path.h"

namespace lakehand::cdc {
namespace {

using changes::LogPoint;

// A Load is a full load that lies within the files: a snapshot of Debezium, or the load rows of DMS's JSON.
struct Load {
  LogPoint start;
  std::string what;  // `what` completes the sentence "the file ...".
  bool saw_start = false;
  bool is_whole = true;
  bool is_doubtful = false;     // A doubtful load may be the first one after all, and stops no run by default.
  bool may_be_partial = false;  // A load that may hold only some of the rows never replaces the table.
  std::set<std::string_view> silent_partitions;
};

bool HasRows(const FeedHistory& history) {
  return (history.state.adopted && history.state.last_reload().empty()) ||
         std::ranges::any_of(history.applied, [](const LedgerEntry* entry) { return entry->changes > 0; });
}

// Returns whether the table, or an arriving file, has a row from before `point`.
bool HasRowsBefore(const FeedHistory& history, const LogPoint& point) {
  const auto is_before = [&](const std::string& position) { return !position.empty() && position < point.position; };
  const auto starts_before = [&](const LedgerEntry* entry) {
    if (entry->changes == 0) return false;
    return !entry->has_positions() || point.position.empty() || EndsBefore(*entry, point) ||
           is_before(entry->load_position);
  };
  const auto ends_before = [&](const LedgerEntry* entry) { return entry->newest_us != 0 && EndsBefore(*entry, point); };
  return (history.state.adopted && history.state.last_reload().empty()) || is_before(history.seen.oldest_position) ||
         std::ranges::any_of(history.applied, starts_before) || std::ranges::any_of(history.arriving, ends_before);
}

// A connector that restarts sends its last messages again.
bool IsKnown(const LogPoint& event, const LogPoint& since) {
  if (!event.position.empty() && event.position == since.position) return true;
  return event.position.empty() && event.time_us != 0 ? event.time_us == since.time_us : event.places == since.places;
}

// Returns `events` oldest first, without repeats and without the one at `since`.
std::vector<LogPoint> NewEvents(std::vector<LogPoint> events, const LogPoint& since) {
  std::erase_if(events, [&](const LogPoint& event) { return IsKnown(event, since); });
  std::ranges::stable_sort(events, {}, [](const LogPoint& event) { return std::tie(event.position, event.time_us); });
  const auto again = std::ranges::unique(events, IsKnown);
  events.erase(again.begin(), again.end());
  return events;
}

// Returns the position of the last change that DMS sent before its newest load row, or an empty string if there is
// none.
std::string LastChangeBeforeLoad(const FeedHistory& history) {
  std::string last;
  const auto consider = [&](const std::string& position) {
    if (position < history.seen.load_position && position > history.state.since().position)
      last = std::max(last, position);
  };
  for (const LedgerEntry* entry : history.applied) consider(entry->change_position);
  for (const changes::PositionRange& range : history.seen.change_ranges) {
    consider(range.first);
    consider(range.last);
  }
  return last;
}

// Depending on the task, DMS begins a reload with drop-table, with truncate-table, or with no word at all.
std::optional<Load> FindDmsLoad(const FeedHistory& history, const std::vector<LogPoint>& truncates) {
  std::optional<Load> load;
  const auto consider = [&](const LogPoint& start, std::string what, bool is_doubtful = false) {
    if (!load || start.Follows(load->start)) load = Load{start, std::move(what), !is_doubtful, true, is_doubtful};
  };
  for (const LogPoint& drop : NewEvents(history.seen.drops, history.state.since())) {
    if (history.is_reloading || HasRowsBefore(history, drop))
      consider(drop, "drops the table, as DMS does to reload it");
  }
  for (const LogPoint& truncate : truncates) {
    const bool is_for_load = truncate.position < history.seen.load_position && HasRowsBefore(history, truncate);
    const bool is_applied_as_it_is =
        history.pipeline.on_truncate == OnTruncate::kApply && history.pipeline.on_reload != OnReload::kReplace;
    if (is_for_load && !is_applied_as_it_is) consider(truncate, "truncates the table and loads it again");
  }
  if (const std::string change = LastChangeBeforeLoad(history);
      !change.empty() && (!load || load->start.position < change)) {
    // No position lies between `change` and `start`.
    LogPoint start{change + "~", 0};
    for (const LogPoint& rows : history.seen.load_starts) {
      if (rows.position > change && (start.places.empty() || rows.time_us < start.time_us)) {
        start.time_us = rows.time_us;
        start.places = rows.places;
      }
    }
    load = Load{start, "has load rows that are newer than the table's changes, so DMS has loaded it again", false, true,
                !HasRows(history)};
  }
  return load;
}

// The rows of a snapshot are spread over the topic's partitions, and only one of those has the last row.
void SetLoadCompleteness(const FeedHistory& history, Load& load) {
  const changes::SnapshotRows& rows = history.seen.snapshot;
  std::set<std::string_view> partitions;
  for (const auto files : {history.applied, history.arriving}) {
    for (const LedgerEntry* entry : files) partitions.insert(changes::KafkaPartitionOf(entry->path));
  }
  load.silent_partitions = partitions;
  for (const LedgerEntry* entry : history.arriving) {
    if (!EndsBefore(*entry, load.start)) load.silent_partitions.erase(changes::KafkaPartitionOf(entry->path));
  }
  load.saw_start = rows.has_first || (rows.has_last && rows.rows == 1);
  // Before Debezium 2, only the last table of a snapshot had a last row, and none a first.
  const bool has_ended = rows.has_last || (!rows.has_first && history.seen.change_position > rows.start.position);
  load.is_whole = has_ended && (load.saw_start || load.silent_partitions.empty());
}

// A new server's log may start below the old one's. Then only the time tells the old changes from the new.
void AllowForNewLog(const FeedHistory& history, LogPoint& start) {
  std::int64_t last_old_us = 0;
  for (const auto files : {history.applied, history.arriving}) {
    for (const LedgerEntry* entry : files) {
      const bool is_old = entry->newest_us != 0 && entry->newest_us < start.time_us - kMinuteUs;
      if (is_old && entry->newest_position() > start.position) last_old_us = std::max(last_old_us, entry->newest_us);
    }
  }
  if (last_old_us != 0) start = {"", start.time_us - kMinuteUs, start.places, true};
}

std::optional<Load> FindSnapshot(const FeedHistory& history) {
  const changes::SnapshotRows& rows = history.seen.snapshot;
  const std::string& position = rows.start.position;
  if (rows.rows == 0) return std::nullopt;
  Load load{.start = rows.start, .what = "has a new snapshot of the table", .is_doubtful = true};
  load.may_be_partial = rows.is_unmarked || position.empty();
  if (position.empty()) return rows.has_first && HasRows(history) ? std::optional(load) : std::nullopt;
  AllowForNewLog(history, load.start);
  const bool is_known = std::ranges::contains(history.applied, position, &LedgerEntry::load_position);
  const bool is_second = !is_known && (load.start.position.empty() || HasRowsBefore(history, load.start));
  if (history.is_reloading ? load.may_be_partial : !is_second) return std::nullopt;
  SetLoadCompleteness(history, load);
  return load;
}

class Planner {
 public:
  explicit Planner(const FeedHistory& history) : history_(history), pipeline_(history.pipeline) {}

  Result<Restart> Plan() {
    std::vector<LogPoint> truncates = NewEvents(history_.seen.truncates, history_.state.since());
    const bool is_dms = pipeline_.source.format == changes::Format::kDms;
    const std::optional<Load> load = is_dms ? FindDmsLoad(history_, truncates) : FindSnapshot(history_);
    const bool is_truncated_again = load && !truncates.empty() && pipeline_.on_truncate == OnTruncate::kApply &&
                                    truncates.back().Follows(load->start);
    if (load && !is_truncated_again) LH_TRY(PlanLoad(*load));
    if (restart_.waits) return restart_;
    std::erase_if(truncates, [&](const LogPoint& truncate) {
      // DMS may empty a table before its first load, too.
      const bool removes_nothing = !HasRows(history_) && !truncate.position.empty() &&
                                   history_.seen.oldest_position >= truncate.position && is_dms;
      return removes_nothing || (restart_.load && !truncate.Follows(*restart_.load));
    });
    if (!truncates.empty()) LH_TRY(PlanTruncates(std::move(truncates)));
    return restart_;
  }

 private:
  [[nodiscard]] std::string FileOf(const LogPoint& point) const {
    return point.places.empty() ? "a file" : JoinPath(pipeline_.source_location, point.places.front().path);
  }

  Status PlanLoad(const Load& load) {
    const std::string found = FileOf(load.start) + " " + load.what;
    const std::string reload = fmt::format("`lakehand cdc reload {}`", ShellWord(pipeline_.name));
    const OnReload policy = history_.is_reloading ? OnReload::kReplace : pipeline_.on_reload;
    if (load.may_be_partial) {
      restart_.warnings.push_back(fmt::format(
          "{}, or an incremental one. Rows that were deleted while the connector was down stay. To tell the two apart, "
          "flattened messages need source.snapshot and the log position in add.fields",
          found));
    } else if (policy == OnReload::kStop || (policy == OnReload::kDefault && !load.is_doubtful)) {
      return Fail(ErrorKind::kUnsupported, "{}", found)
          .WithHint("Nothing was changed. Set `source.on-reload: replace` to make the new load the table.");
    } else if (policy == OnReload::kDefault) {
      restart_.warnings.push_back(fmt::format(
          "{}. It is merged in, so rows that the source no longer has stay. Once all of it has arrived, run {}; "
          "`source.on-reload: replace` does that by itself next time",
          found, reload));
    } else if (!load.is_whole && !history_.is_reloading) {
      restart_.waits = true;
      restart_.warnings.push_back(fmt::format(
          "{}, which has not arrived whole, so the new files stay waiting. If it is whole after all, run {}", found,
          reload));
    } else {
      restart_.load = load.start;
      restart_.saw_start_of_load = load.saw_start;
      if (load.silent_partitions.empty() || history_.is_reloading) return {};
      restart_.warnings.push_back(fmt::format(
          "{}, which replaces it, but Kafka partition {} has delivered no row of the snapshot. If it has any, they are "
          "missing until its file arrives",
          found, fmt::join(load.silent_partitions, " and ")));
    }
    return {};
  }

  Status PlanTruncates(std::vector<LogPoint> truncates) {
    const std::string found = FileOf(truncates.front()) + " has a truncate of the source table";
    if (pipeline_.on_truncate == OnTruncate::kStop) {
      return Fail(ErrorKind::kUnsupported, "{}", found)
          .WithHint(
              "Nothing was changed. Set `source.on-truncate: apply` to remove the rows from before it, or `ignore` to "
              "keep them.");
    }
    if (pipeline_.on_truncate == OnTruncate::kIgnore) {
      restart_.warnings.push_back(found + ". The rows from before it stay, since source.on-truncate is ignore");
    } else {
      restart_.truncates = std::move(truncates);
    }
    return {};
  }

  const FeedHistory& history_;
  const Pipeline& pipeline_;
  Restart restart_;
};

}  // namespace

bool MayRestart(const changes::Observations& seen) {
  return !seen.truncates.empty() || !seen.drops.empty() || seen.snapshot.rows != 0 || !seen.load_position.empty();
}

Result<Restart> PlanRestart(const FeedHistory& history) { return Planner(history).Plan(); }

}  // namespace lakehand::cdc
