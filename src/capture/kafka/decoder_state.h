#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "capture/kafka/message_order.h"
#include "capture/kafka/payloads.h"
#include "changes/envelope/markers.h"

namespace lakehand::kafka {

// A DecodedTable is what the messages so far have shown of one table.
struct DecodedTable {
  capture::SourceTable source;
  changes::FeedTable named;  // The messages call the table this. It is empty if none has named it.
  SchemaPtr columns;         // The columns are null until a row has come.
  // This is what the last row's schema said of the key, or null. A tombstone's key may have no schema of its own.
  FeedTypePtr key_type;
  capture::RulesPtr rules;  // The rules are not saved, and are null until they are needed.
};

// An EarlyTruncate came before any row had shown the table's key. Older rows may still come from other partitions.
struct EarlyTruncate {
  std::string table;  // This is SourceTable::name. It is empty if there was no such truncate.
  std::string position;
  std::int64_t time_us = 0;
};
LH_JSON_STRUCT(EarlyTruncate, table, position, time_us)

// A DecoderState is all that a TopicDecoder keeps from one batch of messages to the next.
struct DecoderState {
  std::map<std::string, DecodedTable, std::less<>> tables;  // The keys are SourceTable::name.
  MessageOrder order;
  EarlyTruncate truncate;
};

Json SaveDecoderState(const DecoderState& state);
// Null is the state at a topic's start.
Result<DecoderState> RestoreDecoderState(const Json& saved);

}  // namespace lakehand::kafka
