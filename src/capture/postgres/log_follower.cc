#include "capture/postgres/log_follower.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <utility>
#include <vector>

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "capture/postgres/slot.h"

namespace lakehand::postgres {
namespace {

// A server that shuts down waits for its readers, with all its other sessions ended.
constexpr Duration kLongestIdleReader = std::chrono::seconds(20);

// A table's rules change only with its key, and so with a load.
bool IsSameLogTarget(const std::pair<const Oid, LogTarget>& a, const std::pair<const Oid, LogTarget>& b) {
  return a.first == b.first && a.second.from == b.second.from && a.second.rules->name == b.second.rules->name;
}

}  // namespace

Status LogFollower::Follow(capture::Recorder& recorder, Lsn position, Lsn target) {
  recorder_ = &recorder;
  Targets targets = LH_TRY(FindTargets());
  if (targets.empty()) return SkipLog(std::max(position, target));
  const bool is_frequent = server_.env.clock.Now() - last_ended_ < kLongestIdleReader;
  // The decoder asks for a table's target only when the server describes the table, which is once for a connection.
  const bool can_go_on = reader_ != nullptr && reader_->position() == position && !reader_->has_been_silent() &&
                         std::ranges::equal(targets, targets_, IsSameLogTarget);
  if (!can_go_on) LH_TRY(OpenReader(position, std::move(targets)));
  LH_TRY(ReadLog(target));
  last_ended_ = server_.env.clock.Now();

  // An acknowledgement frees little more than the log before the previous one. Reading the rest again frees it now,
  // and spares the next run that.
  const Lsn reached = reader_->position();
  const bool has_read_much = std::cmp_greater(reached - position, settings_.max_held_log_bytes / 2);
  if (has_read_much || !is_frequent) reader_.reset();
  if (has_read_much) {
    const Status freed = AdvanceSlot(server_.env, session_, settings_.slot, reached);
    if (!freed) server_.env.events.Trace(freed.error().message);
  }
  return {};
}

// This is how a reload of every table gets past a change that the server cannot send.
Status LogFollower::SkipLog(Lsn position) {
  reader_.reset();
  recorder_->next().position = PositionAt(position);
  LH_TRY(recorder_->Commit());
  return AdvanceSlot(server_.env, session_, settings_.slot, position);
}

Status LogFollower::ReadLog(Lsn target) {
  do {
    const Status read = reader_->Read(target, [this] { return recorder_->is_due(); });
    if (!read && reader_->was_refused()) {
      return read.error()
          .In("reading the log")
          .WithHint(fmt::format(
              "If that recurs, correct its cause, and run {} to skip this part of the log and load every table afresh.",
              CdcCommand("reload", settings_)));
    }
    LH_TRY(read);
    LH_TRY(MarkGivenUp());
    recorder_->next().position = PositionAt(reader_->position());
    LH_TRY(recorder_->Commit());
    LH_TRY(reader_->Acknowledge());
  } while (reader_->position() < target);
  return {};
}

Result<LogFollower::Targets> LogFollower::FindTargets() {
  Targets targets;
  for (capture::CapturedTable& entry : recorder_->next().tables) {
    TableState state = LH_TRY(TableStateOf(entry));
    if (!entry.needs_load.empty() || state.is_paused) continue;
    const Result<capture::RulesPtr> rules = settings_.find_rules(entry.source);
    if (rules && settings_.tables.Has(entry.source.name())) {
      targets[state.shape.oid] = {.rules = *rules, .from = state.load_lsn};
    } else {
      // The commit that moves the position past the table's changes must say that they were left out.
      state.is_paused = true;
      entry.state = state;
    }
  }
  return targets;
}

Status LogFollower::OpenReader(Lsn position, Targets targets) {
  reader_.reset();
  targets_ = std::move(targets);
  noted_columns_.clear();
  LogHandlers handlers;
  handlers.find_target = [this](Oid relation) -> std::optional<LogTarget> {
    const auto found = targets_.find(relation);
    if (found == targets_.end()) return std::nullopt;
    return found->second;
  };
  handlers.find_type = [this](Oid oid, std::int32_t modifier) -> Result<ValueType> {
    LH_TRY(types_.Read(session_, std::array{oid}));
    return types_.Resolve(oid, modifier);
  };
  handlers.add = [this](const capture::RulesPtr& table, changes::CapturedRows rows) {
    return Add(table, std::move(rows));
  };
  handlers.give_up = [this](const capture::TableRules& table, const Error& why) {
    given_up_.emplace(table.name, why.message);
  };

  LH_TRY(AwaitIdleSlot(server_.env, session_, settings_.slot));
  reader_ = LH_TRY(LogReader::Open(server_, settings_, position, std::move(handlers)));
  // Another reader could move the slot until it was ours.
  const Slot slot = LH_TRY(ReadSlot(session_, settings_.slot));
  return CheckSlotReaches(settings_, slot, position);
}

Status LogFollower::Add(const capture::RulesPtr& table, changes::CapturedRows rows) {
  std::set<std::string>& noted = noted_columns_[table->name];
  std::vector<std::string> names;
  if (rows.rows) {
    for (const auto& field : rows.rows->schema()->fields()) {
      if (noted.insert(field->name()).second) names.push_back(field->name());
    }
  }
  if (!names.empty()) {
    capture::CapturedTable& entry = *recorder_->next().Find(table->name);
    TableState state = LH_TRY(TableStateOf(entry));
    NoteCapturedColumns(state.shape, names, table->source);
    entry.state = state;
  }
  return recorder_->Add(table, std::move(rows));
}

Status LogFollower::MarkGivenUp() {
  for (const auto& [oid, target] : targets_) {
    const auto why = given_up_.find(target.rules->name);
    if (why == given_up_.end()) continue;
    capture::CapturedTable& entry = *recorder_->next().Find(why->first);
    TableState state = LH_TRY(TableStateOf(entry));
    RequireLoad(server_.env, settings_, *target.rules, why->second, entry, state);
    entry.state = state;
  }
  given_up_.clear();
  return {};
}

}  // namespace lakehand::postgres
