#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "capture/kafka/topic_decoder.h"
#include "changes/record.h"

namespace lakehand::kafka {

// A PartitionOrder holds what the messages so far mean for the position of a partition's next one.
struct PartitionOrder {
  std::int32_t partition = 0;
  std::int64_t time_us = 0;  // This is the greatest timestamp.
  std::int64_t offset = 0;   // This is the last one that has given a position.
  std::string position;      // This is the greatest position in the source's log since the last snapshot's row.
  // This is the position of the last tombstone. A connector that restarts sends older changes again behind it, and
  // those must not lose to it.
  std::string tombstone;
  std::string deleted_key;   // If the last message was a delete, this is the fingerprint of its key.
  bool has_changes = false;  // Some change has followed the last snapshot's row.
};
LH_JSON_STRUCT(PartitionOrder, partition, time_us, offset, position, tombstone, deleted_key, has_changes)

// A MessageOrder gives each change of a topic a time and a position (docs/kafka-messages.md).
struct MessageOrder {
  // The two kinds of position cannot be compared, so the topic's first change decides for good.
  enum class Basis : std::uint8_t { kUndecided, kLog, kOffsets };

  Basis basis = Basis::kUndecided;
  std::vector<PartitionOrder> partitions;  // The partitions are sorted by number.
  // This is set when a snapshot has followed changes, and the positions do not show that. It is not saved.
  bool met_new_snapshot = false;
  std::string spelling;  // This holds the last position that was made from an offset. It is not saved.

  // The record's position is valid until the next call.
  void Place(const Message& message, changes::Record& record);
  // Notes that the partition's last message is a delete.
  void NoteDelete(const Message& message, std::string fingerprint);
  // Returns false if the tombstone can delete nothing, as when it only repeats the delete before it.
  bool PlaceTombstone(const Message& message, std::string_view fingerprint, changes::Record& record);
};
LH_JSON_STRUCT(MessageOrder, basis, partitions)

}  // namespace lakehand::kafka
