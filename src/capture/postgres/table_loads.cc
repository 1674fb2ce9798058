#include "capture/postgres/table_loads.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "capture/postgres/admission.h"
#include "capture/postgres/load.h"
#include "capture/postgres/publication.h"
#include "capture/postgres/state.h"

namespace lakehand::postgres {

Status LoadNamedTables(const Env& env, const Settings& settings, const Snapshot& snapshot,
                       std::span<const std::string> sorted_names, capture::Recorder& recorder,
                       const LoadCommitted& committed) {
  if (sorted_names.empty()) return {};
  SessionPtr session = LH_TRY(snapshot.Join());
  std::vector<Table> tables = LH_TRY(ReadTables(*session, settings.tables));
  const Publication publication = LH_TRY(ReadPublication(*session, settings.publication));
  session.reset();

  std::vector<TableLoad> loads;
  for (Table& table : tables) {
    if (!std::ranges::binary_search(sorted_names, table.source.name())) continue;
    const Result<capture::RulesPtr> rules = AdmitTable(settings, table);
    if (rules && CheckPublished(publication, table)) loads.push_back({.table = std::move(table), .rules = *rules});
  }
  LH_TRY(recorder.Discard(sorted_names));

  return LoadTables(env, snapshot, loads, recorder, [&](std::size_t index, const Status& outcome) -> Status {
    const Table& table = loads[index].table;
    const capture::TableRules& rules = *loads[index].rules;
    const auto edit = [&](capture::Checkpoint& checkpoint) {
      capture::CapturedTable& entry = checkpoint.FindOrAdd(table.source);
      if (!outcome) {
        entry.stop = capture::Stop::Of(outcome.error());
        return;
      }
      entry.source = table.source;
      entry.needs_load.clear();
      entry.loaded_at_us = snapshot.time_us();
      entry.stop = {};
      entry.state = TableState{.load_lsn = snapshot.lsn(),
                               .shape = ShapeOfTable(table, rules.source, publication.MembershipOf(table))};
    };
    LH_TRY(recorder.Commit(edit));
    committed(rules.name, outcome.has_value());
    return {};
  });
}

}  // namespace lakehand::postgres
