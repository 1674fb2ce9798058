#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "changes/source.h"

namespace lakehand::capture {

// A SourceTable is one of the many tables of a database, of some topics or of some folders.
struct SourceTable {
  std::string schema;  // The schema is empty if the source names none.
  std::string table;
  std::string topic;
  // This is the primary key or the message's key, by the source's names. It is empty if the source tells none.
  std::vector<std::string> key;

  // Returns the name that follows the pipeline's, as in shop/public.orders.
  [[nodiscard]] std::string name() const { return schema.empty() ? table : schema + "." + table; }
};
LH_JSON_STRUCT(SourceTable, schema, table, topic, key)

// This stands for {schema} and {table} in settings that are read for all of a pipeline's tables at once.
inline constexpr std::string_view kAnyTable = "any_table_of_the_pipeline";

// A Selection chooses tables or topics by globs.
struct Selection {
  std::vector<std::string> included{"*"};
  std::vector<std::string> excluded;

  [[nodiscard]] bool Has(std::string_view name) const {
    const auto matches = [&](const std::string& glob) { return MatchesGlob(glob, name); };
    return std::ranges::any_of(included, matches) && std::ranges::none_of(excluded, matches);
  }
};

// TableRules are what a capture needs of one table's settings.
struct TableRules {
  std::string name;        // This is SourceTable::name.
  changes::Source source;  // Its key is the configured one, or else the table's own after any renames.
  bool skips_bad_messages = false;
  bool reloads_itself = true;  // A change that the log does not carry starts a new load, and does not stop the table.
  bool stops_at_truncates = false;
  bool ignores_truncates = false;
};
using RulesPtr = std::shared_ptr<const TableRules>;

// A RulesFinder makes no request. It fails with kUsage if the settings do not fit the table, as when neither has a key.
// Only the thread that called the Stream may call it.
using RulesFinder = std::function<Result<RulesPtr>(const SourceTable& table)>;

}  // namespace lakehand::capture
