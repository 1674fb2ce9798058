#pragma once

#include <string>

#include "capture/kafka/decoder_state.h"
#include "capture/kafka/message_keys.h"
#include "changes/envelope/messages.h"
#include "changes/row_editor.h"

namespace lakehand::kafka {

// MessageRecords turns one table's messages into edited records, each with a key, a time and a position.
class MessageRecords {
 public:
  // The table must have its rules. `order` and `reader` must outlive this object. `sink` gets events too.
  MessageRecords(const DecodedTable& table, MessageOrder& order, PayloadReader& reader, changes::RecordSink sink);
  MessageRecords(const MessageRecords&) = delete;
  MessageRecords& operator=(const MessageRecords&) = delete;

  // `value` is the message's, and is edited in place.
  Status Add(const Message& message, const Payload& value);
  // Notes the table's name and the types of its key in `table`. Nothing may be added afterwards.
  changes::Observations Finish(DecodedTable& table);

 private:
  Status Take(changes::Record& record);
  Status AddTombstone(const Message& message);
  Status Edit(changes::Record& record);
  [[nodiscard]] std::string Fingerprint(std::string_view key) const;

  capture::RulesPtr rules_;
  const changes::Source& source_;
  TypePtr known_;
  MessageOrder& order_;
  changes::RecordSink sink_;
  changes::RecordSink take_;
  changes::Observer observer_;
  changes::Messages messages_;
  MessageKeys keys_;
  changes::RowEditor editor_;

  const Message* message_ = nullptr;
  bool is_upsert_ = false;  // This says what that message has turned out to be.
  FeedTypePtr schema_;      // This is the last row's.
  bool has_rows_;
};

}  // namespace lakehand::kafka
