#include "capture/kafka/topic_tables.h"

#include <algorithm>

#include "capture/kafka/message_tables.h"
#include "changes/hashing.h"
#include "changes/names.h"

namespace lakehand::kafka {
namespace {

struct TopicTableState {
  bool stands_in = false;
  std::vector<std::string> hashed;
  std::string hash_check;
};
LH_JSON_STRUCT(TopicTableState, stands_in, hashed, hash_check)

TopicTableState StateOfTopicTable(const capture::CapturedTable& table) {
  return FromJson<TopicTableState>(table.state).value_or(TopicTableState());
}

// The name must not give the target of another topic's table, or both would be refused.
capture::SourceTable StandInFor(const capture::Checkpoint& checkpoint, const std::string& topic) {
  const auto is_taken = [&](const std::string& name) {
    return std::ranges::any_of(checkpoint.tables, [&](const capture::CapturedTable& table) {
      return table.source.name() == name || changes::FoldedName(table.source.table) == changes::FoldedName(name);
    });
  };
  std::string name = TableOfMessages(topic, {}).table;
  if (is_taken(name)) name = topic;
  while (is_taken(name)) name += '_';
  return {.table = name, .topic = topic};
}

}  // namespace

std::vector<std::string> TableNamesOf(const capture::Checkpoint& checkpoint, const std::string& topic) {
  std::vector<std::string> names;
  for (const capture::CapturedTable& table : checkpoint.tables) {
    if (table.source.topic == topic) names.push_back(table.source.name());
  }
  if (names.empty()) names.push_back(StandInFor(checkpoint, topic).name());
  return names;
}

void StopTopicTables(capture::Checkpoint& checkpoint, const std::string& topic, const Error& error) {
  const auto is_of_topic = [&](const capture::CapturedTable& table) { return table.source.topic == topic; };
  if (std::ranges::none_of(checkpoint.tables, is_of_topic))
    checkpoint.FindOrAdd(StandInFor(checkpoint, topic)).state = TopicTableState{.stands_in = true};
  for (capture::CapturedTable& table : checkpoint.tables) {
    if (is_of_topic(table)) table.stop = capture::Stop::Of(error);
  }
}

void ClearTopicStops(capture::Checkpoint& checkpoint) {
  std::erase_if(checkpoint.tables,
                [](const capture::CapturedTable& table) { return StateOfTopicTable(table).stands_in; });
  for (capture::CapturedTable& table : checkpoint.tables) table.stop = capture::Stop();
}

// In these two, a table whose settings do not fit is left to the decoder, which writes none of its rows.
void NoteTableHashing(capture::CapturedTable& table, const capture::RulesFinder& find_rules) {
  const Result<capture::RulesPtr> rules = find_rules(table.source);
  if (!rules || (*rules)->source.hashed.empty()) return;
  TopicTableState state = StateOfTopicTable(table);
  state.hash_check = changes::HashCheckOf((*rules)->source);
  for (const std::string& column : (*rules)->source.hashed) {
    if (!changes::HasName(state.hashed, column)) state.hashed.push_back(column);
  }
  table.state = state;
}

bool HasOutdatedHashes(const capture::CapturedTable& table, const capture::RulesFinder& find_rules) {
  const TopicTableState state = StateOfTopicTable(table);
  if (state.hashed.empty()) return false;
  const Result<capture::RulesPtr> rules = find_rules(table.source);
  if (!rules) return false;
  const changes::Source& source = (*rules)->source;
  if (!source.hashed.empty() && changes::HashCheckOf(source) != state.hash_check) return true;
  return std::ranges::any_of(state.hashed, [&](const std::string& column) {
    const std::string_view name = changes::Renamed(column, source);
    return !changes::HasName(source.hashed, name) && !changes::HasName(source.excluded, name);
  });
}

}  // namespace lakehand::kafka
