#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "capture/kafka/message_batches.h"
#include "capture/kafka/message_records.h"
#include "capture/kafka/message_tables.h"

namespace lakehand::kafka {

struct BadMessage {
  Message message;
  Error error;
  capture::RulesPtr table;  // The table is null if the message does not tell it.
};

// DecodedMessages is what an attempt has made of its messages.
struct DecodedMessages {
  DecoderState state;
  std::map<std::string, std::vector<changes::CapturedRows>> rows;  // The keys are those of DecoderState::tables.
  // An ingest would refuse the rows of the messages with these indexes. If there are any, the rest is of no use.
  std::map<std::size_t, BadMessage> refused;
};

// A DecodeAttempt passes each of some messages to its table, and holds the rows. It changes nothing outside itself, so
// an attempt that has met a bad message is thrown away, and the next one leaves that message out.
class DecodeAttempt {
 public:
  // `messages` give the types of new columns. All the arguments but `state` must outlive the attempt.
  DecodeAttempt(const TopicSettings& settings, const capture::Checkpoint& checkpoint, DecoderState state,
                std::span<const Message> messages);
  DecodeAttempt(const DecodeAttempt&) = delete;
  DecodeAttempt& operator=(const DecodeAttempt&) = delete;

  // Adds the message with this index. After a failure, later ones can still be tried, but Finish must not be called.
  Status Add(std::size_t index);
  // Returns the table of the last message, or null if it has none or that is not known.
  [[nodiscard]] const DecodedTable* last_table() const { return last_ == nullptr ? nullptr : last_->table; }
  [[nodiscard]] const DecoderState& state() const { return state_; }
  // Returns the tables whose messages were passed over, since `source.table` names another.
  [[nodiscard]] const std::set<std::string>& unwanted() const { return unwanted_; }
  [[nodiscard]] std::int64_t held_bytes() const { return held_bytes_; }
  Result<DecodedMessages> Finish();

 private:
  struct OpenTable {
    DecodedTable* table = nullptr;
    std::unique_ptr<MessageBatches> batches;
    std::unique_ptr<MessageRecords> records;
    std::vector<std::size_t> origins;  // Each row or event has come from the message with this index.
  };

  [[nodiscard]] bool has_many_tables() const { return settings_.format == changes::Format::kDms; }
  [[nodiscard]] std::string NameInDmsMessage(const Payload& value) const;
  // These return null for a message of no table.
  Result<OpenTable*> Route(const Message& message, const Payload& value);
  Result<OpenTable*> AddTable(const Message& message, const Payload& value);
  Result<capture::RulesPtr> FindNewRules(capture::SourceTable& table, const Message& message);
  void HoldTruncate(const Message& message, const MessageGlance& glance);
  Result<OpenTable*> Open(DecodedTable& table);
  Status AddRecord(OpenTable& open, const changes::Record& record) const;
  Status ReadRowsAgain(const DecodedTable& table, const changes::RecordSink& sink) const;

  const TopicSettings& settings_;
  const capture::Checkpoint& checkpoint_;
  DecoderState state_;
  std::span<const Message> messages_;
  PayloadReader reader_;
  std::map<std::string, OpenTable, std::less<>> open_;
  std::set<std::string> unwanted_;  // Source::table leaves out these tables.
  std::size_t index_ = 0;           // This message is being added.
  OpenTable* last_ = nullptr;
  std::int64_t held_bytes_ = 0;
};

}  // namespace lakehand::kafka
