#pragma once

// These functions keep the entries that a checkpoint has for the tables of a topic.

#include <optional>
#include <string>
#include <vector>

#include "capture/checkpoint.h"

namespace lakehand::kafka {

// Returns the names of the topic's tables. If it has none, returns the one name under which its stop is reported.
std::vector<std::string> TableNamesOf(const capture::Checkpoint& checkpoint, const std::string& topic);

// Gives each table of the topic a stop. A topic without a table gets an entry that stands in for one.
void StopTopicTables(capture::Checkpoint& checkpoint, const std::string& topic, const Error& error);
// Takes back all that StopTopicTables has done.
void ClearTopicStops(capture::Checkpoint& checkpoint);

// Notes which columns of the table's files are hashed, and under which key.
void NoteTableHashing(capture::CapturedTable& table, const capture::RulesFinder& find_rules);
// Returns whether the table's files hold hashes that its settings no longer give. Only the topic has the real values.
bool HasOutdatedHashes(const capture::CapturedTable& table, const capture::RulesFinder& find_rules);

}  // namespace lakehand::kafka
