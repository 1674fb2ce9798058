#include "capture/postgres/survey.h"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/ranges.h>

#include "capture/postgres/admission.h"

namespace lakehand::postgres {
namespace {

struct SurveyedTable {
  const Table* table = nullptr;
  Result<capture::RulesPtr> rules;  // An error says why the table is not captured.
};

class Surveyor {
 public:
  Surveyor(const Env& env, Session& session, const Settings& settings, capture::Checkpoint& checkpoint)
      : env_(env), session_(session), settings_(settings), checkpoint_(checkpoint) {}

  Result<Survey> Run(const ServerStatus& server) {
    const SlotState state = LH_TRY(SlotStateOf(checkpoint_));
    const std::vector<Table> tables = LH_TRY(ReadTables(session_, settings_.tables));
    for (const Table& table : tables) surveyed_.push_back({&table, AdmitTable(settings_, table)});
    publication_ = LH_TRY(ReadPublication(session_, settings_.publication));
    if (ManagesPublication(state, server, publication_)) LH_TRY(UpdatePublication());

    for (const SurveyedTable& surveyed : surveyed_) {
      const Table& table = *surveyed.table;
      const Status fit = surveyed.rules ? CheckPublished(publication_, table) : Status(surveyed.rules.error());
      LH_TRY(fit ? Track(table, **surveyed.rules) : Refuse(table, fit.error()));
    }
    LH_TRY(ForgetAbsentTables());
    if (tables.empty()) survey_.warnings.push_back(settings_.pipeline + ": `source.tables` selects no table");
    return std::move(survey_);
  }

 private:
  // Each table has a statement of its own, so that one whose lock is not to be had keeps no other out.
  Status UpdatePublication() {
    std::set<Oid> wanted;
    for (SurveyedTable& surveyed : surveyed_) {
      if (!surveyed.rules) continue;
      const Status fit = CheckPublicationOptions(publication_, *surveyed.table);
      if (fit) {
        wanted.insert(surveyed.table->oid);
      } else {
        surveyed.rules = fit.error();
      }
    }
    bool is_altered = false;
    for (const PublishedTable& listed : publication_.tables) {
      if (wanted.contains(listed.oid)) continue;
      is_altered = true;
      Status dropped = Alter("DROP", listed.sql_name);
      if (dropped) continue;
      if (!IsOfOneTable(dropped.error())) return dropped;
      survey_.warnings.push_back(fmt::format("{}: {}", settings_.pipeline, dropped.error().message));
    }
    for (SurveyedTable& surveyed : surveyed_) {
      if (!surveyed.rules || !surveyed.table->is_owned || publication_.Has(*surveyed.table)) continue;
      is_altered = true;
      Status added = Alter("ADD", surveyed.table->sql_name);
      if (added) continue;
      if (!IsOfOneTable(added.error())) return added;
      surveyed.rules = added.error();
    }
    if (is_altered) publication_ = LH_TRY(ReadPublication(session_, settings_.publication));
    return {};
  }

  Status Alter(std::string_view verb, const std::string& sql_table) {
    LH_TRY(session_.Run(AlterPublicationSql(publication_, verb, sql_table))
               .In(fmt::format("altering the publication {} for {}", publication_.sql_name, sql_table)));
    return {};
  }

  [[nodiscard]] bool IsOfOneTable(const Error& error) const {
    return session_.is_open() && error.kind != ErrorKind::kInterrupted;
  }

  Status Track(const Table& table, const capture::TableRules& rules) {
    const bool is_new = checkpoint_.Find(rules.name) == nullptr;
    capture::CapturedTable& entry = checkpoint_.FindOrAdd(table.source);
    if (is_new) AskForLoad(entry, "it is new");
    TableState state = LH_TRY(TableStateOf(entry));
    if (std::exchange(state.is_paused, false)) {
      entry.stop = {};
      RequireLoad(env_, settings_, rules, "its changes were not captured for a time", entry, state);
    } else if (entry.needs_load.empty()) {
      CompareShape(table, rules, entry, state);
    }
    entry.source = table.source;

    if (state.waits_for_reload && rules.reloads_itself) {
      state.waits_for_reload = false;
      entry.stop = {};
    }
    if (state.waits_for_reload) {
      entry.stop = {.message = "the table needs a new load, since " + entry.needs_load,
                    .hint = fmt::format("Run {}.", CdcCommand("reload", settings_, rules.name))};
    } else if (!entry.needs_load.empty()) {
      survey_.to_load.push_back(rules.name);
    }
    entry.state = state;

    if (const std::vector<std::string> unsent = UnsentColumns(table, rules.source); !unsent.empty()) {
      Warn(rules.name, fmt::format("generated columns that the log does not carry are left out: {}. List them under "
                                   "`source.exclude-columns` to end this warning",
                                   fmt::join(unsent, ", ")));
    }
    return {};
  }

  // A partition that loses its rows counts as a truncate. While that stops the table, its changes are still captured
  // and its old shape is kept, so either way on is open.
  void CompareShape(const Table& table, const capture::TableRules& rules, capture::CapturedTable& entry,
                    TableState& state) {
    entry.stop = {};
    const std::string_view loss = HowPartitionsLostRows(state.shape, table);
    TableShape shape = state.shape;
    const std::string why = AdvanceShape(shape, table, rules.source, publication_.MembershipOf(table));
    if (!loss.empty() && rules.stops_at_truncates) {
      entry.stop.message = loss;
      entry.stop.hint = "Set `source.on-truncate: apply` to load the table again, or `ignore` to keep the rows.";
    } else if (!why.empty()) {
      RequireLoad(env_, settings_, rules, why, entry, state);
    } else if (loss.empty()) {
      state.shape = std::move(shape);
    } else if (rules.ignores_truncates) {
      state.shape = std::move(shape);
      env_.events.Warn(fmt::format("{}/{}: {}. Its rows stay, since source.on-truncate is ignore", settings_.pipeline,
                                   rules.name, loss));
    } else {
      RequireLoad(env_, settings_, rules, loss, entry, state);
    }
  }

  Status Refuse(const Table& table, const Error& why) {
    const std::string name = table.source.name();
    if (!survey_.first_refusal) survey_.first_refusal = why.In(name);
    if (capture::CapturedTable* entry = checkpoint_.Find(name)) return Pause(*entry, capture::Stop::Of(why));
    std::string text = fmt::format("not captured: {}. {}", why.message, why.hint);
    std::ranges::replace(text, '\n', ' ');
    Warn(name, Trim(text));
    return {};
  }

  Status Pause(capture::CapturedTable& entry, capture::Stop stop) {
    TableState state = LH_TRY(TableStateOf(entry));
    state.is_paused = true;
    entry.state = state;
    entry.stop = std::move(stop);
    return {};
  }

  // A dropped table stays in the checkpoint while its files count, so that its last changes are applied.
  Status ForgetAbsentTables() {
    std::set<std::string> present;
    for (const SurveyedTable& surveyed : surveyed_) present.insert(surveyed.table->source.name());
    for (capture::CapturedTable& entry : checkpoint_.tables) {
      const std::string name = entry.source.name();
      if (present.contains(name) || !settings_.tables.Has(name)) continue;
      Warn(name,
           "the database no longer has this table. Its rows stay in the lake. List it under "
           "`source.exclude-tables` to end this warning");
      LH_TRY(Pause(entry, {}));
      if (entry.needs_load.empty()) present.insert(name);
    }
    std::erase_if(checkpoint_.tables,
                  [&](const capture::CapturedTable& entry) { return !present.contains(entry.source.name()); });
    return {};
  }

  void Warn(std::string_view table, std::string_view text) {
    survey_.warnings.push_back(fmt::format("{}/{}: {}", settings_.pipeline, table, text));
  }

  const Env& env_;
  Session& session_;
  const Settings& settings_;
  capture::Checkpoint& checkpoint_;
  Publication publication_;
  std::vector<SurveyedTable> surveyed_;
  Survey survey_;
};

}  // namespace

bool ManagesPublication(const SlotState& state, const ServerStatus& server, const Publication& publication) {
  return state.made_publication && publication.oid == state.publication_oid && publication.is_owned &&
         !server.is_standby;
}

Result<Survey> SurveyTables(const Env& env, Session& session, const Settings& settings, const ServerStatus& server,
                            capture::Checkpoint& checkpoint) {
  return Surveyor(env, session, settings, checkpoint).Run(server);
}

}  // namespace lakehand::postgres
