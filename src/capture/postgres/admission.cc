#include "capture/postgres/admission.h"

#include <algorithm>

#include "capture/postgres/shape.h"
#include "changes/names.h"

namespace lakehand::postgres {
namespace {

Status CheckKeyIsInLog(const Table& table, const changes::Source& source) {
  const std::string set_key = fmt::format("`key` under `tables.{}`", table.source.name());
  if (source.key.empty())
    return Fail(ErrorKind::kUsage, "the table has no key")
        .WithHint(fmt::format("Give it a primary key, or set {}.", set_key));
  const std::vector<std::string> names = RenamedAttributes(table, source);
  for (const std::string& key : source.key) {
    const auto name = changes::FindByName(names, key, source);
    if (name == names.end())
      return Fail(ErrorKind::kUsage, "the table lacks the key column '{}'", key)
          .WithHint(fmt::format("Correct {}.", set_key));
    const auto column = std::ranges::find(table.columns, table.attributes[name - names.begin()].name, &Column::name);
    if (column == table.columns.end()) {
      return Fail(ErrorKind::kUnsupported, "the key column '{}' is generated, and the log does not carry it", key)
          .WithHint(fmt::format("Name other columns in {}.", set_key));
    }
    if (!column->is_identity) {
      return Fail(ErrorKind::kUnsupported, "the key column '{}' is not in the replica identity, so deletes lack it",
                  key)
          .WithHint(AskAdministrator(
              fmt::format("Name the identity's columns in {}. Or, for the table and any partitions", set_key),
              fmt::format("ALTER TABLE {} REPLICA IDENTITY FULL;", table.sql_name)));
    }
  }
  return {};
}

}  // namespace

Result<capture::RulesPtr> FindFittingRules(const Settings& settings, const Table& table) {
  if (table.refusal && table.refusal->kind != ErrorKind::kDenied) return *table.refusal;
  if (!settings.find_rules) {
    LH_TRY(CheckKeyIsInLog(table, changes::Source{.key = table.source.key}));
    return capture::RulesPtr();
  }
  capture::RulesPtr rules = LH_TRY(settings.find_rules(table.source));
  LH_TRY(CheckKeyIsInLog(table, rules->source));
  return rules;
}

Result<capture::RulesPtr> AdmitTable(const Settings& settings, const Table& table) {
  if (table.refusal) return *table.refusal;
  return FindFittingRules(settings, table);
}

std::vector<std::string> UnsentColumns(const Table& table, const changes::Source& source) {
  const std::vector<std::string> names = RenamedAttributes(table, source);
  std::vector<std::string> unsent;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!table.attributes[i].is_sent && !changes::HasName(source.excluded, names[i], source))
      unsent.push_back(names[i]);
  }
  return unsent;
}

}  // namespace lakehand::postgres
