#include "capture/postgres/state.h"

#include <utility>

namespace lakehand::postgres {

Result<SlotState> SlotStateOf(const capture::Checkpoint& checkpoint) {
  if (checkpoint.state.is_null()) return SlotState();
  return FromJson<SlotState>(checkpoint.state).In("the checkpoint");
}

Result<TableState> TableStateOf(const capture::CapturedTable& entry) {
  if (entry.state.is_null()) return TableState();
  return FromJson<TableState>(entry.state).In("the checkpoint of " + entry.source.name());
}

Result<std::optional<Lsn>> CapturedUntil(const capture::Checkpoint& checkpoint) {
  if (checkpoint.position.empty()) return std::optional<Lsn>();
  const std::optional<Lsn> lsn = LsnOfPosition(checkpoint.position);
  if (!lsn) return Fail(ErrorKind::kCorrupt, "the checkpoint's position {} is malformed", checkpoint.position);
  return lsn;
}

void AskForLoad(capture::CapturedTable& entry, std::string why) {
  entry.needs_load = std::move(why);
  entry.stop = {};
  entry.state = TableState();
}

void RequireLoad(const Env& env, const Settings& settings, const capture::TableRules& rules, std::string_view why,
                 capture::CapturedTable& entry, TableState& state) {
  if (!entry.needs_load.empty()) return;
  entry.needs_load = why;
  state.waits_for_reload = !rules.reloads_itself;
  if (rules.reloads_itself)
    env.events.Warn(fmt::format("{}/{}: the table is loaded again, since {}", settings.pipeline, rules.name, why));
}

std::string CdcCommand(std::string_view step, const Settings& settings, std::string_view table) {
  const std::string name = table.empty() ? settings.pipeline : fmt::format("{}/{}", settings.pipeline, table);
  return fmt::format("`lakehand cdc {} {}`", step, ShellWord(name));
}

}  // namespace lakehand::postgres
